"""What a class is for."""

from typing import Literal, TypeAlias, get_args

# A background class soaks up what would be mistaken for the others, and gives no events.
# An inspected class holds good parts only, and any part that is unlike them is faulty.
Kind: TypeAlias = Literal["ordinary", "background", "inspected"]

KINDS: tuple[Kind, ...] = get_args(Kind)
