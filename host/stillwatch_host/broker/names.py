"""The names and addresses by which other machines may know this one."""

import socket
from ipaddress import ip_address

import psutil

from stillwatch_host.addresses import LOOPBACK

_VIRTUAL = ("docker", "br-", "veth", "virbr", "tun", "tap", "wg", "tailscale", "zt")


def own_names() -> list[str]:
    """The likeliest to work from a camera comes first: an address on a real, connected interface."""
    connected = {name for name, state in psutil.net_if_stats().items() if state.isup}
    ranked = sorted(
        (interface.startswith(_VIRTUAL), interface, entry.address)
        for interface, entries in psutil.net_if_addrs().items()
        for entry in entries
        if interface in connected and entry.family == socket.AF_INET and not ip_address(entry.address).is_loopback
    )
    name = socket.gethostname().lower()
    local = f"{name.partition('.')[0]}.local"
    return [*(address for *_, address in ranked), local, name, "localhost", LOOPBACK, "::1"]
