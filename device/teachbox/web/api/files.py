"""Routes that classify and teach uploaded files."""

import asyncio
import re
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from aiohttp import BodyPartReader, web
from aiohttp.http_exceptions import HttpProcessingError

from teachbox.bulk.import_files import import_files
from teachbox.core.labels import check_label
from teachbox.core.model_identity import Medium
from teachbox.errors import InputError
from teachbox.media.walk import is_junk, walk
from teachbox.web.api import serialisers
from teachbox.web.api.context import Routes, WatcherContext
from teachbox.web.api.requests import (
    MEGABYTE,
    chunks,
    read_body,
    require_within,
    save,
    with_timeout,
)

MAX_CLASSIFY_BYTES = 32 * MEGABYTE
MAX_UPLOAD_BYTES = 128 * MEGABYTE
MAX_UPLOAD_PARTS = 2000

_FORM = "multipart/form-data"

routes = Routes()


class _Upload(NamedTuple):
    label: str
    name: str
    path: Path


@routes("POST", "/classify")
async def classify(context: WatcherContext, request: web.Request) -> object:
    """In memory, since classifying writes nothing to an SD card."""
    if request.content_type == _FORM:
        with _form_errors():
            parts = _parts(request, MAX_CLASSIFY_BYTES)
            files = [b"".join([chunk async for chunk in content]) async for _, content in parts]
    else:
        files = [await read_body(request, MAX_CLASSIFY_BYTES)]
    if len(files) != 1 or not files[0]:
        raise InputError("Send one file, as the body or as the only field of a form.")
    return serialisers.explained(await context.run_heavy(lambda: context.box.classify(files[0])))


@routes("POST", "/files")
async def teach_files(context: WatcherContext, request: web.Request) -> object:
    files: dict[str, list[Path]] = {}
    problems: list[str] = []

    def note(path: Path, error: InputError | None) -> None:
        if error:
            problems.append(str(error).replace(str(path), names[path]))

    with tempfile.TemporaryDirectory(prefix="teachbox-upload-") as folder:
        with _form_errors():
            uploads = await _receive(request, Path(folder))
        names = {path: name for _, name, path in uploads}
        for upload in uploads:
            files.setdefault(upload.label, []).extend(_wanted(upload, context.watcher.medium))
        teach = partial(import_files, rotate=context.watcher.rotate, on_file=note)
        counts = await context.run_heavy(lambda: teach(context.box, files))
    await asyncio.to_thread(context.watcher.refresh)
    return {
        "taught": sum(each.taught for each in counts.values()),
        "known": sum(each.known for each in counts.values()),
        "problems": problems,
    }


async def _receive(request: web.Request, folder: Path) -> list[_Upload]:
    """Each `label` field names the class of the files that follow it."""
    if request.content_type != _FORM:
        raise InputError(f"Files are sent as {_FORM}.")
    uploads: list[_Upload] = []
    label = None
    async for part, content in _parts(request, MAX_UPLOAD_BYTES):
        if part.filename is None and part.name == "label":
            label = await _read_label(content)
        elif part.filename is None or label is None:
            raise InputError("The form holds a `label` field, then files, and nothing else.")
        else:
            name = part.filename.encode(errors="replace").decode()
            path = folder / str(len(uploads)) / _name_on_disk(name)
            path.parent.mkdir()
            with path.open("wb") as file:
                await save(content, file)
            uploads.append(_Upload(label, name, path))
    return uploads


async def _parts(
    request: web.Request, limit: int
) -> AsyncIterator[tuple[BodyPartReader, AsyncIterator[bytes]]]:
    form = await request.multipart()
    for _ in range(MAX_UPLOAD_PARTS + 1):
        require_within(request, limit)
        part = await with_timeout(form.next())
        if part is None:
            return
        if not isinstance(part, BodyPartReader):
            raise InputError("A form within the form can't be used.")
        yield part, chunks(request, limit, partial(part.read_chunk, MEGABYTE // 4))
    raise InputError(f"An upload has at most {MAX_UPLOAD_PARTS} parts.")


@contextmanager
def _form_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, AssertionError, RuntimeError, HttpProcessingError):  # aiohttp's parser
        raise InputError("The upload is not a well-formed multipart form.") from None


async def _read_label(content: AsyncIterator[bytes]) -> str:
    text = b""
    async for chunk in content:
        text = (text + chunk)[:MEGABYTE]
    return check_label(text.decode(errors="surrogateescape"))


def _name_on_disk(name: str) -> str:
    """Only a plain suffix is kept: it tells videos and sidecars apart."""
    return "upload" + "".join(re.findall(r"\.[A-Za-z0-9]{1,12}\Z", name))


def _wanted(upload: _Upload, medium: Medium) -> Iterator[Path]:
    """As in `teach`, only what lay in a folder is passed over for being of another kind."""
    names = [name for name in re.split(r"[/\\]", upload.name) if name.strip(".")]
    if not any(map(is_junk, names)):
        yield from walk([upload.path.parent if len(names) > 1 else upload.path], medium)
