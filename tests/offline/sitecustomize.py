"""Blocks the network, apart from loopback, in the process that imports it."""

import sys

_LOCAL = (None, "", "localhost", "::1")


def _refuse_remote(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host not in _LOCAL and not host.startswith("127."):
        raise OSError(f"tests may only use loopback, not {host}")


sys.addaudithook(_refuse_remote)
