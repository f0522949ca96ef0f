"""The workers of a Dask cluster."""

import asyncio
import ctypes
import functools
import socket
import sys
import urllib.parse
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import semblant
from semblant import SchedulerError, SemblantError, WorkerLostError
from semblant_shards.scheduler import Scheduler, Workers

_CONNECT_SECONDS = 5
_WATCH_SECONDS = 0.5
# glibc's M_TRIM_THRESHOLD and M_MMAP_THRESHOLD, at the most that it would raise them to by itself.
_MALLOC_OPTIONS = {-1: 64 << 20, -3: 32 << 20}


class Dask(Scheduler):
    """A running `dask scheduler`, at HOST:PORT, tcp://HOST:PORT or tls://HOST:PORT."""

    def claims(self, address: str) -> bool:
        return address.rpartition("://")[0] in ("", "tcp", "tls")

    def connect(self, address: str) -> Workers:
        semblant.require_extra("cluster")
        try:
            # Dask would go on trying a closed port until its time was up.
            socket.create_connection(_host_and_port(address), _CONNECT_SECONDS).close()
            with ThreadPoolExecutor(1) as thread:  # This one may have a loop, as in a notebook.
                thread.submit(asyncio.run, _check_identity(address)).result()
            return _DaskWorkers(address)
        except Exception as error:
            raise SchedulerError(
                f"no Dask scheduler answers at {address} ({_cause(error)}); "
                "give the address that `dask scheduler` prints"
            ) from error


class _DaskWorkers:
    def __init__(self, address: str) -> None:
        import distributed

        connect: Any = distributed.Client  # Most of its methods have no types.
        self._address = address
        self._client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)

    def threads(self) -> Mapping[str, int]:
        try:
            return dict(self._client.nthreads())
        except Exception as error:
            raise self._gone() from error

    def submit(
        self, worker: str, function: Callable[[bytes], bytes], message: bytes
    ) -> Future[bytes]:
        try:
            task = self._client.submit(_call, function, message, workers=[worker], pure=False)
        except Exception as error:
            raise self._gone() from error
        loop = self._client.loop.asyncio_loop
        return asyncio.run_coroutine_threadsafe(self._answer(task, worker), loop)

    def close(self) -> None:
        self._client.close()

    async def _answer(self, task: Any, worker: str) -> bytes:
        """Dask keeps a task waiting for ever if its only worker has died, so that one is watched."""
        answer = asyncio.ensure_future(self._result(task, worker))
        try:
            while not (await asyncio.wait([answer], timeout=_WATCH_SECONDS))[0]:
                if not await self._is_there(worker):
                    raise _lost(worker)
            return answer.result()
        finally:
            answer.cancel()
            task.release()

    async def _result(self, task: Any, worker: str) -> bytes:
        import distributed

        try:
            return bytes(await task)
        except SemblantError:
            raise
        except distributed.KilledWorker as error:
            raise _lost(worker) from error
        except Exception as error:
            if task.cancelled():
                raise self._gone() from error
            raise SchedulerError(
                f"the worker {worker} failed ({type(error).__name__}: {_cause(error)}); install "
                "the same versions of Python, Semblant and its plugins on every machine"
            ) from error

    async def _is_there(self, worker: str) -> bool:
        try:
            return bool(await self._client.nthreads([worker], asynchronous=True))
        except Exception as error:
            raise self._gone() from error

    def _gone(self) -> SchedulerError:
        return SchedulerError(
            f"the scheduler at {self._address} no longer answers; start it, and run this again"
        )


def _call(function: Callable[[bytes], bytes], message: bytes) -> bytes:
    _reuse_freed_memory()
    return function(message)


@functools.cache
def _reuse_freed_memory() -> None:
    """Dask has glibc give each freed array back to the system, which slows indexing by a third."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in _MALLOC_OPTIONS.items():
            mallopt(option, value)


async def _check_identity(address: str) -> None:
    """Dask's client would wait for ever on a server that is silent, and cannot leave a worker."""
    import distributed

    dask: Any = distributed
    security = dask.Security().get_connection_args("client")
    try:
        async with (
            asyncio.timeout(_CONNECT_SECONDS),
            dask.rpc(address, connection_args=security) as peer,
        ):
            kind = (await peer.identity())["type"]
    except TimeoutError:
        raise ValueError("what is there says nothing") from None
    if kind != "Scheduler":
        raise ValueError(f"that is a {kind.lower()}")


def _host_and_port(address: str) -> tuple[str, int]:
    parts = urllib.parse.urlsplit("//" + address.rpartition("://")[2])
    if parts.hostname is None or parts.port is None:
        raise ValueError("it is not HOST:PORT")
    return parts.hostname, parts.port


def _lost(worker: str) -> WorkerLostError:
    return WorkerLostError(f"the worker {worker} has died or left; start it again")


def _cause(error: Exception) -> str:
    return " ".join(str(getattr(error, "strerror", None) or error).split())
