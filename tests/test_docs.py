"""The examples in the docs and in --help run, and the docs' links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=page.name)
        for page in PAGES
        for code in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    ]


def joined(language):
    return "".join(block.values[0] for block in blocks(language))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


@pytest.fixture
def build(command):
    return Path(command).resolve().parent.parent


@pytest.fixture
def run_example(run):
    """Runs a `vicinal` line on made-up files, and checks that it writes its output."""
    doc_inputs = pytest.importorskip("doc_inputs")

    def run_line(line):
        words = shlex.split(line, comments=True)[1:]
        words = [word for word in words if word != "--view"]  # it waits for a key
        words += ["--cases", "3"] * (words[0] == "selftest")
        operands = re.sub(r" ?--.*", "", " ".join(words[1:])).split()
        for word in words:
            if word not in operands[-1:]:
                doc_inputs.provide(word.split("=")[-1])
        try:
            done = run(" ".join(words))
        except AssertionError as error:
            if "this build" in str(error):
                pytest.skip(str(error).splitlines()[0])
            raise
        assert Path(operands[-1]).stat().st_size if operands else done.stdout
        assert "warning" not in done.stderr
        return done.stdout

    return run_line


@pytest.mark.parametrize("code", blocks("python"))
def test_python(code):
    names = {}
    exec(code, names)
    assert "vicinal" in names


@pytest.mark.parametrize(
    "code", [block for block in blocks("sh") if re.search("(?m)^vicinal ", block.values[0])]
)
def test_commands(run_example, code):
    for line in re.findall("(?m)^vicinal .*", code.replace("\\\n", "")):
        run_example(line)


@pytest.mark.parametrize("code", blocks("console"))
def test_shown_output(run_example, code):
    line, output = code.removeprefix("$ ").split("\n", 1)
    assert run_example(line) == output


def run_study(run_example, title):
    """Runs the commands under that title, and gives the table that the last one writes."""
    text = (ROOT / "docs/objects.md").read_text().split(f"## Study: {title}")[1]
    for line in re.search(r"```sh\n(.*?)```", text, re.DOTALL)[1].splitlines():
        run_example(line)
    return np.genfromtxt(line.split()[3], delimiter=",", names=True)


def test_the_study_of_patches_gives_their_cores(run_example):
    from doc_inputs import COVER
    from scipy import ndimage

    table = run_study(run_example, "forest patches")
    forest = np.isin(COVER, [41, 42, 43])
    labels = ndimage.label(forest, np.ones((3, 3)))[0]
    disc = 30 * np.hypot(*np.mgrid[-3:4, -3:4]) <= 100
    core = ndimage.binary_erosion(forest, disc, border_value=1)
    areas = 900 * np.bincount(labels[forest])
    cores = 900 * np.bincount(labels[forest], core[forest])
    assert np.ravel(table["area"]).tolist() == areas[areas >= 5e4].tolist()
    assert table["mean"] * table["area"] == pytest.approx(cores[areas >= 5e4])


def test_the_study_of_coins_finds_them_all(run_example):
    table = run_study(run_example, "from a photograph")
    assert len(table) == 24
    assert (table["minor"] > 0.85 * table["major"]).all()


def test_examples_in_help(run, run_example, tmp_path_factory, monkeypatch):
    for line in run("--help").stdout.split("Examples:\n")[1].split("\n\n")[0].splitlines():
        if not re.search("[|>]|cuda", line):
            monkeypatch.chdir(tmp_path_factory.mktemp("example"))
            run_example(line.replace("--sweeps 1000", "--sweeps 10"))


def test_c(build, tmp_path):
    """A function that doc_blocks.c does not call is unused, and so fails to compile."""
    source = f'#include <vicinal/vicinal.h>\n{joined("c")}#include "doc_blocks.c"\n'
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include", f"-I{ROOT}/tests/c"]
    library = [f"-L{build}", f"-Wl,-rpath,{build}", "-lvicinal"]
    words = ["cc", *flags, "-x", "c", "-", "-o", tmp_path / "blocks", *library]
    subprocess.run(words, input=source, text=True, check=True)
    assert subprocess.run(tmp_path / "blocks").returncode == 0


def test_c_sharp(build, tmp_path):
    if not (shutil.which("mcs") and shutil.which("mono")):
        pytest.skip("the C# example needs Mono (mono-mcs)")

    def run_program(source):
        (tmp_path / "Habitat.cs").write_text(source)
        subprocess.run(["mcs", "-unsafe", "-warnaserror", "Habitat.cs"], cwd=tmp_path, check=True)
        settings = {**os.environ, "LD_LIBRARY_PATH": str(build)}
        words = ["mono", "Habitat.exe"]
        return subprocess.run(words, cwd=tmp_path, env=settings, capture_output=True, text=True)

    source = joined("csharp")
    assert run_program(source).stdout.split() == re.search(r"// ([\d ]+)\n", source)[1].split()
    refused = run_program(source.replace("Habitat(cells, 1, 2)", "Habitat(cells, -1, 2)"))
    assert "Exception: radius" in refused.stderr


def test_the_demo_draws_the_picture_in_the_readme(tmp_path):
    pillow = pytest.importorskip("PIL.Image")
    subprocess.run([sys.executable, ROOT / "examples/demo.py", tmp_path], check=True)
    kept = ROOT / "docs/demo.jpg"
    old, new = (np.float32(pillow.open(path).reduce(8)) for path in (kept, tmp_path / "demo.jpg"))
    assert abs(old - new).mean() < 2, "run `make demo`, and copy demo.jpg to docs/"
    assert kept.stat().st_size < 200_000


def anchors(page):
    titles = re.findall("(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)]*)\)", re.sub("`[^`]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.*\]\((docs/.*?)\)", PAGES[0].read_text())
    assert sorted(ROOT / name for name in listed) == PAGES[1:]


def test_the_architecture_names_real_files():
    names = re.findall(r"`([\w/]+\.(?:c|h|cu|cuh|py|cmake))`", prose(ROOT / "docs/architecture.md"))
    folders = ["bench", "cmake", "python", "scripts", "src"]
    files = [path.as_posix() for folder in folders for path in (ROOT / folder).rglob("*")]
    assert names
    assert [name for name in names if not any(f.endswith(f"/{name}") for f in files)] == []
