"""A web host: where it is, and how hard it may be pressed."""

import socket
import threading
import time
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

CONNECTIONS = 6
"""To one host at one time, as a browser keeps to."""
_GIVEN_UP_IN_A_ROW = 10
"""So many files in a row that fail every retry are one outage, which retries would only prolong."""
_TRANSLATED = ip_network("64:ff9b::/96"), ip_network("::/96")
"""IPv6 addresses that end in the IPv4 address to which they lead."""


@dataclass
class Host:
    """One is shared by all that this process asks of the host."""

    connections: threading.Semaphore
    given_up: int = 0
    _not_before: float = 0.0

    @property
    def is_down(self) -> bool:
        return self.given_up >= _GIVEN_UP_IN_A_ROW

    @property
    def pause(self) -> float:
        """The seconds for which it still asks to be left alone."""
        return max(self._not_before - time.monotonic(), 0)

    def leave_alone(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)


class _Hosts:
    def __init__(self) -> None:
        self.share_among(1)

    def share_among(self, processes: int) -> None:
        """Start afresh, as one of so many processes that ask the same hosts at once."""
        self._connections = max(CONNECTIONS // processes, 1)
        self._known: dict[tuple[str, int | None], Host] = {}

    def at(self, name: str, port: int | None) -> Host:
        return self._known.setdefault((name, port), Host(threading.Semaphore(self._connections)))


HOSTS = _Hosts()


def resolve(name: str) -> list[str]:
    found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(each[4][0]) for each in found))


def is_public(address: str) -> bool:
    """Not private, loopback, link-local or reserved, however it is written."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.is_site_local:
            return False
        translated = any(ip in network for network in _TRANSLATED)
        ip = IPv4Address(ip.packed[-4:]) if translated else ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast
