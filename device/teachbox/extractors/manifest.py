"""A model is a TOML file that says where its weights are, what goes in and what comes out."""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from teachbox.core.model_identity import Medium
from teachbox.core.tuning import Tuning
from teachbox.errors import ModelError
from teachbox.extractors.moments import MomentTap
from teachbox.extractors.patches import PatchTap
from teachbox.extractors.picture import PictureInput
from teachbox.extractors.sound import SoundInput
from teachbox.extractors.taps import Position, Tap
from teachbox.util.tomlfile import read_toml

MAX_TAPS = 16
MAX_PATCH_TAPS = 4


class Weights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    file: str
    sha256: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-fA-F]{64}\Z")] | None = None
    url: Annotated[str, msgspec.Meta(pattern=r"\Ahttps?://[!-~]+\Z")] | None = None
    advice: str = ""  # how to get the file, as a clause for the message that says it is missing

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^./\\:\0][^/\\:\0]{0,199}", self.file):
            raise ValueError("`file` must be a bare name such as model.onnx, with no folder")
        if self.url and not self.sha256:
            raise ValueError("A `url` needs a `sha256`")


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    weights: Weights
    input: PictureInput | SoundInput
    taps: Annotated[tuple[Tap, ...], msgspec.Meta(min_length=1, max_length=MAX_TAPS)] = (Tap(),)
    patches: Annotated[tuple[PatchTap, ...], msgspec.Meta(max_length=MAX_PATCH_TAPS)] = ()
    moments: MomentTap | None = None
    flaws: Annotated[tuple[Position | str, ...], msgspec.Meta(max_length=MAX_PATCH_TAPS)] = ()
    beside: str | None = None  # a built-in model that sees each picture too, and joins the vector
    slow: bool = False  # it can't keep up with a camera, so it gets several cores
    tuning: Tuning = msgspec.field(default_factory=Tuning)
    description: str = ""

    def __post_init__(self) -> None:
        if (self.patches or self.flaws or self.beside or self.slow) and self.medium != "picture":
            raise ValueError(
                "Only a model for pictures has [[patches]], `flaws`, `beside` or `slow`"
            )
        if self.moments and not (self.medium == "sound" and self.tuning.combiner):
            raise ValueError("[moments] needs a model for sound, and a `combiner` in [tuning]")

    @property
    def medium(self) -> Medium:
        return "picture" if isinstance(self.input, PictureInput) else "sound"

    def fingerprint(
        self,
        weights_sha256: str,
        projection_sha256s: Sequence[str | None] = (),
        beside_fingerprint: str | None = None,
    ) -> str:
        """Stores are tied to this for good, so it must never change for the same model.

        Without the projections' checksums, it is that of the model with no patches or moments.
        """
        facts = [weights_sha256, self.medium, _stated(self.input), _stated(self.taps)]
        grids = (self.moments,) if self.moments else self.patches
        for patches, digest in zip(grids, projection_sha256s, strict=False):
            facts.append([patches.tensor, patches.root, digest])
        if beside_fingerprint:
            facts.append(beside_fingerprint)
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _stated(value: object) -> object:
    """Plain data without the fields left at their default, so new fields change nothing."""
    if isinstance(value, msgspec.Struct):
        return {
            field.encode_name: _stated(getattr(value, field.name))
            for field in msgspec.structs.fields(value)
            if getattr(value, field.name) != field.default
        }
    return [_stated(item) for item in value] if isinstance(value, tuple) else value


def read_manifest(path: Path) -> Manifest:
    return read_toml(path, Manifest, "manifest", ModelError)
