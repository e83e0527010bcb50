"""From a model's name to its extractor."""

import os
from functools import partial
from importlib import resources
from pathlib import Path

from msgspec.structs import replace

from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import ModelError
from teachbox.extractors import vectors
from teachbox.extractors.base import Extractor
from teachbox.extractors.manifest import Manifest, read_manifest
from teachbox.extractors.moments import MomentCutter
from teachbox.extractors.network import Network
from teachbox.extractors.patches import Patcher
from teachbox.extractors.picture import PictureExtractor
from teachbox.extractors.sound import SoundExtractor, SoundInput
from teachbox.extractors.taps import Tap
from teachbox.extractors.weights import Progress, read_weights
from teachbox.util.parallel import core_count

_MAX_THREADS = 4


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

    If `stored` is this model from before its manifest had patches or moments, they are left out.
    """
    if name.startswith(vectors.PREFIX):
        return vectors.VectorExtractor(name)
    name, path = locate(name)
    manifest = read_manifest(path)
    content, digest = read_weights(manifest, path.parent, progress, download)
    given, threads = manifest.input, min(core_count(), _MAX_THREADS) if manifest.slow else 1
    beside = _beside(manifest, name)
    fingerprint = partial(
        manifest.fingerprint,
        digest,
        beside_fingerprint=beside.identity.fingerprint if beside else None,
    )
    plain, combiner = fingerprint(), manifest.tuning.combiner
    tuning = replace(manifest.tuning, combiner=combiner and str(path.parent / combiner))
    is_older = stored is not None and stored.fingerprint == plain
    if isinstance(given, SoundInput):
        moments = None if is_older else manifest.moments
        cutters = [MomentCutter(moments, path.parent)] if moments else []
        network = Network(name, content, manifest.taps, given.example(), cutters)
        pooled = ModelIdentity(name, plain, "sound", network.tap_sizes[: len(manifest.taps)])
        whole = fingerprint([cutter.digest for cutter in cutters])
        return SoundExtractor(pooled, tuning, given, network, whole)

    patches = () if is_older else manifest.patches
    patchers = [Patcher(p, path.parent, channels_first=given.layout == "NCHW") for p in patches]
    maps = [Tap(tensor=tensor) for tensor in manifest.flaws]
    network = Network(name, content, manifest.taps, given.example(), patchers, maps, threads)
    sizes, grids, taps = network.tap_sizes, network.patch_grids, len(manifest.taps)
    without_patches = ModelIdentity(name, plain, "picture", sizes[:taps]) if patches else None
    if beside:
        sizes = *sizes[:taps], *beside.identity.tap_sizes, *sizes[taps:]
        grids, without_patches = (*beside.patch_grids, *grids), None
    return PictureExtractor(
        ModelIdentity(name, fingerprint([p.digest for p in patchers]), "picture", sizes),
        tuning,
        given,
        network,
        grids,
        without_patches,
        beside,
        slow=manifest.slow,
        finds_flaws=bool(maps or (beside and beside.finds_flaws)),
    )


def _beside(manifest: Manifest, name: str) -> PictureExtractor | None:
    if manifest.beside is None:
        return None
    other = load(manifest.beside) if manifest.beside in named_models() else None
    if isinstance(other, PictureExtractor) and other.size == getattr(manifest.input, "size", None):
        return other
    raise ModelError(
        f"`beside` in {name} must name a built-in model that takes pictures of the same size."
    )
