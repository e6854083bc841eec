"""Objects in files and in Dask arrays give what one call in memory gives."""

import json

import numpy as np
import pytest
from scipy import ndimage

import vicinal

WINDOW = vicinal.circle(3)
GLOBE = {"cell_size": 2, "latitude": 89}
# The options of each, for a plane of 90 × 180 or a volume.
CALLS = [
    ("label", {}),
    ("label", {"connectivity": 4, "background": None, "nodata": 2, "boundary": "periodic"}),
    ("label", {"classes": "1-2", "min_size": 30, "wrap_x": True}),
    ("label", {"min_size": "900000km2", **GLOBE}),
    ("fill_holes", {"max_size": 40}),
    ("fill_holes", {"classes": "1-3", "wrap_x": True}),
    ("sieve", {"min_size": 25}),
    ("sieve", {"min_size": 60, "connectivity": 8, "boundary": "periodic"}),
    ("distance", {"classes": 9}),
    ("distance", {"classes": 9, "cell_size": (1, 0.7), "max_distance": 12}),
    ("distance", {"classes": 9, **GLOBE}),
    ("distance", {"classes": 9, "max_distance": "900km", **GLOBE}),
]
IN_VOLUMES = [call for call in CALLS if not {"cell_size", "connectivity"} & call[1].keys()]


def cover(shape):
    rng = np.random.default_rng(1)
    noise = ndimage.gaussian_filter(rng.random(shape), 1.2, mode="wrap")
    cells = np.digitize(noise, np.quantile(noise, [0.25, 0.5, 0.75])).astype(np.uint8)
    cells.flat[rng.choice(cells.size, 6)] = 9
    return cells


def read_table(path):
    rows = np.genfromtxt(path, delimiter=",", names=True, ndmin=1)
    return {name: rows[name] for name in rows.dtype.names}


def assert_same_table(found, expected):
    """`found` may have a column for each axis of those that are by axes."""
    assert np.array_equal(
        np.column_stack([*found.values()]), np.column_stack([*expected.values()]), equal_nan=True
    )


def case_id(value):
    return value if isinstance(value, str) else "-".join(map(str, value))


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [*((*c, (90, 180)) for c in CALLS), *((*c, (13, 20, 30)) for c in IN_VOLUMES)],
    ids=case_id,
)
def test_slabs_of_a_file_and_dask_s_chunks(tmp_path, name, options, shape):
    function, cells = getattr(vicinal, name), cover(shape)
    expected = function(cells, **options)
    np.save(tmp_path / "in.npy", cells)
    for memory in ("40K", "1K"):
        files = {"out": tmp_path / "out.npy", "memory": memory, "overwrite": True}
        function(tmp_path / "in.npy", **options, **files, verify=memory == "40K")
        assert np.array_equal(np.load(tmp_path / "out.npy"), expected)
    lazy = pytest.importorskip("dask.array").from_array(cells, (5, 17, 50)[-len(shape) :])
    found = function(lazy, **options)
    assert found.chunks == lazy.chunks
    assert np.array_equal(found.compute(), expected)


@pytest.mark.parametrize("options", [{}, {"boundary": "periodic"}, GLOBE], ids=case_id)
def test_tables_from_slabs(tmp_path, options):
    labels = vicinal.label(cover((90, 180)), **options)
    values = np.random.default_rng(2).normal(size=labels.shape)
    expected = vicinal.measure(labels, values, **options)
    paths = [tmp_path / name for name in ("labels.npy", "values.npy", "out.csv")]
    np.save(paths[0], labels), np.save(paths[1], values)
    vicinal.measure(*paths[:2], out=paths[2], memory="100K", verify=True, **options)
    assert_same_table(read_table(paths[2]), expected)
    lazy = pytest.importorskip("dask.array").from_array(labels, (17, 50))
    assert_same_table(vicinal.measure(lazy, values, **options), expected)


def test_the_nearest_values_and_openings_in_pieces(tmp_path):
    cells = cover((60, 70)) * (np.random.default_rng(3).random((60, 70)) < 0.01)
    np.save(tmp_path / "in.npy", cells)
    vicinal.distance(tmp_path / "in.npy", nearest=True, out=tmp_path / "out.npy", memory="20K")
    expected = vicinal.distance(cells, nearest=True)
    assert np.array_equal(np.load(tmp_path / "out.npy"), expected)
    dask = pytest.importorskip("dask.array")
    assert np.array_equal(
        dask.compute(*vicinal.distance(dask.from_array(cells, 16), nearest=True)), expected
    )
    masked = np.ma.masked_equal(cover((60, 70)), 2)
    for function, argument in [(vicinal.opening, WINDOW), (vicinal.sieve, 9)]:
        for wrap_x in (False, True):
            found = function(dask.from_array(masked, 16, asarray=False), argument, wrap_x=wrap_x)
            assert np.array_equal(
                found.compute().filled(99), function(masked, argument, wrap_x=wrap_x).filled(99)
            )


