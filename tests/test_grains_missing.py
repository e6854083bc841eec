"""Missing cells and the label 0 among grains, in every kind of array and file."""

import json
import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from vicinal import coarsen, color_grains, grain_stats, grow, nucleate

LAST = 2**32 - 1
Y, X = np.mgrid[-40:40, -45:45]
HOLES = (np.hypot(Y, X) > 37) | (np.hypot(Y - 9, X) < 5)
NUCLEI = nucleate(HOLES.shape, 30, seed=2)
GRAINS = grow(NUCLEI)


def assert_same(found, expected):
    assert_array_equal(np.ma.getmaskarray(found), np.ma.getmaskarray(expected))
    assert_array_equal(np.ma.filled(found, 0), np.ma.filled(expected, 0))


def with_holes(a, value, dtype):
    return np.where(HOLES, np.array(value, dtype), a.astype(dtype))


@pytest.mark.parametrize(
    ("value", "dtype", "marker"),
    [(255, "u1", 255), (-1, "i2", LAST), (LAST, "u4", LAST), (np.nan, "f4", LAST), (99, ">f8", 99)],
)
def test_every_way_of_being_missing_gives_one_result(device, value, dtype, marker):
    common = {"seed": 1, "device": device}
    nodata = None if np.isnan(value) else value
    for call, a, count in ((grow, NUCLEI, 7), (coarsen, GRAINS, 20)):
        expected = call(np.ma.array(a, mask=HOLES), count, **common)
        found = call(with_holes(a, value, dtype), count, nodata=nodata, verify=True, **common)
        assert_array_equal(found.mask, HOLES)
        assert_same(found, expected)
        assert found.fill_value == marker
        assert (found.data[HOLES] == marker).all()


def test_grains_fill_all_that_they_can_reach_and_no_more(device):
    walls = np.random.default_rng(1).random((150, 170)) < 0.42
    a = np.ma.array(nucleate(walls.shape, 9), mask=walls)
    found = grow(a, neighborhood="von_neumann", device=device)
    assert_array_equal(found.filled(0) > 0, ndimage.binary_propagation(a.filled(0), mask=~walls))


@pytest.mark.parametrize("boundary", ["open", "periodic", "frozen"])
@pytest.mark.parametrize("shape", [(70, 90), (5, 33, 40)])
def test_births_fill_the_cells_that_are_walled_off_and_the_run_ends(device, shape, boundary):
    walls = np.random.default_rng(1).random(shape) < 0.85
    a = np.where(walls, 7, 0)
    options = {"nucleation_rate": 0.05, "boundary": boundary, "nodata": 7, "seed": 1}
    steps = {device: [], "reference": []}
    for path, seen in steps.items():
        found = grow(
            a,
            callback=lambda _, step, seen=seen: seen.append(step),
            every=999,
            device=path,
            **options,
        )
    assert steps[device] == steps["reference"]
    assert_same(grow(a, device=device, **options), found)
    assert_array_equal(found.mask, walls)
    assert found[(slice(1, -1),) * a.ndim].all()
    assert_array_equal(np.unique(found.compressed())[-9:], found.max() - np.arange(9)[::-1])
    assert (found == 7).any()


@pytest.mark.parametrize("shape", [(61, 90), (9, 20, 70)])
def test_inert_cells_act_as_cells_that_do_not_exist(device, shape):
    """Random numbers go by the row and column, so a grid may gain columns on the right."""
    a = grow(nucleate(shape, 200))
    widths = [(0, 0)] * (a.ndim - 1) + [(0, 37)]
    options = {"kT": 1, "seed": 3, "device": device}
    expected = np.pad(coarsen(a, 15, **options), widths)
    assert_array_equal(coarsen(np.pad(a, widths), 15, zero="inert", **options), expected)
    assert_same(
        coarsen(np.pad(a, widths), 15, nodata=0, **options), np.ma.masked_equal(expected, 0)
    )


