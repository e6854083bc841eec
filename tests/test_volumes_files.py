"""Volumes through the command, on files that other libraries write."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import vicinal

CELLS = (np.random.default_rng(4).random((11, 20, 24)) * 4000).astype(np.uint16)
WIDEST = vicinal.focal(CELLS, "max", vicinal.ball(2), cell_size=(1, 0.5, 0.25), device="cpu")


@pytest.mark.parametrize("unit", ["um", "micron", "\\u00B5m"])
def test_an_imagej_stack_states_its_voxels(run, tifffile, unit):
    metadata = {"axes": "ZYX", "spacing": 1.0, "unit": unit}
    tifffile.imwrite("in.tif", CELLS, imagej=True, resolution=(4, 2), metadata=metadata)
    run("focal in.tif out.tif --stat max --ball 2um")
    with tifffile.TiffFile("out.tif") as result:
        assert_array_equal(result.asarray(), WIDEST)
        assert result.imagej_metadata["spacing"] == 1
    run("dilate in.tif flat.tif --radius 0.5um")
    flat = vicinal.dilate(CELLS, vicinal.circle(2), cell_size=(2, 1))
    assert_array_equal(tifffile.imread("flat.tif"), flat)


def test_an_ome_stack_states_its_voxels(run, tifffile):
    sides = {"PhysicalSizeZ": 1000, "PhysicalSizeZUnit": "nm", "PhysicalSizeY": 0.5}
    tifffile.imwrite("in.ome.tif", CELLS, metadata={"axes": "ZYX", "PhysicalSizeX": 0.25} | sides)
    vicinal.focal("in.ome.tif", "max", vicinal.ball("2um"), out="out.npy")
    assert_array_equal(np.load("out.npy"), WIDEST)


def test_a_metaimage_is_in_millimeters(run):
    sitk = pytest.importorskip("SimpleITK")
    image = sitk.GetImageFromArray(CELLS)
    image.SetSpacing((0.25, 0.5, 1))
    sitk.WriteImage(image, "in.mha")
    run("dilate in.mha out.mha --ball 2mm")
    result = sitk.ReadImage("out.mha")
    assert_array_equal(sitk.GetArrayFromImage(result), WIDEST)
    assert result.GetSpacing() == image.GetSpacing()


def test_hdf5_needs_a_cell_size_for_a_unit(run, rasterio):
    with pytest.importorskip("h5py").File("in.h5", "w") as file:
        file["raw"] = CELLS
    assert "--cell-size" in run("dilate in.h5 out.npy --ball 2um", status=2).stderr
    run("dilate in.h5 out.npy --ball 2um --cell-size 1um,500nm,0.25um")
    assert_array_equal(np.load("out.npy"), WIDEST)


def test_a_real_vtk_volume(run, data):
    path = data / "grains/SPPARKS_dump.vti"
    run("focal @0 cells.npy --stat max --size 1x1x1", path)
    run("focal @0 out.vti --stat max --size 3x3x3", path)
    run("focal out.vti out.npy --stat max --size 1x1x1")
    assert_array_equal(np.load("out.npy"), ndimage.maximum_filter(np.load("cells.npy"), 3))


@pytest.mark.parametrize(
    ("line", "call"),
    [
        (
            "focal --stat mean --gaussian 1 --volume",
            lambda a: vicinal.focal(a, "mean", vicinal.gaussian((1, 1, 1)), dtype="same"),
        ),
        (
            "focal --stat median --size 3 --volume --border wrap",
            lambda a: vicinal.focal(a, "median", vicinal.box(3, 3, 3), border="wrap"),
        ),
        ("closing --ball 3", lambda a: vicinal.closing(a, vicinal.ball(3))),
        (
            "habitat --size 5x1x3 --threshold 30000",
            lambda a: vicinal.habitat(a, vicinal.box(5, 1, 3), 30000),
        ),
        ("sobel --volume", lambda a: vicinal.sobel(a, volume=True)),
        ("gradient --volume", lambda a: np.stack(vicinal.gradient(a, volume=True), 1)),
    ],
)
@pytest.mark.parametrize("memory", ["1M", "16M"])
def test_streaming_gives_the_arrays_result(run, tifffile, line, call, memory):
    cells = np.tile(CELLS, (4, 6, 7))
    tifffile.imwrite("in.tif", cells)
    operation, options = line.split(" ", 1)
    run(f"{operation} in.tif out.tif {options} --memory {memory}")
    wanted = call(cells)
    assert_array_equal(tifffile.imread("out.tif").reshape(wanted.shape), wanted)


def test_a_drawn_window_reads_back(run):
    np.save("in.npy", CELLS)
    assert "7 cells in 3 x 3 x 3" in run("window --ball 1").stdout
    run("window w.npy --ball 2 --cell-size 1,0.5,0.25")
    run("focal in.npy out.npy --stat max --window w.npy")
    assert_array_equal(np.load("out.npy"), WIDEST)


def test_an_empty_edge_map_names_the_largest_magnitude(run):
    np.save("in.npy", CELLS)
    message = run("sobel in.npy out.npy --volume --threshold 1e9").stderr
    assert f"is {vicinal.sobel(CELLS, volume=True).max()}" in message


def test_what_is_no_volume_is_refused(run, tifffile):
    tifffile.imwrite("rgb.tif", np.zeros((8, 9, 3), np.uint8))
    tifffile.imwrite("one.tif", CELLS[0])
    tifffile.imwrite(
        "movie.tif", np.stack([CELLS, CELLS], 1), imagej=True, metadata={"axes": "TCYX"}
    )
    for name in ("rgb", "one", "movie"):
        assert "a volume needs" in run(f"dilate {name}.tif out.tif --ball 1", status=2).stderr
    assert "one plane" in run("dilate movie.tif out.tif --ball 1 --band 2", status=2).stderr


def test_netcdf_is_read_as_xarray_would_give_it(run, rasterio):
    xarray = pytest.importorskip("xarray")
    steps = {"z": 1.0, "y": 0.5, "x": 0.25}
    coords = {
        name: (name, np.arange(length) * steps[name], {"units": "m"})
        for name, length in zip(steps, CELLS.shape, strict=True)
    }
    cube = xarray.DataArray(CELLS.astype("f4"), coords, list(steps), name="heat")
    cube.transpose("y", "x", "z").to_netcdf("in.nc")
    run("dilate in.nc out.nc --ball 2m")
    assert_array_equal(xarray.load_dataarray("out.nc").transpose(*steps), WIDEST)
    cube.rename(z="time").to_netcdf("series.nc")
    for line in ("dilate series.nc no.nc --ball 1", "label series.nc no.nc --volume"):
        assert "other than those of time" in run(line, status=2).stderr


@pytest.fixture(params=["in.tif", "in.ome.tif", "in.mha"])
def calibrated(request, run, tifffile):
    """A mask with voxels of 2 x 0.5 x 0.25, and the unit of those."""
    mask = (CELLS > 3960).astype(np.uint8)
    if request.param == "in.mha":
        sitk = pytest.importorskip("SimpleITK")
        image = sitk.GetImageFromArray(mask)
        image.SetSpacing((0.25, 0.5, 2))
        sitk.WriteImage(image, "in.mha")
    elif request.param == "in.tif":
        metadata = {"axes": "ZYX", "spacing": 2, "unit": "um"}
        tifffile.imwrite("in.tif", mask, imagej=True, resolution=(4, 2), metadata=metadata)
    else:
        sides = {"PhysicalSizeZ": 2, "PhysicalSizeY": 0.5, "PhysicalSizeX": 0.25}
        tifffile.imwrite("in.ome.tif", mask, metadata={"axes": "ZYX"} | sides)
    return request.param, mask, "mm" if request.param == "in.mha" else "um"


def test_distances_and_sizes_are_in_the_files_unit(run, calibrated):
    name, mask, unit = calibrated
    wanted = ndimage.distance_transform_edt(mask == 0, (2, 0.5, 0.25)).astype("f4")
    run(f"distance {name} all.npy --volume")
    assert_array_equal(np.load("all.npy"), wanted)
    run(f"distance {name} near.npy --volume --max-distance 1.5{unit}")
    assert_array_equal(np.load("near.npy"), np.where(wanted <= 1.5, wanted, np.inf))
    run(f"measure {name} a.csv --volume")
    run(f"label {name} labels.npy --volume --table b.csv")
    for table in "a.csv", "b.csv":
        assert np.genfromtxt(table, delimiter=",", names=True)["area"].sum() == mask.sum() / 4


def test_the_spacing_reaches_a_result_or_a_warning(run, calibrated):
    name, _, unit = calibrated
    sitk = pytest.importorskip("SimpleITK")
    assert "cannot hold" not in run(f"dilate {name} out.mha --ball 1").stderr
    in_mm = np.array([0.25, 0.5, 2]) / (1000 if unit == "um" else 1)
    assert sitk.ReadImage("out.mha").GetSpacing() == pytest.approx(in_mm)
    run(f"dilate {name} out.vti --ball 1")
    assert 'Spacing="0.25 0.5 2"' in Path("out.vti").read_text()
    assert "spacing" in run(f"dilate {name} out.npy --ball 1").stderr


def test_a_series_of_grains_has_the_files_voxels(run, calibrated):
    name, mask, _ = calibrated
    for output, option, voxel in ("a", "", 0.25), ("b", "--cell-size 3,2,1", 6):
        run(f"coarsen {name} {output}.npy --zero grain --sweeps 0 --series {output}.csv {option}")
        row = np.genfromtxt(f"{output}.csv", delimiter=",", names=True)
        assert row["mean_volume"] * row["grains"] == pytest.approx(mask.size * voxel)


def test_positions_with_unlike_voxels_need_a_cell_size(run, tifffile):
    with tifffile.TiffWriter("in.ome.tif") as file:
        for side in 0.5, 1:
            file.write(CELLS, metadata={"axes": "ZYX"} | {f"PhysicalSize{a}": side for a in "XYZ"})
    assert "--cell-size" in run("dilate in.ome.tif out.tif --ball 2um", status=2).stderr


def test_grains_neither_drop_nor_guess_a_stacks_voxels(run, tifffile):
    metadata = {"axes": "ZYX", "spacing": 2, "unit": "um"}
    tifffile.imwrite("in.tif", CELLS % 4 + 1, imagej=True, resolution=(4, 2), metadata=metadata)
    assert "resolution" in run("coarsen in.tif out.npy --sweeps 1").stderr
    assert ".nc" not in run("coarsen in.tif out.tif --sweeps 1").stderr
    sides = {"axes": "ZYX", "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}
    tifffile.imwrite("in.ome.tif", CELLS % 4 + 1, metadata=sides)
    line = "coarsen in.ome.tif no.npy --sweeps 1 --series no.csv"
    assert "only some sides" in run(line, status=2).stderr