def test_dask_never_holds_all_chunks():
    dask = pytest.importorskip("dask.array")
    from dask.callbacks import Callback

    held = []
    lazy = dask.random.default_rng(4).integers(0, 2, (40 * 50, 200), "uint8", chunks=(50, 100))

    def watch(key, result, graph, state, _):
        held.append(sum(getattr(value, "size", 0) for value in state["cache"].values()))

    with Callback(posttask=watch):
        labels = vicinal.label(lazy)
        assert not held
        table = vicinal.measure(labels)
    assert max(held) < lazy.size / 2
    assert_same_table(table, vicinal.measure(vicinal.label(lazy.compute())))


def test_a_batch_of_chunks_is_numbered_plane_by_plane():
    cells = cover((3, 30, 40))
    lazy = pytest.importorskip("dask.array").from_array(cells, (2, 11, 40))
    labels = vicinal.label(lazy, volume=False)
    assert np.array_equal(labels.compute(), vicinal.label(cells, volume=False))
    assert_same_table(
        vicinal.measure(labels, volume=False), vicinal.measure(labels.compute(), volume=False)
    )


def test_pages_are_a_volume_or_a_batch_as_the_user_says(run, tmp_path, rasterio):
    tifffile = pytest.importorskip("tifffile")
    cells = cover((5, 20, 30))
    tifffile.imwrite("in.tif", cells, photometric="minisblack")
    assert "--volume" in run("label in.tif out.npy", status=2).stderr
    for flag, volume in [("--volume", True), ("--batch", False)]:
        run(f"label in.tif out.npy {flag} --table out.csv --overwrite")
        expected = vicinal.label(cells, volume=volume)
        assert np.array_equal(np.load("out.npy"), expected)
        assert_same_table(read_table("out.csv"), vicinal.measure(expected, volume=volume))


def test_a_metaimage_s_spacing_is_the_cell_size(run):
    sitk = pytest.importorskip("SimpleITK")
    cells = (cover((6, 20, 30)) == 9).astype(np.uint8)
    image = sitk.GetImageFromArray(cells)
    image.SetSpacing((0.5, 0.6, 2))
    sitk.WriteImage(image, "in.mha")
    run("distance in.mha out.mha")
    found = sitk.GetArrayFromImage(sitk.ReadImage("out.mha"))
    assert np.allclose(found, ndimage.distance_transform_edt(cells == 0, (2, 0.6, 0.5)))


def test_the_command_and_xarray_measure_a_real_map_alike(run, data, rasterio):
    rioxarray = pytest.importorskip("rioxarray")
    path = data / "rasters/nlcd_2016_frederick_md.tif"
    done = run(
        "label @0 patches.tif --classes 41-43 --min-size 5ha --table patches.csv --json", path
    )
    with rioxarray.open_rasterio(path) as cells:
        labels = vicinal.label(cells, classes="41-43", min_size="5ha")
        depth = vicinal.distance(cells, classes="41-43", invert=True)
    table = vicinal.measure(labels)
    assert json.loads(done.stdout)["objects"] == len(table["label"]) > 50
    assert table["area"].min() >= 5e4
    assert_same_table(read_table("patches.csv"), table)
    run("distance @0 depth.tif --classes 41-43 --invert", path)
    run("measure patches.tif deep.csv --values depth.tif")
    assert_same_table(read_table("deep.csv"), vicinal.measure(labels, depth))
    with rasterio.open("patches.tif") as file, rasterio.open(path) as source:
        assert (file.crs, file.transform) == (source.crs, source.transform)
        row, col = np.rint(table["centroid"][0]).astype(int)
        assert file.index(table["x"][0], table["y"][0]) == (row, col)


def test_a_map_that_keeps_only_areas_gives_those(run, rasterio):
    place = {"crs": "EPSG:3035", "transform": rasterio.Affine(1e3, 0, 9e6, 0, -1e3, 3e6)}
    with rasterio.open("in.tif", "w", "GTiff", 20, 10, 1, dtype="uint8", **place) as file:
        file.write(np.ones((1, 10, 20), np.uint8))
    assert "keeps areas" in run("measure in.tif out.csv").stderr
    table = read_table("out.csv")
    assert (table["area"].tolist(), np.isnan(table["perimeter"]).all()) == ([2e8], True)
    assert "--distance map" in run("distance in.tif out.tif", status=2).stderr


def test_the_table_of_a_simulation_lists_each_piece_as_a_grain(run):
    np.save("state.npy", np.random.default_rng(5).integers(1, 5, (60, 60)))
    run("coarsen state.npy out.npy --sweeps 5 --seed 1 --boundary periodic --stats out.csv")
    state, table = np.load("out.npy"), read_table("out.csv")
    pieces = vicinal.label(state, boundary="periodic")
    sizes = np.bincount(pieces.ravel())[1:]
    labels = ndimage.maximum(state, pieces, range(1, len(sizes) + 1))
    assert len(sizes) > 10
    assert sorted(zip(table["label"], table["size"], strict=True)) == sorted(
        zip(labels, sizes, strict=True)
    )


def test_a_picture_of_filled_holes_is_black_and_white(run):
    image = pytest.importorskip("PIL.Image")
    ring = np.pad(np.pad([[0]], 1, constant_values=255), 2).astype(np.uint8)
    image.fromarray(ring).save("ring.png")
    run("fill_holes ring.png filled.png")
    filled = np.asarray(image.open("filled.png").convert("L"))
    assert np.array_equal(filled, np.pad(np.full((3, 3), 255), 2))
