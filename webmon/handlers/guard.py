"""Keeps the requests of strangers' watches, and those for a public site's documents, away from private addresses."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from webmon.content.urls import is_loopback
from webmon.errors import WebmonError
from webmon.run.failures import Refusal

NOT_PUBLIC = "the address is not a public one"

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_SPECIAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))  # clouds' own services, in global ranges


class PublicGuard:
    def __init__(self, also_allowed: tuple[str, ...]) -> None:
        try:
            self._allowed = [ip_network(each, strict=False) for each in also_allowed]
        except ValueError as error:
            raise WebmonError(f"WEBMON_PUBLIC_NETWORKS: {error}.") from None
        self._are_private: dict[str, bool] = {}  # by name

    async def applies_beyond(self, site: str, host: str, is_proxied: bool) -> bool:
        """Whether it is to guard the connection to a host that the site links to. Raises Refusal where that cannot be done."""
        if is_loopback(site) != is_loopback(host):
            raise Refusal("the address is on loopback and the site is not, or the reverse")
        if is_loopback(site) or await self._is_private(site):
            return False
        if is_proxied and await self._is_private(host):  # it is the proxy that connects
            raise Refusal(NOT_PUBLIC)
        return not is_proxied

    async def _is_private(self, host: str) -> bool:
        if host not in self._are_private:
            try:
                found = await asyncio.get_running_loop().getaddrinfo(host, None)
            except (OSError, UnicodeError):  # only a proxy may know it
                return False
            self._are_private[host] = not any(self.allows(str(each[4][0])) for each in found)
        return self._are_private[host]

    def allows(self, host: str) -> bool:
        address = ip_address(host.partition("%")[0])
        if isinstance(address, IPv6Address):
            inner = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
            address = address.ipv4_mapped or address.sixtofour or inner or address
        if any(address in network for network in self._allowed):
            return True
        unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
        return address.is_global and unicast and not any(address in network for network in _SPECIAL)

    def open_socket(self, found: tuple[Any, ...]) -> socket.socket:
        """Called with the very address about to be connected to, so no redirect or DNS answer gets past."""
        family, kind, protocol, _, address = found
        if not self.allows(address[0]):
            raise OSError(NOT_PUBLIC)
        return socket.socket(family, kind, protocol)