def test_a_specimen_keeps_its_outline_and_its_pores(tuned):
    a = GRAINS * ~HOLES
    with pytest.raises(ValueError, match=r'zero="grain".*zero="inert"'):
        coarsen(a, 1, device=tuned)
    found = coarsen(a, 5000, zero="inert", seed=1, device=tuned)
    assert type(found) is np.ndarray
    assert_array_equal(found == 0, HOLES)
    assert len(np.unique(found)) < len(np.unique(a))
    as_grain = coarsen(a, 50, zero="grain", seed=1, device=tuned)
    assert_array_equal(as_grain + 1, coarsen(a + 1, 50, seed=1, device=tuned))


def test_zeros_and_missing_cells_stay_apart(device):
    pores = ~HOLES & (X % 9 == 0)
    a = np.ma.array(GRAINS * ~pores, mask=HOLES)
    found = coarsen(a, 30, zero="inert", device=device)
    assert_array_equal(found.mask, HOLES)
    assert_array_equal(found.filled(1) == 0, pores)
    assert_array_equal(coarsen(a, 30, zero="grain", device=device).mask, HOLES)


def test_what_is_empty_in_growth(device):
    assert_array_equal(grow(NUCLEI, nodata=0, device=device), GRAINS)
    for a in (np.ma.masked_equal(NUCLEI, 0), np.where(NUCLEI, NUCLEI, np.nan)):
        with pytest.raises(ValueError, match="missing_as=0"):
            grow(a, device=device)
        assert_same(grow(a, missing_as=0, device=device), GRAINS)
    a = np.ma.array(NUCLEI, mask=HOLES)
    assert_same(grow(a, missing_as=50, device=device), grow(a.filled(50)))
    full = grow(a, seed=1, device=device)
    assert_same(grow(full, first_step=99, seed=1, device=device), full)


def test_the_last_label_is_refused_only_beside_missing_cells(device):
    a = np.array([LAST, 0, 0, 0.0])
    assert grow(a, device=device).tolist() == [LAST] * 4
    a[3] = np.nan
    with pytest.raises(ValueError, match=f"{LAST} is needed for the missing cells"):
        grow(a, device=device)
    with pytest.raises(ValueError, match="no room"):
        grow([LAST - 1, np.nan, 0], nucleation_rate=1, device=device)


def test_a_callback_and_a_state_in_place_keep_missing_cells(device):
    a = np.ma.array(NUCLEI, mask=HOLES, copy=True)
    expected, seen = grow(a), []
    assert_same(grow(a, callback=seen.append, device=device), expected)
    assert_same(seen[2], grow(a, 3))
    assert grow(a, out=a, device=device) is a
    assert_same(a, expected)
    assert_same(coarsen(a, 4, seed=1, callback=seen.append, device=device), coarsen(a, 4, seed=1))
    assert_array_equal(seen[-1].mask, HOLES)


@pytest.mark.parametrize("boundary", ["open", "periodic"])
def test_statistics_and_colors(device, boundary):
    common = {"boundary": boundary, "device": device}
    a = with_holes(GRAINS, 200, "u4")
    expected = grain_stats(GRAINS * ~HOLES, **common)
    for found in (
        grain_stats(a, nodata=200, **common),
        grain_stats(np.ma.array(a, mask=HOLES), **common),
    ):
        np.testing.assert_equal(found, expected)
    assert (a[HOLES] == 200).all()
    shifted = grain_stats(np.ma.array(GRAINS - 1, mask=HOLES), zero="grain", verify=True, **common)
    np.testing.assert_equal(shifted, {**expected, "label": expected["label"] - 1})
    pixels = color_grains(GRAINS * ~HOLES, boundaries=True)
    pixels[HOLES, 3] = 0
    assert_array_equal(color_grains(a, nodata=200, boundaries=True, device=device), pixels)
    assert_array_equal(
        color_grains(with_holes(a, np.nan, "f4"), boundaries=True, device=device), pixels
    )
    pixels = color_grains([[0, 0, 1]], zero="grain", boundaries=True, device=device)[0, :, :3]
    assert (pixels.min(1) >= 40).tolist() == [True, False, True]
    assert pixels.max() < 255


