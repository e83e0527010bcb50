"""Finds a model's weights, or downloads them, and checks them against the manifest."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import platformdirs

from teachbox.errors import ModelError
from teachbox.extractors.manifest import Manifest, Weights
from teachbox.util.atomic_write import whole_file

MAX_WEIGHTS_BYTES = 2**29
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 2**16

# Called with the bytes received so far and the file's size, which is 0 if the server won't tell.
Progress: TypeAlias = Callable[[int, int], None]


def find_weights(weights: Weights, manifest_folder: Path) -> Path | None:
    places = [manifest_folder / weights.file, _cache_path(weights)]
    if folder := os.environ.get("TEACHBOX_MODELS"):
        places.insert(1, Path(folder) / weights.file)
    # Unlike Path.is_file, this passes over a folder that we may not enter.
    return next(filter(os.path.isfile, places), None)


def read_weights(
    manifest: Manifest,
    manifest_folder: Path,
    progress: Progress | None = None,
    download: bool = True,
) -> tuple[bytes, str]:
    """The file's content and SHA-256."""
    weights = manifest.weights
    url = weights.url if download else None
    if path := find_weights(weights, manifest_folder):
        content = _read(path)
        digest = hashlib.sha256(content).hexdigest()
        if _is_expected(digest, weights):
            return content, digest
        if not (url and path == _cache_path(weights)):  # a spoilt download is replaced
            raise ModelError(
                f"{path} is not the file that its manifest names: "
                f"its SHA-256 is {digest}, not {weights.sha256}."
            )
    if not url:
        raise ModelError(f"The weights {weights.file} were not found, so {_remedy(manifest)}.")

    content = _download(manifest, url, progress)
    digest = hashlib.sha256(content).hexdigest()
    if not _is_expected(digest, weights):
        raise _download_error(manifest, "what arrived has the wrong checksum")
    _save(content, _cache_path(weights))
    return content, digest


def _is_expected(digest: str, weights: Weights) -> bool:
    return weights.sha256 is None or digest == weights.sha256.lower()


def _cache_path(weights: Weights) -> Path:
    """Many files are called model.onnx, so the checksum keeps them apart."""
    folder = platformdirs.user_cache_path("teachbox", appauthor=False) / "models"
    return folder / (weights.sha256 or "")[:8].lower() / weights.file


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_WEIGHTS_BYTES:
            raise ModelError(f"{path} is over the limit of {MAX_WEIGHTS_BYTES >> 20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path} can't be read: {error.strerror}.") from error


def _download(manifest: Manifest, url: str, progress: Progress | None) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    content = bytearray()
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            size = response.length or 0
            while chunk := response.read(_CHUNK_BYTES):
                content += chunk
                if max(len(content), size) > MAX_WEIGHTS_BYTES:
                    raise ValueError(f"it is over the limit of {MAX_WEIGHTS_BYTES >> 20} MB")
                if progress:
                    progress(len(content), size)
            if len(content) < size:
                raise ValueError("the connection broke off")
    except (OSError, HTTPException, ValueError) as error:
        raise _download_error(manifest, str(getattr(error, "reason", error))) from error
    return bytes(content)


def _save(content: bytes, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as file:
            file.write(content)
    except OSError as error:
        raise ModelError(f"The download can't be saved as {path}: {error.strerror}.") from error


def _download_error(manifest: Manifest, reason: str) -> ModelError:
    file = manifest.weights.file
    return ModelError(f"{file} can't be downloaded ({reason}), so {_remedy(manifest)}.")


def _remedy(manifest: Manifest) -> str:
    weights = manifest.weights
    if not (weights.advice or weights.url):
        return "put the file beside its manifest, or in the folder that TEACHBOX_MODELS names"
    source = weights.advice or f"get it from {weights.url}"
    remedy = (
        f"{source} and save it as {_cache_path(weights)}, "
        f"or as {weights.file} in the folder that TEACHBOX_MODELS names"
    )
    if manifest.medium == "sound":
        return f"{remedy}, or use the model whisper, which is built in"
    return remedy
