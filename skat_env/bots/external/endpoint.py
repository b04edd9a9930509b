"""`Endpoint`: a bot's URL, which takes a POST for each decision."""

import base64
import functools
import http.client
import os
import re
import socket
import ssl
import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from http import HTTPStatus
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit

from skat_env.bots.external.answers import MAX_ANSWER_BYTES, TOO_LONG, excerpt, too_late
from skat_env.errors import SkatError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PUBLIC_PARAMETER = re.compile(r"bot=[^;]*")
_URL_MARKS = "%/:=&?~+!$,;'@()*[]"


class Endpoint:
    """Each request has a connection of its own, straight to the host: no proxy and no redirect.

    The user, the password and every parameter but `bot` count as secrets, and are never shown.
    """

    def __init__(self, spec: str) -> None:
        self._spec, url = spec, _split(spec)
        parameters = [each for each in url.query.split("&") if each]
        public = [each for each in parameters if _PUBLIC_PARAMETER.fullmatch(each)]
        user, _, host = url.netloc.rpartition("@")
        self.name = self.label = SplitResult(url.scheme, host, url.path, "&".join(public), "").geturl()
        hidden = [each.split("=", 1)[-1] for each in parameters if each not in public]
        self._secrets = [secret for secret in (url.password or user, *hidden, url.fragment) if secret]

    @property
    def spells_out_secrets(self) -> bool:
        """Whether the spec itself is unfit to be stored."""
        return not all(map(_VARIABLE.fullmatch, self._secrets))

    def exchange(self, request: bytes, seconds: float) -> bytes:
        """A socket's timeout limits each read alone, and no look-up of a name, so a thread does the work."""
        url, sockets = _split(_VARIABLE.sub(_from_environment, self._spec)), list[socket.socket]()
        reply: Future[tuple[int, bytes]] = Future()

        def post() -> None:
            try:
                reply.set_result(_post(url, request, seconds, sockets))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=post, daemon=True).start()
        try:
            status, answer = reply.result(seconds)
        except TimeoutError:
            raise SkatError(too_late(seconds)) from None
        except (OSError, http.client.HTTPException, ValueError) as error:
            # Another error's text may quote the URL.
            raise SkatError(
                f"gave no answer: {getattr(error, 'strerror', None) or type(error).__name__}"
            ) from None
        finally:
            for each in sockets:
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)
        if not HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
            note = ", a redirect, which is not followed" if status < HTTPStatus.BAD_REQUEST else ""
            raise SkatError(f"answered with status {status}{note}{self.quote(answer)}")
        if len(answer) > MAX_ANSWER_BYTES:
            raise SkatError(TOO_LONG)
        return answer

    def quote(self, answer: bytes) -> str:
        """A server may repeat the secrets that it was sent."""
        return excerpt(answer) if answer and not self._secrets else ""

    def close(self) -> None:
        """No connection outlives its request."""


def _split(spec: str) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(spec)
        # An @ after the host means that a password's / or ? has cut the address short.
        if url.hostname and url.port != 0 and "@" not in url.path + url.query + url.fragment:
            return url
    raise SkatError(
        "a bot's URL must look like http://HOST:PORT/PATH; in a password or a token, write @ / ? # as "
        "%40 %2F %3F %23"
    )


def _from_environment(variable: re.Match[str]) -> str:
    if variable[1] not in os.environ:
        raise SkatError(f"needs the environment variable {variable[1]}, which is not set")
    return quote(os.environ[variable[1]], safe="")


def _post(
    url: SplitResult, request: bytes, seconds: float, sockets: list[socket.socket]
) -> tuple[int, bytes]:
    """The status and the body. The socket is added to `sockets`, so that the caller can cut it off."""
    headers = {"Content-Type": "application/json", "Connection": "close"}
    if url.username is not None:
        credentials = unquote_to_bytes(f"{url.username}:{url.password or ''}")
        headers["Authorization"] = f"Basic {base64.b64encode(credentials).decode()}"
    host, target = url.netloc.rpartition("@")[2], (url.path or "/") + (url.query and f"?{url.query}")
    connection = (
        http.client.HTTPSConnection(host, timeout=seconds, context=_tls_context())
        if url.scheme == "https"
        else http.client.HTTPConnection(host, timeout=seconds)
    )
    with closing(connection):
        connection.connect()
        sockets.append(connection.sock)
        connection.request("POST", quote(target, _URL_MARKS), request, headers)
        with connection.getresponse() as response:
            return response.status, response.read(MAX_ANSWER_BYTES + 1)


_tls_context = functools.cache(ssl.create_default_context)
