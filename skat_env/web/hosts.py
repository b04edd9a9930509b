"""`OwnHosts`: which requests are meant for this server, and do not come from another site's page."""

import re
from collections.abc import Iterable
from ipaddress import ip_address
from typing import NamedTuple

from starlette.datastructures import Headers
from starlette.types import Scope

from skat_env.errors import SkatError
from skat_env.web.problems import ApiError

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_-]+(?:\.[a-z0-9_-]+)*)\.?)(?::([0-9]{1,5}))?")
_USUAL_PORTS = ("80", "443")
_TEST_CLIENT = "testserver"
_ADVICE = "if that is this server's own name, start it with --allow-host, or create_app with allowed_hosts"


class _Site(NamedTuple):
    name: str
    port: str | None


class OwnHosts:
    """Starlette's `TrustedHostMiddleware` reads no Origin, and cannot admit every IP address."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {_checked_name(name) for name in ([names] if isinstance(names, str) else names)}

    def check(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        hosts = headers.getlist("host")
        for host in hosts:
            if not ((site := _site(host)) and self._is_own(site.name, scope)):
                raise ApiError("foreign_host", f"the request is for the host {host[:100]!r}; {_ADVICE}")
        for origin in headers.getlist("origin"):
            scheme, _, authority = origin.lower().partition("://")
            site = _site(authority) if scheme in ("http", "https") else None
            # A proxy may put its own target into Host, so a named site need not match that.
            if not (site and (site.name in self._names or site in map(_site, hosts))):
                raise ApiError("foreign_host", f"the request comes from the site {origin[:100]!r}; {_ADVICE}")

    def _is_own(self, name: str, scope: Scope) -> bool:
        # Starlette's test client uses no socket. With one, the scope's server is an address.
        is_in_process = name == _TEST_CLIENT and name in (scope.get("server") or ())
        return name in self._names or needs_no_dns(name) or is_in_process


def needs_no_dns(name: str) -> bool:
    """Then no other site can point it at this server, as DNS rebinding does."""
    try:
        ip_address(name)
    except ValueError:
        return name.lower() == "localhost"
    return True


def _site(authority: str) -> _Site | None:
    if not (found := _AUTHORITY.fullmatch(authority.lower())):
        return None
    return _Site(found[1] or found[2], None if found[3] in _USUAL_PORTS else found[3])


def _checked_name(text: str) -> str:
    """The name as a browser sends it."""
    try:
        return ip_address(text.strip().strip("[]")).compressed
    except ValueError:
        pass
    try:
        site = None if ":" in text else _site(text.strip().encode("idna").decode())
    except UnicodeError:
        site = None
    if site is None:
        raise SkatError(
            f"cannot allow the host {text!r}: give one name at a time, such as skat.example.org, "
            "without a scheme, port, path or wildcard"
        )
    return site.name
