import multiprocessing

import pytest


@pytest.fixture(scope="session")
def forks():
    """Processes that start in milliseconds, from a server that has done the importing."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            *("pytest", "PIL.PngImagePlugin", "semblant.collection", "semblant_lmdb.store"),
            *("semblant_plugins.learners.metric", "semblant_cli.app", "typer.testing"),
        ]
    )
    return context


@pytest.fixture
def start(forks):
    """Runs a function of `faults.victims` in a process that does not outlive the test."""
    started = []

    def run(function, *arguments):
        started.append(forks.Process(target=function, args=arguments))
        started[-1].start()
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.join()
