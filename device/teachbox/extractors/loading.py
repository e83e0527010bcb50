"""From a model's name to its extractor."""

import os
from importlib import resources
from pathlib import Path

from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import ModelError
from teachbox.extractors import vectors
from teachbox.extractors.base import Extractor
from teachbox.extractors.manifest import read_manifest
from teachbox.extractors.network import Network
from teachbox.extractors.picture import PictureExtractor, PictureInput
from teachbox.extractors.sound import SoundExtractor
from teachbox.extractors.weights import Progress, read_weights


def named_models() -> dict[str, Path]:
    """The manifests that come with teachbox."""
    manifests = Path(str(resources.files("teachbox.models"))).glob("*.toml")
    return dict(sorted((path.stem, path) for path in manifests))


def locate(name: str) -> tuple[str, Path]:
    """A name for the model that works from any folder, and its manifest."""
    models = named_models()
    if name in models:
        return name, models[name]
    if not name.lower().endswith(".toml") or "\0" in name:
        raise ModelError(
            f"There is no model {name!r}: choose {', '.join(models)}, {vectors.PREFIX}D "
            "or the path of a .toml manifest."
        )
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (pathlib raises for an unknown user)
    return str(path), path


def load(name: str, progress: Progress | None = None, *, download: bool = True) -> Extractor:
    """Load a named model, a manifest by its path, or `vectors:D`, downloading it if need be."""
    if name.startswith(vectors.PREFIX):
        return vectors.VectorExtractor(name)
    name, path = locate(name)
    manifest = read_manifest(path)
    content, digest = read_weights(manifest, path.parent, progress, download)
    given = manifest.input
    network = Network(name, content, manifest.taps, given.example())
    identity = ModelIdentity(name, manifest.fingerprint(digest), manifest.medium, network.tap_sizes)
    if isinstance(given, PictureInput):
        return PictureExtractor(identity, manifest.tuning, given, network)
    return SoundExtractor(identity, manifest.tuning, given, network)