@pytest.mark.parametrize("chunks", [None, 30])
@pytest.mark.parametrize(("value", "dtype"), [(255, "u1"), (np.nan, "f4")])
def test_data_arrays_state_their_missing_cells(chunks, value, dtype):
    xr = pytest.importorskip("xarray")
    pytest.importorskip("dask")
    a = xr.DataArray(with_holes(NUCLEI, value, dtype), dims=("y", "x"), attrs={"_FillValue": value})
    found = coarsen(grow(a.chunk(chunks) if chunks else a), 5, seed=1)
    expected = coarsen(grow(np.ma.array(NUCLEI, mask=HOLES)), 5, seed=1)
    assert_same(np.ma.masked_equal(found.values, found.attrs["_FillValue"]), expected)
    assert grain_stats(found)["size"].sum() == (~HOLES).sum()
    assert_array_equal(color_grains(found).values[..., 3] == 0, HOLES)


def test_a_stated_nodata_of_zero_is_empty_beside_another():
    xr = pytest.importorskip("xarray")
    expected = grow(np.ma.array(NUCLEI, mask=HOLES)).filled(255)
    for stated, given in ((0, 255), (255, 0)):
        a = xr.DataArray(with_holes(NUCLEI, 255, "u1"), attrs={"_FillValue": stated})
        assert_array_equal(grow(a, nodata=given), expected)


def test_a_masked_dask_array():
    da = pytest.importorskip("dask.array")
    a = np.ma.array(GRAINS, mask=HOLES)
    assert_same(coarsen(da.from_array(a, 30), 5, seed=1).compute(), coarsen(a, 5, seed=1))
    with pytest.raises(ValueError, match="seed"):
        coarsen(da.from_array(a, 30), 5, first_step=5)


