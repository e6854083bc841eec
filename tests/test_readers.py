"""Real files are read as xarray, h5py, VTK, SimpleITK and tifffile read them."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

import vicinal

pytestmark = [pytest.mark.usefixtures("rasterio"), pytest.mark.filterwarnings("ignore")]

COPY = "--stat max --size 1"
VALUES = "--stat mean --size 1 --dtype float64 --as-values"
CELLS = np.random.default_rng(2).integers(0, 999, (4, 5, 6)).astype("i2")


@pytest.fixture
def itk():
    return pytest.importorskip("SimpleITK")


@pytest.fixture
def vtk(formats):
    if "VTI" not in formats:
        pytest.skip("this build has no Expat")
    return pytest.importorskip("vtk")


def read_vti(vtk, path):
    reader = vtk.vtkXMLImageDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def values_of(array):
    return pytest.importorskip("vtkmodules.util.numpy_support").vtk_to_numpy(array)


def test_netcdf(run, data):
    xr = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")
    paths = sorted(data.rglob("*.nc"))
    assert len(paths) > 5
    for path in paths:
        given = xr.load_dataset(path, decode_coords="all", decode_times=False)
        for name, a in given.data_vars.items():
            if a.ndim < 2 or name in ("lat", "lon"):
                continue
            run(f"focal @0 out.nc {VALUES} --variable {name} --overwrite", path)
            found = xr.load_dataset("out.nc", decode_coords="all", decode_times=False)[name]
            assert found.dims == a.dims
            assert_allclose(found, a, rtol=1e-6)
            for axis in a.coords:
                xr.testing.assert_equal(found[axis].variable, a[axis].variable)


def test_hdf5(run, data):
    h5py = pytest.importorskip("h5py")
    path = data / "grains/2phase_irregularGrid_v8.dream3d"
    arrays = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, a: arrays.update({name: a[...]} if hasattr(a, "ndim") else {}))
    arrays = {name: a for name, a in arrays.items() if a.ndim > 1 and a.dtype.kind in "iuf"}
    assert len(arrays) > 5
    for name, a in arrays.items():
        run(f"focal @0 out.npy {COPY} --channel-axis none --overwrite --variable @1", path, name)
        assert_array_equal(np.load("out.npy"), a, name)
    assert "CellData/FeatureIds" in run("coarsen @0 grains.npy --sweeps 0", path, status=2).stderr
    run("coarsen @0 grains.npy --sweeps 0 --variable FeatureIds", path)
    labels = arrays["DataStructure/SyntheticVolumeDataContainer/CellData/FeatureIds"]
    assert_array_equal(np.load("grains.npy").squeeze(), labels[..., 0])


def test_tiff(run, data):
    tifffile = pytest.importorskip("tifffile")
    cv2 = pytest.importorskip("cv2")
    paths = sorted(data.rglob("*.tif"))
    assert len(paths) > 10
    for path in paths:
        run(f"focal @0 out.npy {COPY} --nodata none --overwrite", path)
        with tifffile.TiffFile(path) as file:
            page = file.pages[0]
            # tifffile leaves LZW to another package.
            is_lzw = page.compression == tifffile.COMPRESSION.LZW
            a = cv2.imread(path, cv2.IMREAD_UNCHANGED) if is_lzw else file.asarray()
            a = np.moveaxis(a[..., ::-1] if is_lzw else a, -1, -3) if page.axes == "YXS" else a
        assert_array_equal(np.load("out.npy"), a, path.name, strict=True)


def test_metaimage(run, data, itk):
    paths = sorted(data.rglob("*.mha"))
    assert paths
    for path in paths:
        run(f"focal @0 out.mha {COPY} --overwrite", path)
        given, found = itk.ReadImage(path), itk.ReadImage("out.mha")
        assert_array_equal(itk.GetArrayFromImage(found), itk.GetArrayFromImage(given), strict=True)
        assert (found.GetSpacing(), found.GetOrigin()) == (given.GetSpacing(), given.GetOrigin())


@pytest.mark.parametrize("shape", [(8, 5, 3), (2, 2, 5, 6)])
def test_the_channels_of_a_metaimage(run, itk, shape):
    a = CELLS.reshape(shape)
    given = itk.GetImageFromArray(a, isVector=True)
    given.SetOrigin([7.5] * given.GetDimension())
    itk.WriteImage(given, "in.mha")
    run("focal in.mha out.mha --stat max --size 3x3")
    found = itk.ReadImage("out.mha")
    expected = vicinal.focal(a, "max", vicinal.rectangle(3, 3), channel_axis=-1)
    assert_array_equal(itk.GetArrayFromImage(found), expected)
    assert (found.GetSize(), found.GetOrigin()) == (given.GetSize(), given.GetOrigin())


def test_a_metaimage_states_its_channels_and_its_place(run, itk):
    given = itk.GetImageFromArray(CELLS[..., :3].copy())
    itk.WriteImage(given, "in.mha")
    given.SetOrigin((100, 0, 0))
    itk.WriteImage(given, "far.mha")
    run(f"focal in.mha out.npy {COPY}")
    assert_array_equal(np.load("out.npy"), CELLS[..., :3])
    Path("rule.c").write_text("return b(0, 0);")
    line = "apply in.mha no.mha --rule rule.c --radius 0 --layer b=far.mha"
    assert "elsewhere" in run(line, status=2).stderr
    assert "no axis to spare" in run("gradient in.mha no.mha", status=2).stderr


def test_vtk(run, data, vtk):
    path = data / "grains/SPPARKS_dump.vti"
    run(f"focal @0 out.npy {COPY}", path)
    expected = values_of(read_vti(vtk, path).GetCellData().GetArray("Spin"))
    assert_array_equal(np.load("out.npy"), expected.reshape(16, 16, 16))


@pytest.mark.parametrize("kind", ["Point", "Cell"])
@pytest.mark.parametrize(
    "settings",
    [
        "",
        "EncodeAppendedDataOff",
        "EncodeAppendedDataOff SetCompressorTypeToNone SetHeaderTypeToUInt64",
        "SetDataModeToBinary SetByteOrderToBigEndian",
        "SetDataModeToBinary SetCompressorTypeToNone",
        "SetDataModeToAscii",
    ],
)
def test_every_way_that_vtk_writes(run, vtk, kind, settings):
    support = pytest.importorskip("vtkmodules.util.numpy_support")
    given, more = vtk.vtkImageData(), kind == "Cell"
    given.SetExtent(10, 15 + more, -2, 2 + more, 0, 3 + more)
    given.SetOrigin(1, 2, 3)
    given.SetSpacing(0.5, 0.25, 2)
    given.SetDirectionMatrix(0, -1, 0, 1, 0, 0, 0, 0, 1)
    fields = getattr(given, f"Get{kind}Data")()
    for name, a in (("flow", np.ones((120, 3))), ("grain size", CELLS.ravel())):
        array = support.numpy_to_vtk(a, deep=True)
        array.SetName(name)
        fields.AddArray(array)
    fields.SetActiveScalars("grain size")
    writer = vtk.vtkXMLImageDataWriter()
    for setting in settings.split():
        getattr(writer, setting)()
    writer.SetInputData(given)
    writer.SetFileName("in.vti")
    writer.Write()
    run("focal in.vti out.vti --stat max --size 3x3")
    found = read_vti(vtk, "out.vti")
    for fact in ("GetExtent", "GetOrigin", "GetSpacing"):
        assert getattr(found, fact)() == getattr(given, fact)()
    assert found.GetDirectionMatrix().GetData() == given.GetDirectionMatrix().GetData()
    fields = getattr(found, f"Get{kind}Data")()
    expected = vicinal.focal(CELLS, "max", vicinal.rectangle(3, 3))
    assert_array_equal(values_of(fields.GetScalars()), expected.ravel())
    assert_array_equal(values_of(fields.GetArray("flow")), np.ones((120, 3)))


def test_matlab(run, data):
    path = data / "rf/PWI_disk.mat"
    run("envelope @0 out.npy --axis 0", path)
    assert_array_equal(
        np.load("out.npy"), vicinal.envelope(scipy.io.loadmat(path)["RF"] * 1.0, axis=0)
    )
