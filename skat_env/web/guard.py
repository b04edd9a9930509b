"""What applies to every request: whose it is, a limit on its size, and strict headers on the answer."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skat_env.web.hosts import OwnHosts
from skat_env.web.problems import ApiError

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    # Under no-referrer, a browser may send the page's own requests with the Origin null.
    "referrer-policy": "same-origin",
}


class Guard:
    """ASGI middleware. Starlette's own body limit answers in plain text and does not name the limit."""

    def __init__(self, app: ASGIApp, hosts: OwnHosts, request_bytes: int) -> None:
        self.app = app
        self.hosts = hosts
        self.request_bytes = request_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["cache-control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        try:
            self.hosts.check(scope)
        except ApiError as refusal:
            return await refusal.response()(scope, receive, send_with_headers)
        body, has_more = b"", True
        while has_more:
            part = await receive()
            if part["type"] == "http.disconnect":
                return None
            body += part.get("body", b"")
            has_more = part.get("more_body", False)
            if len(body) > self.request_bytes:
                error = ApiError("request_too_large", f"a request may hold {self.request_bytes:,} bytes")
                return await error.response()(scope, receive, send_with_headers)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, receive_again, send_with_headers)
