"""Resolve hosts, tell public addresses from private ones, and limit the load on each host."""

import socket
import threading
import time
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

CONNECTIONS = 6
"""The most connections to one host at a time, which is also what browsers allow."""
_MAX_FAILURES_IN_A_ROW = 10
"""After this many downloads fail every retry, the host counts as down and is not retried."""
_TRANSLATED = ip_network("64:ff9b::/96"), ip_network("::/96")
"""IPv6 addresses that end in the IPv4 address to which they lead."""


@dataclass
class Host:
    """The connection limit and back-off state that all requests to one host share."""

    connections: threading.Semaphore
    failures_in_a_row: int = 0
    _not_before: float = 0.0

    @property
    def is_down(self) -> bool:
        return self.failures_in_a_row >= _MAX_FAILURES_IN_A_ROW

    @property
    def pause(self) -> float:
        """The seconds that remain of the host's Retry-After."""
        return max(self._not_before - time.monotonic(), 0)

    def back_off(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)


class _Hosts:
    def __init__(self) -> None:
        self.share_among(1)

    def share_among(self, processes: int) -> None:
        """Reset all state, and divide the connection limit among this many processes."""
        self._connections = max(CONNECTIONS // processes, 1)
        self._known: dict[tuple[str, int | None], Host] = {}

    def at(self, name: str, port: int | None) -> Host:
        return self._known.setdefault((name, port), Host(threading.Semaphore(self._connections)))


HOSTS = _Hosts()


def resolve(name: str) -> list[str]:
    found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(each[4][0]) for each in found))


def is_public(address: str) -> bool:
    """Whether an IP address is not private, loopback, link-local or reserved, in any notation."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.is_site_local:
            return False
        translated = any(ip in network for network in _TRANSLATED)
        ip = IPv4Address(ip.packed[-4:]) if translated else ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast
