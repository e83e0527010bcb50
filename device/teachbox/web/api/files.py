"""Routes that classify and teach uploaded files."""

import asyncio
import json
import re
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
from aiohttp import BodyPartReader, web
from aiohttp.http_exceptions import HttpProcessingError

from teachbox.box import Box
from teachbox.bulk.import_files import TEACH_SEVERAL, ImportCounts, import_files, summary_of
from teachbox.core.labels import check_label
from teachbox.core.prediction import answer_fields
from teachbox.errors import InputError
from teachbox.media.archives import File, plain_suffix
from teachbox.media.datasets import Files
from teachbox.media.images import encode_jpeg
from teachbox.media.layouts import Layout, read_layout
from teachbox.media.walk import is_junk, is_wanted
from teachbox.store.renames import Renames
from teachbox.web.api import serialisers
from teachbox.web.api.context import Routes, WatcherContext
from teachbox.web.api.requests import (
    MEGABYTE,
    Arguments,
    chunks,
    read_body,
    read_json,
    read_query,
    require_within,
    save,
    with_timeout,
)

MAX_CLASSIFY_BYTES = 32 * MEGABYTE
MAX_UPLOAD_BYTES = 128 * MEGABYTE
MAX_LISTING_BYTES = 8 * MEGABYTE
MAX_UPLOAD_PARTS = 2000

_FORM = "multipart/form-data"

_scratch_folder = partial(tempfile.TemporaryDirectory, prefix="teachbox-upload-")

routes = Routes()


class _Listing(Arguments):
    paths: list[str]
    texts: dict[str, str] = msgspec.field(default_factory=dict)


class _Batch(Arguments):
    upload: str | None = None  # the same for all batches of one
    several: bool = False  # whether they hold more than one class


class _ArchiveQuery(Arguments):
    name: str = "The upload"
    preview: bool = False


class _ClassifyQuery(Arguments):
    plot: bool = False


class _Upload(NamedTuple):
    label: str
    name: str
    path: Path


@routes("POST", "/classify")
async def classify(context: WatcherContext, request: web.Request) -> object:
    file = await one_file(request)
    if read_query(request, _ClassifyQuery).plot:
        return await context.run_heavy(lambda: _plotted(context.box, file))
    return serialisers.explained(await context.run_heavy(lambda: context.box.classify(file)))


async def one_file(request: web.Request) -> bytes:
    """In memory, since classifying writes nothing to an SD card."""
    if request.content_type == _FORM:
        with _form_errors():
            parts = _parts(request, MAX_CLASSIFY_BYTES)
            files = [b"".join([chunk async for chunk in content]) async for _, content in parts]
    else:
        files = [await read_body(request, MAX_CLASSIFY_BYTES)]
    if len(files) != 1 or not files[0]:
        raise InputError("Send one file, as the body or as the only field of a form.")
    return files[0]


def _plotted(box: Box, file: bytes) -> web.Response:
    prediction, drawn = box.plot(file)
    headers = {"Answer": json.dumps(answer_fields(prediction))}  # ASCII, whatever the label
    return web.Response(body=encode_jpeg(drawn), content_type="image/jpeg", headers=headers)


@routes("POST", "/files")
async def teach_files(context: WatcherContext, request: web.Request) -> object:
    batch = read_query(request, _Batch)
    renames = await context.renames_during(batch.upload)
    with _scratch_folder() as folder, Files(context.watcher.medium) as finder:
        with _form_errors():
            uploads = await _receive(request, Path(folder))
        files, problems = await asyncio.to_thread(_gather, uploads, finder)
        names: dict[File, str] = {path: name for _, name, path in uploads}
        return await _teach(context, files, names, problems, batch, renames)


@routes("POST", "/layout")
async def find_classes(context: WatcherContext, request: web.Request) -> object:
    """From names alone, so that the page can show the classes before it sends any file."""
    listing = await read_json(request, _Listing, MAX_LISTING_BYTES)

    def read() -> Layout:
        names, medium = [*listing.paths, *listing.texts], context.watcher.medium
        return read_layout(names, lambda name: listing.texts.get(name, ""), medium, packed=True)

    layout = await context.run_heavy(read)
    return _layout_reply(layout.classes, layout.notes)


@routes("POST", "/archive")
async def teach_archive(context: WatcherContext, request: web.Request) -> object:
    query = read_query(request, _ArchiveQuery)
    renames = await context.renames_during(None)
    with _scratch_folder() as folder, Files(context.watcher.medium) as finder:
        path = Path(folder, "archive")
        with path.open("wb") as file:
            await save(chunks(request, MAX_UPLOAD_BYTES, request.content.readany), file)
        classes, notes = await context.run_heavy(lambda: finder.dataset(path, name=query.name))
        if query.preview:
            named = {label: [file.name for file in files] for label, files in classes.items()}
            return _layout_reply(named, notes)
        if not classes:
            raise InputError(f"{query.name} holds no classes; send it with a label, as a file.")
        return await _teach(context, classes, {}, [], _Batch(), renames) | {"notes": notes}


def _layout_reply(classes: dict[str, list[str]], notes: list[str]) -> object:
    listed = [{"label": label, "paths": paths} for label, paths in classes.items()]
    return {"classes": listed, "notes": notes}


async def _teach(
    context: WatcherContext,
    files: dict[str, list[File]],
    names: dict[File, str],
    problems: list[str],
    batch: _Batch,
    renames: Renames,
) -> dict[str, object]:
    def note(file: File, error: InputError | None) -> None:
        if error:
            problems.append(str(error).replace(str(file), names.get(file, str(file))))

    def teach() -> dict[str, ImportCounts]:
        summary = TEACH_SEVERAL if batch.several else summary_of(set(map(renames.current, files)))
        with context.store.one_edit(summary, name=batch.upload):
            rotate = context.watcher.rotate
            return import_files(context.box, files, rotate=rotate, renames=renames, on_file=note)

    counts = await context.run_heavy(teach)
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
            path = folder / f"{len(uploads)}{plain_suffix(name)}"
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


def _gather(uploads: list[_Upload], finder: Files) -> tuple[dict[str, list[File]], list[str]]:
    """Each label's files, and what is wrong with any archives."""
    files: dict[str, list[File]] = {}
    problems = []
    for label, name, path in uploads:
        found = files.setdefault(label, [])
        parts = [part for part in re.split(r"[/\\]", name) if part.strip(".")]
        # As in `teach`, only what lay in a folder is passed over for being of another kind.
        if is_wanted(parts, finder.medium) if len(parts) > 1 else not any(map(is_junk, parts)):
            try:
                found += finder.of_one_class(path, name)
            except InputError as error:
                problems.append(str(error))
    return files, problems
