"""What a class is for."""

from typing import Literal, TypeAlias, get_args

# A background class soaks up what would be mistaken for the others, and gives no events.
Kind: TypeAlias = Literal["ordinary", "background"]

KINDS: tuple[Kind, ...] = get_args(Kind)
