import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

import vicinal

LEVELS = ["scalar", "neon"] if platform.machine() == "aarch64" else ["scalar", "avx2", "avx512"]
SMALL_CARD = "shared=48K,memory=16M,cores=384,fp64=32"
GPU_PATHS = [pytest.param(name, marks=pytest.mark.gpu) for name in ("cuda", "small card")]


def pytest_collection_modifyitems(items):
    if vicinal.info().gpus:
        return
    if os.environ.get("VICINAL_REQUIRE_GPU"):
        raise pytest.UsageError("there is no usable GPU")
    for item in items:
        if "gpu" in item.keywords:
            item.add_marker(pytest.mark.skip(reason="no GPU on this machine"))


@pytest.fixture(scope="session", autouse=True)
def _own_rule_cache(tmp_path_factory):
    """Keeps compiled rules out of the user's cache."""
    os.environ.setdefault("VICINAL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(params=["reference", *LEVELS, *GPU_PATHS])
def device(request, monkeypatch):
    """Each path in turn, as the value for `device=`."""
    return _select(request.param, monkeypatch)


@pytest.fixture(params=[*LEVELS, *GPU_PATHS])
def tuned(request, monkeypatch):
    """The same without the reference, for large inputs."""
    return _select(request.param, monkeypatch)


def _select(path, monkeypatch):
    if path in LEVELS:
        monkeypatch.setenv("VICINAL_ISA", path)
        if vicinal.info().isa != path:
            pytest.skip(f"this CPU has no {path}")
        return "cpu"
    if path == "small card":
        monkeypatch.setenv("VICINAL_GPU_CAP", SMALL_CARD)
        return "cuda"
    return path


@pytest.fixture
def whole_memory(monkeypatch):
    """Lifts the small card's limit on memory, for work that must fit the GPU whole."""
    if os.environ.get("VICINAL_GPU_CAP") == SMALL_CARD:
        monkeypatch.setenv("VICINAL_GPU_CAP", SMALL_CARD.replace("memory=16M,", ""))


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("VICINAL_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("VICINAL_TEST_DATA does not name the folder of real files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def command():
    path = shutil.which("vicinal")
    assert path, "the vicinal command is not on the PATH; run the tests with `make test`"
    return path


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run_command(line, *paths, status=0, **options):
        arguments = [str(paths[int(w[1:])]) if w[0] == "@" else w for w in line.split()]
        done = subprocess.run([command, *arguments], capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        if status:
            assert len(done.stderr.splitlines()) == 1, done.stderr
        assert not list(tmp_path.glob(".vicinal*"))
        return done

    return run_command


@pytest.fixture
def peak_megabytes(command, run):
    """Runs the command, and gives the memory that it took beyond its libraries'."""
    if not Path("/usr/bin/time").exists():
        pytest.skip("GNU time is not installed")

    def peak(line):
        arguments = ["/usr/bin/time", "-f", "%M", command, *line.split()]
        done = subprocess.run(arguments, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return int(done.stderr.split()[-1]) / 1024

    return lambda line: peak(line) - peak("--version")


@pytest.fixture(scope="session")
def formats(command):
    return subprocess.run([command, "info"], capture_output=True, text=True, check=True).stdout


@pytest.fixture
def rasterio(formats):
    if "GDAL" not in formats:
        pytest.skip("this build has no GDAL")
    return pytest.importorskip("rasterio")


@pytest.fixture
def tifffile(rasterio):
    return pytest.importorskip("tifffile")


@pytest.fixture
def geod():
    return pytest.importorskip("pyproj").Geod(ellps="WGS84")


@pytest.fixture
def pillow(formats):
    if "PNG" not in formats:
        pytest.skip("this build has no libpng")
    return pytest.importorskip("PIL.Image")
