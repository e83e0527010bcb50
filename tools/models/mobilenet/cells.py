"""The `cells` tap: 7 × 7 places of a picture, each told by 8 values that hardly follow the light.

It is a small branch off the frozen trunk, trained here on photos that get patches pasted in.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from PIL import Image, ImageFilter
from torch import Tensor, nn

from teachbox.core.arrays import Picture

SIDE = 224
_GRID, _DEPTH, _HIDDEN = 7, 8, 64
_SCENES, _STEPS, _BATCH = 5000, 2500, 16
_BREADTH = 0.2  # the weight of telling any two pictures apart, beside noticing a patch
_LENGTH = 0.35  # as a share of the head's, for rules that take a vector as it is


class Cells(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.early, self.middle = nn.Conv2d(64, _HIDDEN, 1), nn.Conv2d(96, _HIDDEN, 1)
        self.gather = nn.Conv2d(_HIDDEN, _DEPTH, 4, stride=2, padding=1)
        self.register_buffer("origin", torch.zeros(1, _GRID, _GRID, _DEPTH))

    def forward(self, early: Tensor, middle: Tensor) -> Tensor:
        hidden = self.early(early.permute(0, 3, 1, 2)) + self.middle(middle.permute(0, 3, 1, 2))
        return self.gather(hidden.relu()).permute(0, 2, 3, 1) - self.origin


def train(photos: Sequence[Picture], trunk: Callable[[Picture], dict[str, np.ndarray]]) -> Cells:
    """`trunk` is the int8 network, so that its rounding is ignored along with the light."""
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    maps = [torch.empty(_SCENES, 3, 14, 14, depth, dtype=torch.half) for depth in (64, 96)]
    patches = torch.empty(_SCENES, 4, _GRID, _GRID)
    head_length = 0.0
    for scene in range(_SCENES):
        before, after, patches[scene] = _scene(photos, random)
        for number, picture in enumerate((before, before, after)):
            outputs = trunk(filmed(picture, random))
            for stored, name in zip(maps, ("early", "middle"), strict=True):
                stored[scene, number] = torch.tensor(outputs[name])
        head_length += float(np.linalg.norm(outputs["head"])) / _SCENES

    sample = [stored[:500, 0].float() for stored in maps]
    moments = [torch.std_mean(values, dim=(0, 1, 2)) for values in sample]
    cells = Cells()
    optimizer = torch.optim.AdamW(cells.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=_STEPS)
    for _ in range(_STEPS):
        batch = torch.randint(_SCENES, (_BATCH,))
        inputs = [
            (stored[batch].flatten(0, 1) - mean) / std
            for stored, (std, mean) in zip(maps, moments, strict=True)
        ]
        optimizer.zero_grad()
        _loss(*cells(*inputs).unflatten(0, (_BATCH, 3)).unbind(1), patches[batch]).backward()
        optimizer.step()
        schedule.step()

    with torch.no_grad():
        for conv, (std, mean) in zip((cells.early, cells.middle), moments, strict=True):
            conv.weight /= std[:, None, None]
            conv.bias -= conv.weight.flatten(1) @ mean
        values = cells(*sample)
        gain = _LENGTH * head_length / (values - values.mean(0)).flatten(1).norm(dim=1).mean()
        cells.gather.weight *= gain
        cells.gather.bias -= values.mean((0, 1, 2))
        cells.gather.bias *= gain
        cells.origin[:] = cells(*sample).mean(0)
    return cells


def _loss(before: Tensor, again: Tensor, after: Tensor, patches: Tensor) -> Tensor:
    """Small when a patch moves its cells further than light moves any cell."""
    noise = (before - again).square().sum(3).flatten(1).norm(dim=1).mean()
    moved = (after - (before + again) / 2).square().sum(3)
    signals = (moved[:, None] * patches).flatten(2).norm(dim=2)[patches.sum((2, 3)) > 0]
    # Without this, the branch would learn to spot pasting and nothing else.
    apart = (before - before.roll(1, 0)).flatten(0, 2)
    breadth = torch.logdet(apart.T @ apart / len(apart)) / _DEPTH
    breadth -= (before - again).square().mean().log()
    return torch.log1p(2 * noise / signals).mean() - _BREADTH * breadth


def filmed(picture: Picture, random: np.random.Generator) -> Picture:
    """As a camera might show it another time: shaken a pixel, relit, at times soft, and noisy."""
    top, left = random.integers(3, size=2)
    shaken = np.pad(picture, ((1, 1), (1, 1), (0, 0)), "edge")[top : top + SIDE, left : left + SIDE]
    lit = _relight(shaken, random, strength=random.uniform(0.7, 1.7))
    if random.random() < 0.15:
        lit = np.asarray(Image.fromarray(lit).filter(ImageFilter.BoxBlur(random.uniform(0, 0.6))))
    grain = random.integers(-127, 128, lit.shape, np.int8) * np.float32(random.uniform(0, 0.06))
    return (lit + grain).clip(0, 255).astype(np.uint8)


def _relight(picture: Picture, random: np.random.Generator, strength: float) -> Picture:
    """Another exposure, colour and contrast, lit from one side, with a shadow across it."""
    height, width, _ = picture.shape
    down = np.linspace(-0.5, 0.5, height, dtype=np.float32)[:, None]
    across = np.linspace(-0.5, 0.5, width, dtype=np.float32)

    def change(most: float) -> float:
        return strength * random.uniform(-most, most)

    # The shadow's edge is an arc of a circle, and a large circle's is nearly straight.
    radius, angle = 0.15 * 20 ** random.random(), random.uniform(0, 2 * np.pi)
    offset = radius + random.uniform(-0.4, 0.3)
    inside = radius - np.hypot(down - offset * np.sin(angle), across - offset * np.cos(angle))
    shadow = np.clip(0.5 + inside / (0.01 * 20 ** random.random()), 0, 1)
    light = (1 + change(0.35) * down + change(0.35) * across) * (
        1 - random.uniform(0, 0.55) * shadow
    )
    gains = np.exp(change(0.4) - 0.1 + np.array([change(0.15) for _ in "RGB"]))
    lit = picture * light[..., None].astype(np.float32) * gains.astype(np.float32)
    curve = np.rint(255 * np.linspace(0, 1, 256) ** np.exp(change(0.25))).astype(np.uint8)
    return curve.take(lit.clip(0, 255).astype(np.uint8))


def crop(photos: Sequence[Picture], random: np.random.Generator, size, least: float) -> Picture:
    """A part of any photo, at least that share of its width, turned any way up."""
    side = SIDE * least ** random.random()
    left, top = random.uniform(0, SIDE - side, 2)
    photo = Image.fromarray(np.rot90(photos[random.integers(len(photos))], random.integers(4)))
    return np.array(photo.resize(size, Image.BILINEAR, (left, top, left + side, top + side)))


def _scene(
    photos: Sequence[Picture], random: np.random.Generator
) -> tuple[Picture, Picture, Tensor]:
    """Two pictures that differ by a patch in each quarter, and the cells that each patch meets."""
    before = crop(photos, random, (SIDE, SIDE), 0.25)
    after = before.copy()
    patches = torch.zeros(4, _GRID, _GRID)
    at_night = random.random() < 0.1
    for quarter, corner in enumerate(np.ndindex(2, 2)):
        height, width = size = random.integers(14, 30, 2)
        start = random.integers(-10, 90, 2) + np.array(corner) * (144 - size)
        top, left = start = start.clip(0, SIDE - size)
        place = np.s_[top : top + height, left : left + width]
        radius = np.hypot(*np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j])[..., None]
        cover = 1.0 if random.random() < 0.5 else np.clip(4 * (1.2 - radius), 0, 1)
        old = before[place].copy()
        if random.random() < 0.25:  # only the hue changes, as a lamp's does
            new = (
                _patch(photos, random, old)
                if random.random() < 0.3
                else random.integers(256, size=3)
            )
            states = new, np.broadcast_to(new, old.shape)[..., random.permutation(3)]
        else:
            states = [_patch(photos, random, old) if random.random() < 0.8 else old for _ in "ab"]
        before[place], after[place] = (old * (1 - cover) + new * cover for new in states)
        first, last = (start - 12).clip(0) * _GRID // SIDE, (start + size + 12) * _GRID // SIDE + 1
        change = before[place].astype(int) - after[place]
        visible = np.abs(change.mean(axis=2) if at_night else change).mean() > 20
        patches[quarter, first[0] : last[0], first[1] : last[1]] = float(visible)
    if at_night:
        for picture in before, after:
            picture[:] = picture.mean(axis=2, keepdims=True)
    return before, after, patches


def _patch(photos: Sequence[Picture], random: np.random.Generator, old: Picture) -> np.ndarray:
    match random.integers(7):
        case 0:
            return random.integers(256, size=3)
        case 1:
            return random.integers(256, size=1)
        case 2:
            return old * random.uniform(0.1, 0.4)
        case 3:
            return 255 - (255 - old) * random.uniform(0.1, 0.4)
        case _:
            return crop(photos, random, old.shape[1::-1], 0.08)
