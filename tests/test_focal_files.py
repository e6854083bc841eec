"""Statistics, windows, bands and types through the command."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_rasters import write

import vicinal
from vicinal import circle, focal

STATS = [
    *["sum", "mean", "var", "std", "min", "max", "range", "median", "p90", "count"],
    *["majority", "minority", "variety", "fraction", "shannon", "edge_density"],
]
CLASSES = np.random.default_rng(0).integers(1, 7, (300, 40)).astype("u1")


@pytest.mark.parametrize("stat", STATS)
def test_each_statistic(run, stat):
    np.save("in.npy", CLASSES)
    classes = [1, 2] if stat == "fraction" else None
    expected = focal(CLASSES, stat, circle(3), nodata=6, classes=classes)
    flags = "--radius 3 --nodata 6 --memory 40K --verify" + " --classes 1,2" * bool(classes)
    if np.ma.is_masked(expected):
        flags += f" --result-nodata {expected.data[expected.mask][0]}"
    run(f"focal in.npy out.npy --stat {stat} {flags}")
    expected = np.asarray(expected)
    assert_array_equal(np.load("out.npy"), expected, strict=True)


@pytest.mark.parametrize(
    ("flags", "window"),
    [
        ("--annulus 60m,0.1km", vicinal.annulus(60, 100)),
        ("--wedge 100,-30,45", vicinal.wedge(100, -30, 45)),
        ("--gaussian 45m", vicinal.gaussian(45)),
        ("--exponential 20", vicinal.exponential(20)),
    ],
)
def test_each_window(run, flags, window):
    np.save("in.npy", CLASSES)
    run(f"focal in.npy out.npy --stat mean {flags} --cell-size 30,20 --memory 40K")
    assert_array_equal(np.load("out.npy"), focal(CLASSES, "mean", window, cell_size=(30, 20)))


def test_a_wedge_points_north_on_a_south_up_raster(run, rasterio):
    write(rasterio, "in.tif", CLASSES[::-1], transform=rasterio.Affine(30, 0, 5e5, 0, 30, 4e6))
    run("focal in.tif out.npy --stat sum --wedge 4,10,100")
    assert_array_equal(np.load("out.npy")[::-1], focal(CLASSES, "sum", vicinal.wedge(4, 10, 100)))


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("u1", 6), ("u1", None), ("i1", -128), ("i8", 6), ("f4", 6)]
)
def test_a_cells_own_value_keeps_type_and_nodata(run, rasterio, dtype, nodata):
    a = np.where(CLASSES == 6, nodata or 6, CLASSES.astype(dtype))
    write(rasterio, "in.tif", a, nodata=nodata)
    run("focal in.tif out.tif --stat min,majority --radius 2")
    with rasterio.open("out.tif") as result:
        assert_array_equal(result.nodata, np.nan if dtype == "f4" else nodata)
        expected = np.asarray(focal(a, "min", circle(2), nodata=nodata))
        assert_array_equal(result.read(1), expected, strict=True)


@pytest.mark.parametrize("dtype", ["u1", "u4", "f4"])
def test_mixed_results_share_nan(run, rasterio, dtype):
    write(rasterio, "in.tif", np.array([[1, 6, 3]], dtype), nodata=6)
    for stat, expected in (("mean", [1, np.nan, 3]), ("count", [1, np.nan, 1])):
        run(f"focal in.tif {stat}.npy --stat max,{stat} --size 3")
        assert_array_equal(np.load(f"{stat}.npy"), [[[1, np.nan, 3]], [expected]])


def test_the_color_table_stays_where_it_applies(run, rasterio, data):
    path = data / "rasters/nlcd2011.tif"
    run("focal @0 majority.tif --stat majority --size 3", path)
    run("focal @0 variety.tif --stat variety --size 3", path)
    assert rasterio.open("majority.tif").colormap(1) == rasterio.open(path).colormap(1)
    assert rasterio.open("variety.tif").colorinterp[0].name != "palette"


def test_masked_integers_get_a_spare_value(run, rasterio):
    a = CLASSES + 249
    write(rasterio, "in.tif", a)
    with rasterio.open("in.tif", "r+") as file:
        file.write_mask(a != 253)
    run("focal in.tif out.tif --stat max --size 3")
    with rasterio.open("out.tif") as result:
        assert (result.nodata, result.dtypes) == (253, ("uint8",))
        assert_array_equal(result.read(1), focal(a, "max", np.ones((3, 3)), nodata=253))


def test_every_band_with_its_own_scale(run, rasterio):
    a = CLASSES.reshape(3, 100, 40)
    place = {"transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6), "dtype": "uint8", "nodata": 6}
    with rasterio.open("in.tif", "w", "GTiff", 40, 100, 3, crs="EPSG:32612", **place) as file:
        file.write(a)
        file.scales = (1, 0.5, 2)
    run("focal in.tif out.tif --stat sum,max --radius 2")
    scaled = np.where(a == 6, np.nan, a * np.reshape([1, 0.5, 2], (3, 1, 1)))
    with rasterio.open("out.tif") as result:
        assert result.descriptions[:3] == ("b1_sum", "b1_max", "b2_sum")
        assert_array_equal(result.read()[::2], focal(scaled, "sum", circle(2)))
        assert_array_equal(result.read()[1::2], focal(scaled, "max", circle(2)))
    assert "--band" in run("focal in.tif out.csv --stat sum --radius 2", status=2).stderr


@pytest.mark.parametrize(
    ("name", "radius"),
    [
        ("bl_mrbl_ng_jul2004_rgb_720x360.tif", "500km"),
        ("south-up.tif", "5km"),
        ("reduced.nc:sst", "900km"),
    ],
)
def test_ground_radii_in_degrees(run, rasterio, data, name, radius):
    filename, _, variable = name.partition(":")
    path = data / "rasters" / filename
    flags = f"--radius {radius} --memory 1M --verify" + f" --variable {variable}" * bool(variable)
    run(f"focal @0 out.tif --stat sum {flags}", path)
    run(f"habitat @0 habitat.tif --threshold 900% {flags}", path)
    with rasterio.open(f'NETCDF:"{path}":{variable}' if variable else path) as source:
        a = source.read(masked=True) * np.float64(source.scales[0])
        latitudes = source.transform.f + source.transform.e * (np.arange(source.height) + 0.5)
        place = {"latitude": latitudes, "cell_size": source.res[::-1]}
    with rasterio.open("out.tif") as sums, rasterio.open("habitat.tif") as marks:
        expected = focal(a, "sum", circle(radius), **place, dtype=sums.dtypes[0])
        assert_array_equal(sums.read(), expected.data)
        assert_array_equal(marks.read(1), vicinal.habitat(a[0], radius, "900%", **place).data)


def test_the_row_of_a_global_raster(run, rasterio):
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(90, 0, -180, 0, -1, 0.5)}
    write(rasterio, "in.tif", np.array([[1, 2, 4, 8]], "u1"), **place)
    run("focal in.tif out.npy --stat sum --size 3x3")
    assert np.load("out.npy").tolist() == [[11, 7, 14, 13]]


def test_a_world_with_no_reference_system_is_not_taken_for_meters(run, rasterio):
    place = {"crs": None, "transform": rasterio.Affine(10, 0, -180, 0, -10, 90)}
    write(rasterio, "in.tif", CLASSES[:18, :36], **place)
    line = "focal in.tif out.npy --stat sum --radius 2000km"
    assert "--latitude 85 --cell-size 10,10" in run(line, status=2).stderr
    run(f"{line} --latitude 85 --cell-size 10,10")
    expected = focal(CLASSES[:18, :36], "sum", circle("2000km"), latitude=85, cell_size=10)
    assert_array_equal(np.load("out.npy"), expected)


def test_the_files_own_ellipsoid(run, rasterio):
    moon = {"crs": "+proj=longlat +R=1737400", "transform": rasterio.Affine(1, 0, 0, 0, -1, 0.5)}
    write(rasterio, "in.tif", np.ones((1, 21), "u1"), **moon)
    run("focal in.tif out.npy --stat count --radius 100km")
    assert np.load("out.npy")[0, 10] == 7


@pytest.mark.parametrize("radii", ["1,2,3", "1,2,3,4"])
def test_bands_of_bytes_are_not_taken_for_colors(run, rasterio, radii):
    write(rasterio, "in.tif", CLASSES - 1)
    run(f"focal in.tif out.tif --stat min --radius {radii}")
    with rasterio.open("out.tif") as file:
        assert {color.name for color in file.colorinterp} <= {"gray", "undefined"}
        assert not file.read(masked=True).mask.any()


def test_netcdf_stays_geographic_and_names_its_bands(run, rasterio, data):
    source = data / "rasters/reduced.nc"
    run("focal @0 sst.tif --variable sst --stat mean --size 1x1", source)
    run("focal sst.tif again.npy --stat count --radius 500km --dtype float32")
    run("focal @0 once.npy --variable sst --stat count --radius 500km --dtype float32", source)
    assert_array_equal(np.load("again.npy"), np.load("once.npy")[0, 0, ::-1])
    run("focal sst.tif out.nc --stat mean,max --radius 2")
    run("focal out.nc out.npy --variable max2 --stat max --radius 0")
    assert np.nanmax(np.load("out.npy")) > 25


def test_a_range_of_long_integers_is_taken_before_rounding(run):
    np.save("in.npy", np.int64([[1_700_000_000_000_000_001, 1_700_000_000_000_000_100]]))
    run("focal in.npy out.npy --stat range --size 1x3")
    assert np.load("out.npy").tolist() == [[99, 99]]
