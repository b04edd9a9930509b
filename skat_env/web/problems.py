"""Errors as the API sends them: a status, a code for programs and a message for people."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from skat_env.errors import SkatError, printable

STATUS_OF = {
    "malformed_request": 422,
    "impossible_view": 422,
    "illegal_move": 422,
    "unknown_bot": 422,
    "bot_cheats": 422,
    "foreign_host": 403,
    "unknown_table": 404,
    "stale_step": 409,
    "out_of_turn": 409,
    "round_not_over": 409,
    "match_over": 409,
    "request_too_large": 413,
    "too_many_tables": 429,
    "bot_failed": 502,
    "search_timeout": 503,
}
_PLAINER = {"missing": "this key is missing", "extra_forbidden": "there is no such key"}
_MAX_MESSAGE = 400
_log = logging.getLogger(__name__)


class ApiError(Exception):
    """A request that is not carried out. Its message goes to the client, so it may name no hidden card."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def response(self) -> JSONResponse:
        return _response(STATUS_OF[self.code], self.code, str(self))


@contextmanager
def refusing(code: str) -> Iterator[None]:
    """For errors that speak only of what the client has sent."""
    try:
        yield
    except SkatError as error:
        raise ApiError(code, str(error)) from None


@contextmanager
def failure_kept_private(name: str) -> Iterator[None]:
    """A bot's error can name its cards or the server's files, so it goes to the log alone."""
    try:
        yield
    except ApiError:
        raise
    except (Exception, SystemExit) as error:
        _log.warning("%s", printable(f"{name} failed: {type(error).__name__}: {error}"))
        raise ApiError("bot_failed", f"{name} failed; the server's log says why") from None


def _response(status: int, code: str, message: str) -> JSONResponse:
    # A message may quote the request, which can be long and can hold lone surrogates.
    message = message[:_MAX_MESSAGE].encode(errors="replace").decode()
    return JSONResponse({"error": {"code": code, "message": message}}, status)


def handle_errors(app: FastAPI) -> None:
    """Give the framework's own refusals the same form as ours."""

    @app.exception_handler(ApiError)
    async def refused(_: Request, error: ApiError) -> JSONResponse:
        return error.response()

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            message = f"the body is not valid JSON: {first['ctx']['error']}"
        elif len(first["loc"]) == 1:
            message = "the body must be a JSON object, sent as application/json"
        else:
            # A misspelt key is two faults, and only both together show the cause.
            message = "; ".join(
                f"{'.'.join(map(str, fault['loc'][1:]))}: {_PLAINER.get(fault['type'], fault['msg'])}"
                for fault in error.errors()
            )
        return ApiError("malformed_request", message).response()

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> JSONResponse:
        if error.status_code == HTTPStatus.BAD_REQUEST:  # Not UTF-8, or nested too deeply for the parser.
            return ApiError("malformed_request", "the body is not valid JSON").response()
        code = HTTPStatus(error.status_code).name.lower()
        response = _response(error.status_code, code, f"{request.method} {request.url.path}: {error.detail}")
        response.headers.update(error.headers or {})
        return response
