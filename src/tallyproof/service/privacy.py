"""Runs are private: only a page of this service, opened on this machine, may read them."""

import ipaddress
import re

from fastapi import HTTPException, Request

_HOST = re.compile(r"(?:\[(?P<six>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def require_local(request: Request) -> None:
    headers = request.headers
    host = _HOST.fullmatch(headers.get("host", ""))
    local = (
        request.app.state.shows_runs
        # Another site's name can be made to resolve to 127.0.0.1, but it stays in Host.
        and host is not None
        and is_loopback(host["six"] or host["name"])
        and not any(name in headers for name in _PROXY_HEADERS)
        and headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        and headers.get("origin") in (None, f"http://{host[0]}")
    )
    if not local:
        raise HTTPException(
            403, "Runs are private: they are served only on loopback, to this service's own page."
        )
