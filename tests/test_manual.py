"""The man page and the bash completion say what --help says."""

import os
import pty
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import interface
import numpy as np
import pytest


@pytest.fixture(scope="module")
def flags(command):
    return interface.command_flags(command)


@pytest.fixture(scope="module")
def share(command):
    return Path(command).resolve().parent.parent / "share"


@pytest.fixture(scope="module")
def script(share):
    return share / "bash-completion/completions/vicinal"


def read_page(share, columns):
    if not shutil.which("man"):
        pytest.skip("man is not installed")
    settings = {"MANWIDTH": str(columns), "LC_ALL": "C.UTF-8", "PATH": os.environ["PATH"]}
    words = ["man", "--warnings=w", "-l", share / "man/man1/vicinal.1"]
    done = subprocess.run(words, env=settings, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def test_the_build_keeps_what_the_command_prints(run, share, script):
    assert run("manual").stdout == (share / "man/man1/vicinal.1").read_text()
    assert run("completion").stdout == script.read_text()


@pytest.mark.parametrize("columns", [60, 80])
def test_the_page_fits_without_a_warning(share, columns):
    assert max(len(line) for line in read_page(share, columns).splitlines()) <= columns


def test_the_page_holds_all_help(run, share, flags):
    parts = re.split(r"^   (\w+)$", read_page(share, 200), flags=re.MULTILINE)
    sections = {n: " ".join(t.split()) for n, t in zip(parts[1::2], parts[2::2], strict=True)}
    assert list(sections) == list(flags)
    for name, section in sections.items():
        for line in run(f"{name} --help").stdout.removeprefix("Usage:").splitlines():
            words = line.split()
            if words and words != ["Options:"] and " ".join(words) not in section:
                shared = re.search(rf"As for (\w+):[^.]* {words[0]}[,.]", section)
                assert shared, (name, line)
                assert " ".join(words) in sections[shared[1]]


def test_the_page_names_every_variable(share):
    documented = (interface.ROOT / "docs/building.md").read_text().split("## Environment")[1]
    page = read_page(share, 200).split("ENVIRONMENT")[1]
    assert set(re.findall(r"VICINAL_\w+", page)) == set(re.findall(r"VICINAL_\w+", documented))


def offers(script, *lines):
    """For each line, the words that are offered at its end."""
    code = f"set -u; source {shlex.quote(str(script))}\n"
    for line in lines:
        words = ["vicinal", *line.split(" ")]
        code += f"COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}\n"
        code += f'_vicinal vicinal {shlex.quote(words[-1])}; echo "${{COMPREPLY[*]}}"\n'
    done = subprocess.run(["bash"], input=code, capture_output=True, text=True, check=True)
    return [set(line.split()) for line in done.stdout.splitlines()]


def test_every_command_and_flag_is_offered(script, flags):
    assert offers(script, "", "help ") == [{*flags, "help", "--help", "--version"}, set(flags)]
    found = offers(script, *(f"{name} --" for name in flags))
    assert found == [{*own, "--help"} for own in flags.values()]


def test_every_offered_choice_is_taken(run, script, flags):
    np.save("in.npy", np.eye(9, dtype=np.uint8))
    Path("in.csv").write_text("contour,x,y\n0,0,0\n0,1,0\n0,1,1\n")
    Path("rule.c").write_text("return at(0, 1);")
    lines = {
        "focal": "in.npy out.npy --stat sum --size 3",
        "sobel": "in.npy out.npy",
        "canny": "in.npy out.npy --low 1 --high 2",
        "hilbert": "in.npy out.npy --taps 3",
        "grow": "out.npy --size 9x9 --nuclei 2",
        "contours": "in.npy out.csv",
        "simplify": "in.csv out.csv",
        "apply": "in.npy out.npy --rule rule.c --radius 1",
    }
    assert offers(script, "focal --device ", "sobel --norm ", "contours --mode ") == [
        {"auto", "cpu", "cuda", "reference"},
        {"l1", "l2"},
        {"tree", "list", "external"},
    ]
    for name, line in lines.items():
        own = [flag for flag in flags[name] if flags[name][flag] and flag != "--device"]
        found = offers(script, *(f"{name} {flag} " for flag in own))
        assert any(found)
        for flag, choices in zip(own, found, strict=True):
            for choice in choices:
                run(f"{name} {line} --overwrite {flag} {choice}")


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("hab\t", ["habitat"]),
        ("habitat la\t--thres\t", ["habitat", "land cover.tif", "--threshold"]),
        ("habitat --verify la\t", ["habitat", "--verify", "land cover.tif"]),
        ("habitat --radius la\t", ["habitat", "--radius", "la"]),
        ("focal --border mi\t", ["focal", "--border", "mirror"]),
        ("focal --border=mi\t", ["focal", "--border=mirror"]),
        ("sobel --norm=\t2", ["sobel", "--norm=l2"]),
        ("apply --rule ru\the\t", ["apply", "--rule", "rules/heat.c"]),
        ("apply --layer dem=la\t", ["apply", "--layer", "dem=land cover.tif"]),
        ("focal -- -o\t", ["focal", "--", "-odd.npy"]),
        ("info la\t", ["info", "la"]),
    ],
)
def test_tab_in_an_interactive_bash(script, tmp_path, typed, completed):
    (tmp_path / "rules").mkdir()
    for name in ("land cover.tif", "rules/heat.c", "-odd.npy"):
        (tmp_path / name).touch()
    (tmp_path / "start").write_text(
        f"source {shlex.quote(str(script))}\nvicinal() {{ printf '%s\\n' \"$@\" >words; exit; }}\n"
    )
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        keys.write(f"vicinal {typed}\n".encode())
        subprocess.run(
            ["bash", "--rcfile", "start", "-i"],
            stdin=stdin,
            capture_output=True,
            cwd=tmp_path,
            env={"HOME": str(tmp_path), "TERM": "dumb", "INPUTRC": os.devnull},
            start_new_session=True,
            timeout=60,
            check=True,
        )
    assert (tmp_path / "words").read_text().splitlines() == completed
