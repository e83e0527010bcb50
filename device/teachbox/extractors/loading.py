"""From a model's name to its extractor."""

import os
from importlib import resources
from pathlib import Path

from msgspec.structs import replace

from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import ModelError
from teachbox.extractors import vectors
from teachbox.extractors.base import Extractor
from teachbox.extractors.manifest import read_manifest
from teachbox.extractors.network import Network
from teachbox.extractors.patches import Patcher
from teachbox.extractors.picture import PictureExtractor
from teachbox.extractors.sound import SoundExtractor, SoundInput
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


def load(
    name: str,
    progress: Progress | None = None,
    *,
    download: bool = True,
    stored: ModelIdentity | None = None,
) -> Extractor:
    """Load a named model, a manifest by its path, or `vectors:D`, downloading it if need be.

    If `stored` is this model from before its manifest had patches, they are left out.
    """
    if name.startswith(vectors.PREFIX):
        return vectors.VectorExtractor(name)
    name, path = locate(name)
    manifest = read_manifest(path)
    content, digest = read_weights(manifest, path.parent, progress, download)
    given, tuning, plain = manifest.input, manifest.tuning, manifest.fingerprint(digest)
    if isinstance(given, SoundInput):
        network = Network(name, content, manifest.taps, given.example())
        identity = ModelIdentity(name, plain, "sound", network.tap_sizes)
        return SoundExtractor(identity, tuning, given, network)

    patches = () if stored and stored.fingerprint == plain else manifest.patches
    patchers = [Patcher(p, path.parent, channels_first=given.layout == "NCHW") for p in patches]
    network = Network(name, content, manifest.taps, given.example(), patchers)
    fingerprint = manifest.fingerprint(digest, [patcher.digest for patcher in patchers])
    sizes = network.tap_sizes
    return PictureExtractor(
        ModelIdentity(name, fingerprint, "picture", sizes),
        replace(tuning, combiner=tuning.combiner and str(path.parent / tuning.combiner)),
        given,
        network,
        network.patch_grids,
        ModelIdentity(name, plain, "picture", sizes[: -len(patches)]) if patches else None,
    )
