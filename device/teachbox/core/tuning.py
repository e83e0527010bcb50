"""The decision rules' defaults, and their constants that differ from model to model."""

from typing import Annotated, Literal, TypeAlias, get_args

import msgspec

RuleName: TypeAlias = Literal["learned", "vote"]
RULES = get_args(RuleName)
DEFAULT_RULE: RuleName = "learned"
DEFAULT_K, DEFAULT_SENSITIVITY = 1, 0.5

Share: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]
Positive: TypeAlias = Annotated[float, msgspec.Meta(ge=1e-6, le=1e6)]


class Cells(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Says that the last tap describes cells of the picture, one after another, in any light."""

    depth: Annotated[int, msgspec.Meta(ge=1)]  # values for each cell
    noise: Positive  # the squared distance by which other light usually moves a cell
    weight: Positive  # its length, where the other taps together have length 1


class Tuning(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A manifest's [tuning] table. It is no part of the fingerprint, so it may be improved."""

    # These four are similarities, as correlations. Where one is None, the store decides.
    # A sound is unknown if it is less similar to its class, by the margin, than the class's
    # examples are to each other. That limit is kept between the floor and the ceiling.
    unknown_margin: Annotated[float, msgspec.Meta(ge=0.01, le=1)] | None = None
    unknown_floor: Share | None = None
    unknown_ceiling: Share | None = None
    copy_likeness: Share | None = None  # examples more alike than this are one observation
    temperature: Positive = 1.0  # raise it if confidence runs too high with few examples
    cells: Cells | None = None
    combiner: str | None = None  # for pictures: a file of fitted weights, beside the manifest
    pause: Positive = 2.0  # seconds of quiet after which the same sound is a new event
    speech_caution: Positive = 1.0  # scales the margin that a taught word needs for an event
