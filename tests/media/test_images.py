import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.errors import InputError
from teachbox.media.images import crop_and_resize, encode_jpeg, load_picture, turn
from tools.kit.colour_card import RED, assert_quarters, quarters

SIZE = 224, 224


@pytest.fixture
def formats(shared):
    return shared / "data" / "formats"


def difference(first, second):
    return np.abs(first.astype(int) - second)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def oriented(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


@pytest.mark.parametrize("orientation", range(9))
@pytest.mark.parametrize("size", [None, SIZE])
def test_every_exif_orientation_comes_upright(formats, orientation, size):
    upright = Image.open(formats / "exif" / "Landscape_1.jpg").resize(SIZE, Image.BILINEAR)
    picture = load_picture(formats / "exif" / f"Landscape_{orientation}.jpg", size=size)
    assert picture.shape[1] / picture.shape[0] == 1.5
    assert difference(crop_and_resize(picture, WHOLE_FRAME, SIZE), np.asarray(upright)).mean() < 2


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        *[(f"hopper.{kind}", "hopper.png") for kind in ("bmp", "gif", "jpg", "webp")],
        ("pil_sample_cmyk.jpg", "pil_sample_rgb.jpg"),
        ("tiff_strip_cmyk_jpeg.tif", "pil_sample_rgb.jpg"),
        ("pil123p.png", "pil123rgba.png"),
        ("transparent.gif", "transparent.png"),
        ("transparent.webp", "transparent.png"),
    ],
)
def test_one_picture_looks_the_same_in_each_format(formats, name, twin):
    first, second = (load_picture(formats / "images" / each) for each in (name, twin))
    assert difference(first, second).mean() < 8


@pytest.mark.parametrize(
    ("name", "row", "column", "grey"),
    [
        ("16_bit_binary.pgm", 0, 10, 255),
        ("16_bit_binary.pgm", 50, 10, 127),
        ("16bit.cropped.tif", 0, 0, 2),
        ("i_trns.png", 32, 32, 255),
        ("i_trns.png", 0, 0, 0),
        ("l_trns.png", 36, 32, 255),
        ("p_trns_single.png", 32, 32, 255),
        ("transparent.png", 0, 0, 255),
        ("pil123rgba.png", 0, 0, 255),
    ],
)
def test_deep_pictures_are_scaled_and_clear_parts_are_white(formats, name, row, column, grey):
    picture = load_picture(formats / "images" / name)
    assert picture[row, column].tolist() == pytest.approx([grey] * 3, abs=1)


def test_grey_and_deep_colour_come_as_rgb(formats):
    for name in "hopper_gray.jpg", "tiff_16bit_RGB.tiff":
        path = formats / "images" / name
        assert np.array_equal(load_picture(path), Image.open(path).convert("RGB"))


def test_a_heic_photo_is_turned_exactly_once(tmp_path):
    sideways = pillow_heif.from_pillow(Image.fromarray(turn(quarters(), 270)))
    sideways.save(tmp_path / "IMG_1.HEIC", exif=oriented(6), quality=90)
    assert_quarters(load_picture(tmp_path / "IMG_1.HEIC", size=SIZE))


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "AVIF", "JPEG"])
def test_orientation_counts_in_every_format_and_for_open_images(kind):
    data = saved(Image.fromarray(turn(quarters(), 270)), kind, exif=oriented(6))
    assert_quarters(load_picture(data, size=(16, 16)))
    assert_quarters(load_picture(Image.open(io.BytesIO(data))))


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    image = Image.new("RGB", (4, 4), RED)
    shown = load_picture(saved(image, "PNG", icc_profile=swapped))
    assert shown[0, 0].tolist() == pytest.approx(RED[::-1], abs=1)
    assert tuple(load_picture(saved(image, "PNG", icc_profile=b"nonsense"))[0, 0]) == RED


def test_damaged_metadata_is_passed_over_in_silence(recwarn):
    data = saved(Image.fromarray(quarters()), "JPEG", exif=b"Exif\0\0nonsense")
    assert_quarters(load_picture(data, size=SIZE))
    assert not recwarn


