"""Keeps a Python process on loopback. Standard library only, since every child of a test loads it.

This catches mistakes; it is no jail. Audit hooks do not see C libraries such as libpq, and a name
given straight to `socket.connect` is looked up before the hook can refuse the connection.
"""

import ipaddress
import sys

SENDS = {"socket.connect", "socket.sendto", "socket.sendmsg"}
LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"}


def is_local(host):
    if isinstance(host, bytes):
        host = host.decode(errors="replace")
    if not host or host.lower() == "localhost":
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    # Servers look up 0.0.0.0 in order to listen on it.
    return address.is_loopback or address.is_unspecified


def refuse_outside(event, arguments):
    if event in SENDS:
        # Anything but a tuple is a unix socket's path, or None for a socket that is connected already.
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in LOOKUPS:
        host = arguments[0][0] if isinstance(arguments[0], tuple) else arguments[0]
    else:
        return
    if isinstance(host, str | bytes) and not is_local(host):
        # An OSError, as the code under test would get on a machine with no network.
        raise PermissionError(f"tests may reach loopback only, not {host!r} ({event})")


def install():
    sys.addaudithook(refuse_outside)
