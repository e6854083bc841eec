"""A picture in gives the same kind of picture out, and pages stay pages."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import vicinal

cv2 = pytest.importorskip("cv2")
tifffile = pytest.importorskip("tifffile")
pytestmark = [
    pytest.mark.usefixtures("rasterio", "pillow"),
    pytest.mark.filterwarnings("ignore:Dataset has no geotransform"),
]

RNG = np.random.default_rng(6)
RGB = RNG.integers(40, 200, (9, 14, 3), np.uint8)
PAGES = RNG.integers(0, 256, (5, 9, 14), np.uint8)
MEDIAN = "--stat median --size 3x3 --border nearest"
COPY = "--stat max --size 1"


def median(a, axes=(0, 1)):
    return ndimage.median_filter(a, 3, mode="nearest", axes=axes)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pnm"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [0, slice(None)], ids=["gray", "color"])
def test_a_median_keeps_color_depth_and_levels(run, name, dtype, channels):
    a = RGB[..., channels].astype(dtype) * (300 if dtype == "u2" else 1)
    cv2.imwrite(name, a)
    run(f"focal {name} out{name} {MEDIAN}")
    assert_array_equal(cv2.imread(f"out{name}", cv2.IMREAD_UNCHANGED), median(a), strict=True)


def test_a_mean_is_rounded_as_opencv_rounds_it(run):
    cv2.imwrite("in.png", RGB)
    run("focal in.png out.png --stat mean --size 3x3 --border mirror")
    assert_array_equal(cv2.imread("out.png"), cv2.blur(RGB, (3, 3)))


def test_channels_of_an_array_are_filtered_alone(run, device):
    window = vicinal.rectangle(3, 3)
    expected = ndimage.maximum_filter(RGB, 3, mode="nearest", axes=(0, 1))
    assert_array_equal(vicinal.focal(RGB, "max", window, channel_axis=-1, device=device), expected)
    for call in (
        lambda: vicinal.focal(RGB, "max", window),
        lambda: vicinal.habitat(RGB, 1, 3),
        lambda: vicinal.apply(RGB, "return 1;", 0),
        lambda: vicinal.sobel(RGB[..., :1]),
    ):
        with pytest.raises(ValueError, match="channel_axis"):
            call()
    np.save("in.npy", RGB)
    assert "--channel-axis" in run("focal in.npy out.npy --stat max --size 3x3", status=2).stderr
    run("focal in.npy out.npy --stat max --size 3x3 --channel-axis -1")
    assert_array_equal(np.load("out.npy"), expected)


def test_edges_take_one_channel_as_it_is_and_refuse_two():
    assert_array_equal(vicinal.sobel(RGB[..., :1], channel_axis=-1), vicinal.sobel(RGB[..., 0]))
    with pytest.raises(ValueError, match="not 2 channels"):
        vicinal.sobel(RGB[..., :2], channel_axis=-1)


def test_opacity_is_kept_and_clear_pixels_are_missing(run, pillow):
    opacity = RNG.integers(0, 3, (9, 14, 1), np.uint8) * 100
    pillow.fromarray(np.dstack([RGB, opacity])).save("in.png")
    run("focal in.png out.png --stat max --size 3x3")
    found = np.asarray(pillow.open("out.png"))
    expected = ndimage.maximum_filter(RGB * (opacity > 0), 3, mode="nearest", axes=(0, 1))
    assert_array_equal(found[..., 3:], opacity)
    assert_array_equal(found[..., :3] * (opacity > 0), expected * (opacity > 0))


@pytest.mark.parametrize("a", [RGB, RGB[..., 0]], ids=["color", "gray"])
def test_a_color_key_is_transparent(run, pillow, a):
    key = tuple(a[4, 4].tolist()) if a.ndim == 3 else int(a[4, 4])
    pillow.fromarray(a).save("in.png", transparency=key)
    run(f"focal in.png out.png {COPY}")
    before, after = (
        np.asarray(pillow.open(name).convert("RGBA")) for name in ("in.png", "out.png")
    )
    assert_array_equal(after * (after[..., 3:] > 0), before * (before[..., 3:] > 0))


@pytest.mark.parametrize("output", ["out.png", "out.tif", "out.jpg"])
@pytest.mark.parametrize("name", ["in.png", "in.tif", "in.jpg"])
def test_resolution_is_kept_or_its_loss_is_named(run, pillow, name, output):
    pillow.fromarray(RGB).save(name, dpi=(600, 300))
    run(f"focal {name} {output} {MEDIAN}")
    assert [round(side) for side in pillow.open(output).info["dpi"]] == [600, 300]
    assert "cannot hold the input's resolution" in run(f"focal {name} out.npy {MEDIAN}").stderr


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["in.jpg", "in.png", "in.tif", "in.webp"])
def test_every_command_turns_a_picture_alike(run, pillow, name, orientation):
    turning = pytest.importorskip("PIL.ImageOps")
    tags = pillow.Exif()
    tags[274] = orientation
    pillow.fromarray(PAGES[0]).save(name, exif=tags, lossless=True)
    with open(name, "rb") as file:
        upright = np.asarray(turning.exif_transpose(pillow.open(file)).convert("L"))
    run(f"focal {name} focal.png {COPY}")
    run(f"sobel {name} sobel.npy")
    Path("copy.c").write_text("return at(0, 0);")
    run(f"apply {name} apply.npy --radius 0 --rule copy.c")
    assert_array_equal(pillow.open("focal.png").convert("L"), upright)
    assert (np.load("apply.npy") == upright).all()
    assert_array_equal(np.load("sobel.npy"), vicinal.sobel(upright))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_white_may_be_zero(run, dtype):
    stored = np.zeros((9, 14), dtype)
    stored[2:5, 3:6] = np.iinfo(dtype).max
    tifffile.imwrite("in.tif", stored, photometric="miniswhite")
    run(f"focal in.tif out.tif {COPY}")
    with tifffile.TiffFile("out.tif") as file:
        is_inverted = file.pages[0].photometric == tifffile.PHOTOMETRIC.MINISWHITE
        assert_array_equal(~file.asarray() if is_inverted else file.asarray(), ~stored)
    run(f"focal in.tif out.png {COPY}")
    assert_array_equal(cv2.imread("out.png", cv2.IMREAD_UNCHANGED), ~stored)
    run("gradient in.tif gx.npy")
    assert_array_equal(np.load("gx.npy")[0], vicinal.gradient(~stored).gx)


STACKS = {
    "plain": (PAGES, {"photometric": "minisblack", "metadata": None}),
    "color": (np.stack([RGB, RGB[::-1]]), {"photometric": "rgb", "metadata": None}),
    "imagej": (
        RNG.integers(0, 9999, (2, 3, 2, 9, 14), np.uint16),
        {"imagej": True, "resolution": (4, 4), "metadata": {"axes": "TZCYX", "unit": "um"}},
    ),
    "ome": (
        RNG.integers(0, 9999, (3, 2, 9, 14), np.uint16),
        {"ome": True, "metadata": {"axes": "ZCYX", "PhysicalSizeX": 0.25}},
    ),
}


@pytest.mark.parametrize("stack", STACKS)
@pytest.mark.parametrize("stat", ["max", "median"])
def test_pages_are_written_back_as_pages(run, stack, stat):
    a, options = STACKS[stack]
    tifffile.imwrite("in.tif", a, **options)
    run(f"focal in.tif out.tif --stat {stat} --size 3x3 --border nearest")
    expected = getattr(ndimage, "maximum_filter" if stat == "max" else "median_filter")(
        a, 3, mode="nearest", axes=(1, 2) if stack == "color" else (-2, -1)
    )
    with tifffile.TiffFile("in.tif") as given, tifffile.TiffFile("out.tif") as found:
        assert len(found.pages) == len(given.pages)
        assert_array_equal(found.asarray(), expected, strict=True)
        assert found.series[0].axes == given.series[0].axes
        assert found.pages[0].resolution == given.pages[0].resolution


def test_the_exact_means_of_a_stack_keep_its_axes(run):
    a, options = STACKS["ome"]
    tifffile.imwrite("in.tif", a, **options)
    run("focal in.tif out.tif --stat mean --size 3x3 --dtype float32")
    expected = vicinal.focal(a, "mean", vicinal.rectangle(3, 3), dtype="float32")
    assert_array_equal(tifffile.imread("out.tif"), expected, strict=True)
    assert "axes of the stack" in run("gradient in.tif both.tif").stderr


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg"])
def test_a_color_profile_is_kept(run, pillow, name):
    cms = pytest.importorskip("PIL.ImageCms")
    profile = cms.ImageCmsProfile(cms.createProfile("sRGB")).tobytes()
    pillow.fromarray(RGB).save(name, icc_profile=profile)
    run(f"focal {name} out{name} {MEDIAN}")
    assert pillow.open(f"out{name}").info["icc_profile"] == profile
    assert "color profile" in run(f"focal {name} out.bmp {MEDIAN}").stderr


def test_an_animated_png_is_refused(run, pillow):
    first, *rest = map(pillow.fromarray, PAGES)
    first.save("in.png", save_all=True, append_images=rest)
    assert "animated" in run("sobel in.png out.npy", status=2).stderr


def test_pages_of_different_sizes_are_refused(run):
    for page in (PAGES[0], PAGES[1, :5]):
        tifffile.imwrite("in.tif", page, append=True, metadata=None)
    assert "page" in run(f"focal in.tif out.tif {COPY}", status=2).stderr


def frames_of(picture):
    sequence = pytest.importorskip("PIL.ImageSequence")
    return np.array([frame.convert("L") for frame in sequence.Iterator(picture)])


def test_the_frames_of_a_gif(run, pillow):
    first, *rest = map(pillow.fromarray, PAGES)
    first.save("in.gif", save_all=True, append_images=rest, duration=[500, 70, 80, 90, 10], loop=2)
    run("sobel in.gif edges.npy")
    assert_array_equal(np.load("edges.npy"), vicinal.sobel(PAGES))
    run(f"focal in.gif out.gif {MEDIAN}")
    assert pillow.open("out.gif").info["duration"] == 500
    assert pillow.open("out.gif").info["loop"] == 2
    assert_array_equal(frames_of(pillow.open("out.gif")), median(PAGES, (1, 2)))
    assert "--band" in run("sobel in.gif edges.png", status=2).stderr


@pytest.mark.parametrize("name", ["loop.gif", "loop.tif"])
def test_a_cine_loop_has_one_reference_level(run, pillow, name):
    rf = RNG.normal(size=(3, 8, 64)) * np.reshape([1, 0.1, 0.01], (3, 1, 1))
    np.save("rf.npy", rf)
    run(f"bmode rf.npy {name}")
    assert_array_equal(frames_of(pillow.open(name)), vicinal.bmode(rf).transpose(0, 2, 1))


def test_class_names_stay_with_their_codes(run, rasterio):
    cells = np.uint8([[1, 2, 2]])
    place = rasterio.Affine(30, 0, 5e5, 0, -30, 5e6)
    with rasterio.open("in.tif", "w", "GTiff", 3, 1, 1, 32633, place, "uint8") as file:
        file.write(cells, 1)
    names = "".join(f"<Category>{name}</Category>" for name in ("", "Forest", "Water"))
    band = f'<PAMRasterBand band="1"><CategoryNames>{names}</CategoryNames></PAMRasterBand>'
    Path("in.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    for line in ("focal --stat mean --size 1x3", "habitat --radius 1 --threshold 2"):
        assert "--as-values" in run(f"{line} in.tif no.tif", status=2).stderr
    run("focal in.tif out.tif --stat majority --size 1x3")
    assert "Water" in Path("out.tif.aux.xml").read_text()
    assert "class names" in run("focal in.tif out.npy --stat majority --size 1x3").stderr


def test_each_band_keeps_its_units_and_tags(run, rasterio):
    place = rasterio.Affine(30, 0, 5e5, 0, -30, 5e6)
    with rasterio.open("in.tif", "w", "GTiff", 14, 9, 2, 32633, place, "uint8") as file:
        file.write(PAGES[:2])
        file.units, file.descriptions = ("m", "K"), ("height", "heat")
        file.update_tags(TIFFTAG_COPYRIGHT="CC0", survey="7")
    run("focal in.tif out.tif --stat mean,max --size 3x3")
    with rasterio.open("out.tif") as file:
        assert file.units == ("m", "m", "K", "K")
        assert file.tags().items() >= {"TIFFTAG_COPYRIGHT": "CC0", "survey": "7"}.items()
        assert file.tags(3)["source_band"] == "heat"


@pytest.mark.parametrize("name", ["out.nc", "out.zarr"])
def test_the_loss_of_a_color_table_is_named(run, data, name):
    line = f"focal @0 {name} --stat majority --size 3x3"
    assert "color table" in run(line, data / "rasters/nlcd_2016_frederick_md.tif").stderr


def test_a_mask_with_a_stray_one_is_in_doubt(run, pillow):
    mask = np.zeros((20, 20), np.uint8)
    mask[5:15, 5:15], mask[1, 1] = 255, 1
    np.save("in.npy", mask)
    pillow.fromarray(mask).save("in.png")
    for name in ("in.npy", "in.png"):
        told = run(f"contours {name} out.csv", status=2).stderr
        assert "--nodata" in told
        assert "--classes" in told
