"""All that interface.txt records still holds, and it records all that is public."""

import shutil
from pathlib import Path

import interface
import pytest


@pytest.fixture(scope="module")
def facts(command):
    return interface.present(Path(command).resolve().parent.parent)


def test_nothing_was_removed_or_changed(facts):
    broken = sorted(interface.recorded() - facts)
    assert not broken, "no longer true:\n" + "\n".join(broken)


def test_every_addition_is_recorded(facts):
    added = sorted(facts - interface.recorded())
    assert not added, "run `make interface` to record:\n" + "\n".join(added)


def test_the_library_exports_just_what_the_headers_declare(facts):
    exported = {fact.split()[1] for fact in facts if fact.startswith("symbol ")}
    declared = {fact.split()[1].split("(")[0] for fact in facts if fact.startswith("function ")}
    assert exported == declared


@pytest.mark.parametrize(
    ("header", "old", "new", "blamed"),
    [
        ("habitat", "weighs_cells_alike;", "weighs_cells_alike; double more;", None),
        ("signal", "int32_t unused;", "int32_t more;", None),
        ("window", "WEIGHTS = 8", "WEIGHTS = 8, VICINAL_WINDOW_MORE = 9", None),
        ("habitat", "vicinal_amount threshold", "vicinal_amount least", None),
        ("habitat", "vicinal_amount threshold", "double threshold", "vicinal_habitat("),
        ("habitat", "size_t class_count;", "size_t more, class_count;", "class_count"),
        ("habitat", "int32_t wrap_x;", "float wrap_x;", "wrap_x"),
        ("habitat", "NODATA 255", "NODATA 254", "VICINAL_HABITAT_NODATA"),
        ("view", "uint64_t flags;", "uint64_t flags, more;", "vicinal_view has size"),
        ("window", "WEIGHTS = 8", "WEIGHTS = 9", "VICINAL_WINDOW_WEIGHTS"),
        ("context", "double done", "float done", "vicinal_progress"),
    ],
)
def test_a_header_may_grow_but_not_change(tmp_path, header, old, new, blamed):
    include = shutil.copytree(interface.ROOT / "include", tmp_path / "include")
    path = include / f"vicinal/{header}.h"
    before = set(interface.headers(include))
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    broken = before - set(interface.headers(include))
    assert any(blamed in fact for fact in broken) if blamed else not broken


@pytest.mark.parametrize(
    ("later", "is_compatible"),
    [
        (lambda a, b=1, more=0, *, extra=0, c=2: 0, True),
        (lambda a, more=0, b=1, *, c=2: 0, False),
        (lambda a, b=1, *, c=2, required: 0, False),
        (lambda a, b=1, *, c=3: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, b=1: 0, False),
    ],
)
def test_a_signature_may_grow_but_not_change(later, is_compatible):
    before = set(interface.signature("f", lambda a, b=1, *, c=2: 0))
    assert (before <= set(interface.signature("f", later))) == is_compatible
