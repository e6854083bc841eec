"""Files of several volumes: each channel, frame or position is a volume of its own."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import vicinal

SIDES = {"T": 2, "C": 3, "Z": 7, "Y": 20, "X": 24, "S": 3, "Q": 5}


def cells_with(axes, dtype=np.uint16):
    return np.random.default_rng(5).integers(0, 250, [SIDES[a] for a in axes]).astype(dtype)


def widest(cells, axes):
    return ndimage.maximum_filter(cells, [3 if a in "ZYX" else 1 for a in axes])


def write(tifffile, path, cells, axes, form):
    options = {"imagej": {"imagej": True}, "ome": {"ome": True}, "plain": {}}[form]
    colors = "rgb" if "S" in axes else "minisblack"
    tifffile.imwrite(path, cells, photometric=colors, metadata={"axes": axes}, **options)


@pytest.mark.parametrize(
    ("form", "axes"),
    [
        *(("imagej", axes) for axes in ("ZCYX", "TZYX", "TZCYX", "ZYXS", "TZYXS")),
        *(("ome", axes) for axes in ("ZCYX", "CZYX", "TCZYX", "ZTCYX", "CZTYX", "TZYXS")),
        *(("plain", axes) for axes in ("ZCYX", "TCZYX", "ZYXS")),
    ],
)
def test_the_layers_lie_along_the_stated_depth(run, tifffile, form, axes):
    cells = cells_with(axes, np.uint8 if "S" in axes else np.uint16)
    write(tifffile, "in.tif", cells, axes, form)
    run("focal in.tif out.tif --stat max --size 3x3x3")
    with tifffile.TiffFile("out.tif") as result:
        assert result.series[0].axes == axes
        assert_array_equal(result.asarray(), widest(cells, axes))


def test_pages_without_names_end_in_a_volume(run, tifffile):
    cells = cells_with("QZYX")
    tifffile.imwrite("in.tif", cells)
    run("dilate in.tif out.npy --size 3x3x3")
    assert_array_equal(np.load("out.npy"), widest(cells, "QZYX"))


def test_the_positions_of_an_ome_file_stay_apart(run, tifffile):
    cells = cells_with("TCZYX")
    with tifffile.TiffWriter("in.ome.tif") as file:
        for position in cells:
            file.write(position, photometric="minisblack", metadata={"axes": "CZYX"})
    run("dilate in.ome.tif out.ome.tif --size 3x3x3")
    found = [tifffile.imread("out.ome.tif", series=i) for i in range(2)]
    assert_array_equal(found, widest(cells, "TCZYX"))


def write_as_bioformats(tifffile, cells, planes):
    """Every plane is listed, with the name of its file."""
    listed = "".join(
        f'<TiffData FirstC="{c}" FirstT="0" FirstZ="{z}" IFD="{page}" PlaneCount="1">'
        '<UUID FileName="in.ome.tif">urn:uuid:1</UUID></TiffData>'
        for page, (c, z) in enumerate(planes)
    )
    description = (
        '<?xml version="1.0" encoding="UTF-8"?><OME UUID="urn:uuid:1" '
        'xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image ID="Image:0">'
        '<Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="uint16" SizeX="24" SizeY="20" '
        'SizeZ="7" SizeC="3" SizeT="1" PhysicalSizeX="1" PhysicalSizeY="1" PhysicalSizeZ="1">'
        f"{listed}</Pixels></Image></OME>"
    )
    pages = np.stack([cells[plane] for plane in planes])
    tifffile.imwrite("in.ome.tif", pages, description=description, metadata=None)


def test_a_description_that_names_its_file_is_obeyed(run, tifffile):
    cells = cells_with("CZYX")
    write_as_bioformats(tifffile, cells, list(np.ndindex(3, 7)))
    run("dilate in.ome.tif out.ome.tif --ball 1.8um")
    with tifffile.TiffFile("out.ome.tif") as result:
        assert "in.ome.tif" not in result.ome_metadata
        assert_array_equal(result.asarray(), widest(cells, "CZYX"))


@pytest.mark.parametrize("planes", [list(np.ndindex(3, 7))[:-2], list(np.ndindex(3, 7))[::-1]])
def test_pages_that_are_not_as_described_are_refused(run, tifffile, planes):
    write_as_bioformats(tifffile, cells_with("CZYX"), planes)
    assert "told apart" in run("dilate in.ome.tif out.tif --ball 1", status=2).stderr
    run("dilate in.ome.tif out.tif --radius 1")


RULE = "return at(1, 0, 0) + (rand01() < 0.5);"
JOBS = {
    "focal --stat mean --gaussian 1 --volume --border wrap": lambda a: vicinal.focal(
        a, "mean", vicinal.gaussian((1, 1, 1)), border="wrap", dtype="same"
    ),
    "opening --ball 2": lambda a: vicinal.opening(a, vicinal.ball(2)),
    "habitat --ball 1 --threshold 900": lambda a: vicinal.habitat(a, vicinal.ball(1), 900),
    "sobel --volume --threshold 3000": lambda a: vicinal.sobel(a, volume=True, threshold=3000),
    "label --volume --classes 0-20": lambda a: vicinal.label(a, classes=range(21), volume=True),
    "distance --volume --classes 0": lambda a: vicinal.distance(a, classes=[0], volume=True),
    "apply --volume --radius 1 --seed 3 --rule rule.c": lambda a: vicinal.apply(
        a, RULE, 1, volume=True, seed=3
    ),
}


@pytest.mark.parametrize("line", JOBS)
@pytest.mark.parametrize("memory", ["1M", "64M"])
def test_every_operation_gives_the_arrays_result(run, tifffile, line, memory):
    cells = np.tile(cells_with("TZCYX"), (1, 3, 1, 4, 4))
    write(tifffile, "in.tif", cells, "TZCYX", "imagej")
    Path("rule.c").write_text(RULE)
    operation, options = line.split(" ", 1)
    run(f"{operation} in.tif out.tif {options} --memory {memory}")
    wanted = JOBS[line](cells.swapaxes(1, 2)).swapaxes(1, 2)
    assert_array_equal(tifffile.imread("out.tif"), wanted)


def test_a_table_counts_the_volumes(run, tifffile):
    cells = cells_with("TZCYX")
    write(tifffile, "in.tif", cells, "TZCYX", "imagej")
    run("label in.tif labels.tif --volume --classes 0-9 --table own.csv")
    run("measure labels.tif table.csv --volume --values in.tif")
    volumes = cells.swapaxes(1, 2)
    wanted = vicinal.measure(
        vicinal.label(volumes, classes=range(10), volume=True), volumes, volume=True
    )
    for name, columns in ("own", ["layer", "cells"]), ("table", ["layer", "label", "sum"]):
        table = np.genfromtxt(f"{name}.csv", delimiter=",", names=True)
        for column in columns:
            assert_array_equal(table[column], wanted[column])
    write(tifffile, "other.tif", volumes, "TCZYX", "ome")
    line = "measure labels.tif no.csv --volume --values other.tif"
    assert "another order" in run(line, status=2).stderr


@pytest.mark.parametrize("volume", [True, False])
def test_a_table_joins_a_batch_with_gaps(volume):
    labels = (cells_with("QCZYX") % 4)[::2, ::2]
    labels[1] = 0
    table = vicinal.measure(labels, volume=volume, verify=True)
    grids = labels.reshape(-1, *labels.shape[-2 - volume :])
    wanted = [(i, n) for i, grid in enumerate(grids) for n in np.bincount(grid.ravel())[1:]]
    assert_array_equal(np.c_[table["layer"], table["cells"]], wanted)


def test_gradients_become_an_axis(run):
    cells = cells_with("TZYX")
    np.save("in.npy", cells)
    run("gradient in.npy out.npy --volume")
    assert_array_equal(np.load("out.npy"), np.stack(vicinal.gradient(cells, volume=True), 2))
    message = run("sobel in.npy none.npy --volume --threshold 1e9").stderr
    assert f"is {vicinal.sobel(cells, volume=True).max()}" in message


def test_one_nodata_serves_all_volumes(run, rasterio):
    cells = cells_with("TZYX", np.uint8)
    cells[1, 3, :, :] = np.arange(255, 231, -1)
    np.save("in.npy", cells)
    run("focal in.npy out.tif --stat min --size 3x1x1 --border skip")
    wanted = vicinal.focal(cells, "min", vicinal.box(3, 1, 1), border="skip")
    with rasterio.open("out.tif") as result:
        found = result.read(masked=True).reshape(cells.shape)
    assert_array_equal(found.mask, wanted.mask)
    assert_array_equal(found.compressed(), wanted.compressed())


@pytest.mark.parametrize(("axes", "option"), [("TZYX", ""), ("ZYXC", " --channel-axis=-1")])
def test_an_array_of_volumes(run, axes, option):
    np.save("in.npy", cells_with(axes))
    run(f"focal in.npy out.npy --stat max --size 3x3x3{option}")
    assert_array_equal(np.load("out.npy"), widest(cells_with(axes), axes))


def test_the_channels_of_a_metaimage_are_volumes(run):
    sitk = pytest.importorskip("SimpleITK")
    cells = cells_with("ZYXC")
    sitk.WriteImage(sitk.GetImageFromArray(cells, isVector=True), "in.mha")
    run("dilate in.mha out.mha --size 3x3x3")
    assert_array_equal(sitk.GetArrayFromImage(sitk.ReadImage("out.mha")), widest(cells, "ZYXC"))


@pytest.mark.parametrize("axes", ["TZYX", "ZTYX", "ZCYX", "YXZC", "ZQTYX"])
def test_a_named_height_is_found_wherever_it_stands(run, rasterio, axes):
    xarray = pytest.importorskip("xarray")
    cells = cells_with(axes, np.float32)
    names = list(axes.lower())
    coords = {name: (name, np.arange(SIDES[name.upper()]), {"units": "m"}) for name in "zyx"}
    cube = xarray.DataArray(cells, coords, names, name="heat")
    wanted = widest(cells, axes)
    assert_array_equal(vicinal.dilate(cube, vicinal.ball("1.8m")), wanted)
    cube.to_netcdf("in.nc")
    run("dilate in.nc out.nc --ball 1.8m")
    assert_array_equal(xarray.load_dataarray("out.nc"), wanted)
    run("label in.nc labels.nc --classes 0-20")
    assert_array_equal(xarray.load_dataarray("labels.nc"), vicinal.label(cube, classes=range(21)))


@pytest.mark.parametrize(
    "name", ["out.zarr", "out.zarr --co BLOCKSIZE=7,64,64", "out.vti", "out.nc"]
)
@pytest.mark.parametrize("size", ["3x3x3", "3x3"])
def test_strips_of_several_layers_reach_any_format(run, rasterio, name, size):
    cells = np.random.default_rng(1).integers(1, 999, (20, 300, 270)).astype("i2")
    np.save("in.npy", cells)
    run(f"focal in.npy {name} --stat max --size {size} --memory 1M")
    run(f"focal {name.split()[0]} back.npy --stat max --size 1")
    wanted = ndimage.maximum_filter(cells, (3 if size == "3x3x3" else 1, 3, 3))
    assert_array_equal(np.load("back.npy"), wanted)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"truncate": True}, "only the first of its 21"),
        ({"metadata": {"axes": "YXZC"}}, "within a page"),
    ],
)
def test_a_stack_that_cannot_be_read_as_stated_is_refused(run, tifffile, options, cause):
    tifffile.imwrite("in.tif", cells_with("CZYX"), photometric="minisblack", **options)
    done = run("dilate in.tif out.tif --radius 1", status=1 if "truncate" in options else 2)
    assert cause in done.stderr


@pytest.mark.parametrize(("axes", "word"), [("TYX", "frames"), ("CYX", "channels")])
def test_frames_and_channels_are_layers_only_when_declared(run, tifffile, axes, word):
    cells = cells_with(axes)
    write(tifffile, "in.tif", cells, axes, "imagej")
    assert word in run("dilate in.tif out.npy --size 3x3x3", status=2).stderr
    assert word in run("coarsen in.tif out.npy --sweeps 1 --zero grain", status=2).stderr
    run("dilate in.tif out.npy --size 3x3x3 --volume")
    assert_array_equal(np.load("out.npy"), ndimage.maximum_filter(cells, 3))


def test_grains_refuse_a_hyperstack(run, tifffile):
    write(tifffile, "in.tif", cells_with("TZYX") + 1, "TZYX", "imagej")
    assert "4 axes" in run("coarsen in.tif out.npy --sweeps 1", status=2).stderr


def test_pages_that_were_appended_are_one_volume_but_stacks_are_not(run, tifffile, caplog):
    cells = np.tile(cells_with("ZYX"), (4, 1, 1))
    for name, parts in ("pages.tif", cells), ("stacks.tif", np.split(cells, 2)):
        with tifffile.TiffWriter(name) as file:
            for part in parts:
                file.write(part)
    run("dilate pages.tif out.tif --size 3x3x3")
    assert_array_equal(tifffile.imread("out.tif"), widest(cells, "ZYX"))
    assert not caplog.records
    assert "told apart" in run("dilate stacks.tif no.tif --size 3x3x3", status=2).stderr


@pytest.mark.parametrize(("form", "axes"), [("plain", "ZYXS"), ("ome", "TZYXS")])
def test_labels_of_colors_keep_the_stack(run, tifffile, caplog, form, axes):
    cells = cells_with(axes, np.uint8) % 3
    write(tifffile, "in.tif", cells, axes, form)
    run("label in.tif out.tif --volume")
    assert_array_equal(
        tifffile.imread("out.tif"), vicinal.label(cells, volume=True, channel_axis=-1)
    )
    assert not caplog.records


@pytest.mark.parametrize("name", ["out.nc", "out.zarr"])
def test_a_stacks_axes_are_named_in_a_variable(run, tifffile, name):
    cells = cells_with("TZCYX")
    write(tifffile, "in.tif", cells, "TZCYX", "imagej")
    assert "axes" not in run(f"dilate in.tif {name} --size 1").stderr
    assert "axes of the stack" in run("dilate in.tif lost.npy --size 1").stderr
    run(f"dilate {name} out.npy --size 3x3x3")
    assert_array_equal(np.load("out.npy"), widest(cells, "TZCYX"))


def test_one_volume_is_all_that_vtk_holds(run, rasterio):
    np.save("in.npy", cells_with("ZYX"))
    assert "one volume" in run("gradient in.npy out.vti --volume", status=2).stderr
    assert "axes" in run("gradient in.npy out.tif --volume").stderr


def test_the_colors_of_a_variable_become_a_gray_volume(run, rasterio):
    cells = cells_with("ZYXS", np.uint8)
    with pytest.importorskip("h5py").File("in.h5", "w") as file:
        file["raw"] = cells
    run("sobel in.h5 out.npy --volume --channel-axis -1")
    assert_array_equal(np.load("out.npy"), vicinal.sobel(cells, volume=True, channel_axis=-1))
