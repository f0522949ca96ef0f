"""Which names the server answers to, and who its owner is."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from semblant import InputError

_TOKEN = re.compile(r"[\w.~-]{12,}", re.ASCII)


@dataclass(frozen=True)
class Access:
    """The default answers only on loopback, and takes whoever is there for the owner."""

    names: tuple[str, ...] = ("127.0.0.1",)
    """What browsers may call the server, besides loopback. The first goes into its link."""
    token: str | None = None

    @classmethod
    def of(cls, host: str, names: Sequence[str] = (), token: str | None = None) -> Self:
        """For a server that listens on `host`. If other machines can reach it, it has a token."""
        if token is not None and not _TOKEN.fullmatch(token):
            raise InputError(
                "the token is too short, or cannot go in a link; give 12 or more letters and digits"
            )
        address = _address(host)
        if not host or (address and address.is_unspecified):
            host = socket.gethostname()
        elif all(map(_is_loopback, [host, *names])):
            return cls((host.lower(),), token)
        known = tuple(name.lower() for name in (host, *names))
        return cls(known, token or secrets.token_urlsafe(24))

    def answers_to(self, name: str) -> bool:
        """A stranger's name that leads here is a page trying to pass for ours (DNS rebinding)."""
        by_address = self.token is not None and _address(name) is not None
        return name in self.names or _is_loopback(name) or by_address

    def is_owner(self, token: str) -> bool:
        return self.token is None or secrets.compare_digest(token.encode(), self.token.encode())

    def link(self, port: int) -> str:
        """The address that lets the owner in."""
        name = f"[{self.names[0]}]" if ":" in self.names[0] else self.names[0]
        return f"http://{name}:{port}/" + (f"?token={self.token}" if self.token else "")


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.lower() == "localhost"


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