def test_a_large_jpeg_is_reduced_only_as_far_as_the_region_allows():
    data = saved(Image.fromarray(quarters(4000, 3000)), "JPEG")
    assert load_picture(data, size=SIZE).shape == (375, 500, 3)
    assert load_picture(data, Region(0, 0, 0.25, 0.25), SIZE).shape == (1500, 2000, 3)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    data = bytearray(saved(Image.new("RGB", (1, 1)), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="limit of 110 megapixels"):
        load_picture(bytes(data))


def test_unreadable_files_are_named_with_the_cause(tmp_path):
    whole = encode_jpeg(quarters())
    (tmp_path / "cut.jpg").write_bytes(whole[:-200])
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "script.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    causes = {"cut": "cut short", "empty": "not a JPEG", "script": "not a JPEG", "no": "No such"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=rf"{name}\.jpg can't be read: .*{cause}"):
            load_picture(tmp_path / f"{name}.jpg")


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a / 255,
        lambda a: a.astype(np.float16),
        lambda a: a.astype(np.int64),
        lambda a: a.astype(np.uint16) * 257,
        lambda a: np.dstack([a, np.full(a.shape[:2], 255, np.uint8)]),
        lambda a: a[..., ::-1].copy()[..., ::-1],
        np.asfortranarray,
    ],
)
def test_arrays_of_every_kind_give_the_same_picture(convert):
    picture = load_picture(convert(quarters()))
    assert np.array_equal(
        crop_and_resize(picture, WHOLE_FRAME, SIZE), crop_and_resize(quarters(), WHOLE_FRAME, SIZE)
    )


def test_grey_and_clear_arrays():
    assert load_picture(np.full((2, 2), 7, np.uint8)).tolist() == [[[7] * 3] * 2] * 2
    assert load_picture(np.zeros((1, 1, 4), np.uint8)).tolist() == [[[255] * 3]]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (np.zeros((3, 8, 8)), "shape"),
        (np.zeros(8), "shape"),
        (np.zeros((0, 8, 3)), "shape"),
        (np.full((8, 8), np.nan), "nan"),
        (np.linspace(-1, 1, 64).reshape(8, 8), "from -1 to 1"),
        (np.full((8, 8), 300), "300"),
        (np.full((8, 8), "a"), "numbers"),
        (None, "not NoneType"),
    ],
)
def test_what_is_no_picture_is_refused(item, message):
    with pytest.raises(InputError, match=message):
        load_picture(item)


sides = st.integers(1, 300)


@given(sides, sides, sides, sides, st.floats(0, 0.9), st.floats(0, 0.9))
def test_resizing_agrees_with_pillow(width, height, new_width, new_height, left, top):
    picture = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    region, size = Region(left, top, (1 - left) / 2, 1 - top), (new_width, new_height)
    crop = Image.fromarray(picture).crop(region.pixels(width, height))
    error = difference(
        crop_and_resize(picture, region, size), np.asarray(crop.resize(size, Image.BILINEAR))
    )
    # Weights have eight bits, which shows on pure noise once dozens of pixels make one.
    assert error.max() <= (3 if crop.width * crop.height < 8 * new_width * new_height else 10)


def test_resizing_keeps_flat_colours_and_edges_and_does_not_alias():
    picture = np.full((480, 640, 3), (255, 1, 128), np.uint8)
    assert (crop_and_resize(picture, WHOLE_FRAME, SIZE) == (255, 1, 128)).all()
    picture[:] = 0
    picture[[0, -1]] = picture[:, [0, -1]] = 255
    framed = crop_and_resize(picture, WHOLE_FRAME, SIZE)
    assert min(framed[[0, -1]].min(), framed[:, [0, -1]].min()) > 50
    picture[:] = 0
    picture[:, ::2] = 255
    assert difference(crop_and_resize(picture, WHOLE_FRAME, SIZE)[:, 1:-1], 128).max() < 16


def test_resizing_leaves_its_input_alone_and_a_fitting_picture_unchanged():
    picture = np.random.default_rng(0).integers(0, 256, (*SIZE, 3), np.uint8)
    assert np.array_equal(crop_and_resize(picture, WHOLE_FRAME, SIZE), picture)
    assert picture.flags.writeable
