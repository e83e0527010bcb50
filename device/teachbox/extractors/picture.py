"""Models that look at pictures."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import FeatureMaps, Picture, Vector
from teachbox.core.grid import Grid
from teachbox.core.model_identity import ModelIdentity
from teachbox.core.tuning import Tuning
from teachbox.errors import InputError
from teachbox.extractors.network import Network

Side: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=2048)]
Mean: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Deviation: TypeAlias = Annotated[float, msgspec.Meta(ge=1e-6, le=1e6)]


class PictureInput(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="medium", tag="picture"
):
    """A manifest's [input] for pictures. With its defaults the network gets the very bytes."""

    size: tuple[Side, Side]  # width, height
    channels: Literal["RGB", "BGR"] = "RGB"
    layout: Literal["NHWC", "NCHW"] = "NHWC"
    # On the scale of 0 to 255, and in the order of `channels`.
    mean: tuple[Mean, Mean, Mean] = (0.0, 0.0, 0.0)
    std: tuple[Deviation, Deviation, Deviation] = (1.0, 1.0, 1.0)

    def example(self) -> NDArray[Any]:
        width, height = self.size
        return self.prepare(np.zeros((height, width, 3), np.uint8))

    def prepare(self, picture: Picture) -> NDArray[Any]:
        """The array that the network takes."""
        pixels: NDArray[Any] = picture if self.channels == "RGB" else picture[..., ::-1]
        if self.layout == "NCHW":
            pixels = pixels.transpose(2, 0, 1)
        if self.mean != (0, 0, 0) or self.std != (1, 1, 1):
            pixels = pixels.astype(np.float32, order="C")
            # Plane by plane, since numpy is slow to broadcast along an axis of three.
            planes = pixels if self.layout == "NCHW" else pixels.transpose(2, 0, 1)
            for plane, mean, std in zip(planes, self.mean, self.std, strict=True):
                plane -= mean
                plane /= std
        return pixels[np.newaxis]


@dataclass(eq=False)
class PictureExtractor:
    identity: ModelIdentity
    tuning: Tuning
    input: PictureInput
    network: Network
    patch_grids: tuple[Grid, ...] = ()
    without_patches: ModelIdentity | None = None
    beside: "PictureExtractor | None" = None  # its vector lies between this one's taps and patches
    slow: bool = False
    finds_flaws: bool = False

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the pictures that `embed` takes."""
        return self.input.size

    def embed(self, data: Picture) -> Vector:
        return self.look(data)[0]

    def look(self, data: Picture) -> tuple[Vector, FeatureMaps]:
        """The vector, and the feature maps that the manifests name for finding flaws."""
        width, height = self.size
        if data.shape != (height, width, 3) or data.dtype != np.uint8:
            raise InputError(
                f"The model {self.identity.name} takes {width}×{height} RGB bytes, "
                f"not {data.dtype.name} values in the shape {data.shape}."
            )
        vector, batches = self.network.run(self.input.prepare(data))
        maps = [b[0] if self.input.layout == "NHWC" else b[0].transpose(1, 2, 0) for b in batches]
        if self.beside:
            others, more = self.beside.look(data)
            end = len(vector) - sum(grid.size for grid in self.network.patch_grids)
            return np.concatenate([vector[:end], others, vector[end:]]), [*maps, *more]
        return vector, maps
