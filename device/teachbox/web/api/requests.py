"""Reading requests within limits, and replying in JSON."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import IO, TypeVar

import msgspec
from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from teachbox import errors
from teachbox.errors import InputError

log = logging.getLogger(__name__)

T = TypeVar("T")

MEGABYTE = 2**20

_TIMEOUT_SECONDS = 30
_STATUS = {errors.InputError: 400, errors.SyncError: 400, errors.SourceError: 503}


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    """The base of what a route takes, in its body or its query."""


class Label(Arguments):
    label: str


class Target(Label):
    """The class that something is to go into."""

    create: bool = True  # false, from a list of classes that may be out of date


def reply(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")


async def read_json(request: web.Request, kind: type[T], limit: int = MEGABYTE) -> T:
    body = await read_body(request, limit)
    try:
        return msgspec.json.decode(body or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The request's JSON can't be used: {error}.") from None


def read_query(request: web.Request, kind: type[T]) -> T:
    fields = {key: value for key, value in request.query.items() if key != "token"}
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"The request's query can't be used: {error}.") from None


async def read_body(request: web.Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, limit, request.content.readany)])


async def chunks(
    request: web.Request, limit: int, read: Callable[[], Awaitable[bytes]]
) -> AsyncIterator[bytes]:
    """What `read` gives until it is empty, so long as the whole request stays within the limit."""
    require_within(request, limit)
    while chunk := await with_timeout(read()):
        require_within(request, limit)
        yield chunk


def require_within(request: web.Request, limit: int) -> None:
    if (size := max(request.content_length or 0, request.content.total_bytes)) > limit:
        refusal = f"The upload is over the limit of {limit // MEGABYTE} MB."
        raise web.HTTPRequestEntityTooLarge(limit, size, text=refusal)


async def with_timeout(transfer: Awaitable[T]) -> T:
    """Gives up on a peer that has stopped sending or reading."""
    async with asyncio.timeout(_TIMEOUT_SECONDS):
        return await transfer


async def save(content: AsyncIterator[bytes], file: IO[bytes]) -> None:
    async for chunk in content:
        await asyncio.to_thread(file.write, chunk)


async def download(
    request: web.Request,
    name: str,
    content: Iterator[bytes],
    content_type: str = "application/octet-stream",
) -> web.StreamResponse:
    """A file that is made as it is sent."""
    chunk = await asyncio.to_thread(next, content, None)  # while a failure can still be told
    disposition = f'attachment; filename="{name}"'
    response = web.StreamResponse(
        headers={hdrs.CONTENT_DISPOSITION: disposition, hdrs.CONTENT_TYPE: content_type}
    )
    await response.prepare(request)
    try:
        while chunk is not None:
            await with_timeout(response.write(chunk))
            chunk = await asyncio.to_thread(next, content, None)
    except (errors.StoreError, TimeoutError, ConnectionError):
        hang_up(request)  # so that half a file does not pass for a finished download
    return response


def hang_up(request: web.Request) -> None:
    if request.transport:
        request.transport.abort()


async def add_clock(request: web.Request, response: web.StreamResponse) -> None:
    """By which a client can say when it sent a request, whatever its own clock shows."""
    if request.path.startswith("/api/") and response.status != 401:
        response.headers["Clock"] = f"{time.monotonic():.3f}"


@web.middleware
async def json_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        if request.path == "/":
            raise  # for a person, who reads plain text best
        unrouted = error is request.match_info.http_exception
        text = f"There is no route {request.method} {request.rel_url.raw_path}."
        response = reply({"error": text if unrouted else error.text}, error.status)
        for name in {hdrs.ALLOW, hdrs.WWW_AUTHENTICATE} & error.headers.keys():
            response.headers[name] = error.headers[name]
        return response
    except errors.EmptyStoreError:  # its own words name a folder, for the terminal
        return reply({"error": "Nothing has been taught yet."}, 409)
    except errors.TeachboxError as error:
        statuses = (status for kind, status in _STATUS.items() if isinstance(error, kind))
        return reply({"error": str(error)}, next(statuses, 500))
    except (ConnectionError, TimeoutError):
        return reply({"error": "The request stopped half way."}, 408)
    except OSError as error:
        return reply({"error": f"The device can't keep the upload: {error.strerror}."}, 507)
    except Exception:
        log.exception("%s %s failed", request.method, request.rel_url.raw_path)
        return reply({"error": "Something went wrong; the device's log says what."}, 500)