@pytest.mark.parametrize("place", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_tensors_carry_their_nodata(place):
    torch = pytest.importorskip("torch")
    state = grow(torch.asarray(with_holes(NUCLEI, -1, "i4"), device=place), nodata=-1)
    assert coarsen(state, 5, seed=1, zero="inert", out=state).nodata == LAST
    expected = coarsen(grow(np.ma.array(NUCLEI, mask=HOLES)), 5, seed=1)
    assert_array_equal(state.cpu().numpy(), expected.filled())
    assert grain_stats(state)["size"].sum() == (~HOLES).sum()


@pytest.mark.gpu
def test_cupy_arrays_carry_their_nodata():
    cupy = pytest.importorskip("cupy")
    seen = []
    state = grow(cupy.asarray(with_holes(NUCLEI, 255, "u1")), nodata=255, callback=seen.append)
    expected = coarsen(grow(np.ma.array(NUCLEI, mask=HOLES)), 5, seed=1)
    assert (state.nodata, seen[0].nodata) == (255, 255)
    assert_array_equal(coarsen(state, 5, seed=1, zero="grain").get(), expected.filled(255))
    assert_array_equal(color_grains(state).get()[..., 3] == 0, HOLES)
    with pytest.raises(ValueError, match="zero="):
        coarsen(cupy.asarray(NUCLEI), 1)


@pytest.mark.parametrize(
    "out",
    [
        "a.tif",
        "a.vti",
        "a.csv",
        "a.npy --dtype float32",
        "a.mha --dtype float64",
        "a.vti --dtype float32",
        "a.vti --result-nodata 77",
    ],
)
def test_missing_and_empty_cells_come_back_from_a_file(run, rasterio, device, out):
    np.save("in.npy", with_holes(NUCLEI, -1, "i2"))
    run(f"grow {out} --from in.npy --nodata -1 --steps 3 --device {device}")
    done = run(f"grow b.npy --from {out.split()[0]} --dtype float64 --stats b.csv --json")
    expected = grow(np.ma.array(NUCLEI, mask=HOLES))
    assert_same(np.ma.masked_invalid(np.load("b.npy")), expected)
    assert json.loads(done.stdout)["filled"] == 1
    assert_array_equal(
        np.loadtxt("b.csv", delimiter=",", skiprows=1)[:, 1], grain_stats(expected)["size"]
    )


@pytest.mark.parametrize("name", ["a.npy", "a.mha", "a.raw", "a.ppm", "a.bmp", "a.jpg", "a.gif"])
def test_a_format_that_cannot_state_them_is_refused_before_the_run(run, name):
    np.save("in.npy", with_holes(GRAINS, np.nan, "f4"))
    message = run(f"coarsen in.npy {name} --sweeps {10**12}", status=2, timeout=60).stderr
    assert "--result-nodata" in message
    assert "--dtype" in message
    assert os.listdir() == ["in.npy"]


def test_pictures_show_them_transparent_and_give_them_back(run, pillow, formats):
    np.save("in.npy", with_holes(GRAINS, np.nan, "f4"))
    animation = " --animate a.gif" * ("GIF" in formats)
    run(f"coarsen in.npy a.png --sweeps 3 --seed 1{animation}")
    expected = coarsen(np.load("in.npy"), 3, seed=1)
    assert_array_equal(pillow.open("a.png"), color_grains(expected))
    if animation:
        assert_array_equal(np.array(pillow.open("a.gif").convert("L")) == 0, HOLES)
    run("coarsen a.png b.npy --sweeps 0 --dtype float32")
    found = np.ma.masked_invalid(np.load("b.npy"))
    assert_array_equal(found.mask, HOLES)
    assert sorted(grain_stats(found)["size"]) == sorted(grain_stats(expected)["size"])


@pytest.mark.parametrize(("stated", "flag"), [(255, ""), (0, "--nodata 255"), (255, "--nodata 0")])
def test_a_raster_keeps_its_nodata(run, rasterio, stated, flag):
    place = rasterio.Affine(30, 0, 0, 0, -30, 0)
    with rasterio.open("in.tif", "w", "GTiff", 90, 80, 1, None, place, "uint8", stated) as file:
        file.write(with_holes(NUCLEI, 255, "u1"), 1)
    run(f"grow a.tif --from in.tif {flag}")
    run("coarsen a.tif b.tif --sweeps 9 --seed 1")
    with rasterio.open("b.tif") as file:
        assert file.nodata == 255
        assert_same(
            file.read(1, masked=True), coarsen(grow(np.ma.array(NUCLEI, mask=HOLES)), 9, seed=1)
        )
    assert "--missing-as 0" in run("grow c.npy --from b.tif", status=2).stderr
    run("grow c.npy --from b.tif --missing-as 0")
    assert np.load("c.npy").all()


def test_vtk_keeps_the_nodata_of_a_vti(run):
    image_io = pytest.importorskip("vtkmodules.vtkIOXML")
    damask = pytest.importorskip("damask")
    np.save("in.npy", with_holes(GRAINS, np.nan, "f4"))
    assert "material -2" in run("coarsen in.npy a.vti --sweeps 0").stderr
    materials = np.where(HOLES, -2, GRAINS.astype(int) - 1)
    assert_array_equal(damask.GeomGrid.load("a.vti").material.squeeze().T, materials)
    reader = image_io.vtkXMLImageDataReader()
    reader.SetFileName("a.vti")
    writer = image_io.vtkXMLImageDataWriter()
    writer.SetInputConnection(reader.GetOutputPort())
    for mode in ("Ascii", "Binary"):
        getattr(writer, f"SetDataModeTo{mode}")()
        writer.SetFileName(f"{mode}.vti")
        writer.Write()
        run(f"coarsen {mode}.vti {mode}.npy --sweeps 0 --dtype float32")
        assert_array_equal(np.load(f"{mode}.npy"), np.load("in.npy"))
