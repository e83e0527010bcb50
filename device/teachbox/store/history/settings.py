"""How much history is kept."""

from typing import Annotated

import msgspec
from msgspec import Meta


class HistorySettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    days: Annotated[float, Meta(gt=0, le=36_500)] = 30
    megabytes: Annotated[float, Meta(ge=1, le=10**7)] = 500
    media: bool = True  # keep pictures and clips
