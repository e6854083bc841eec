"""Mistakes in rules, compilers, and the cache."""

import os
import shutil
import stat
import subprocess
import sys

import numpy as np
import pytest

import vicinal

A = np.arange(40 * 70, dtype=np.int32).reshape(40, 70)


def refuses(source, words, radius=1, error=ValueError, a=A, **options):
    with pytest.raises(error) as caught:
        vicinal.apply(a, source, radius, **options)
    assert "\n" not in str(caught.value)
    for word in [words] if isinstance(words, str) else words:
        assert word in str(caught.value)


def test_a_read_beyond_the_radius_names_its_offset(device):
    refuses("int x = 1;\nreturn at(2,0);", ["at(2, 0)", "line 2", "radius 1"], device=device)
    wild = "return b(0, at(0, 0) == 2000 ? -4000000000LL : 0);"
    words = ["b(0, -4000000000)", "row 28, col 40"]
    refuses(wild, words, a={"a": A, "b": A}, device=device)
    assert vicinal.apply({"a": A[:9], "b": A[:9]}, wild, 1, device=device)[8, 8] == A[8, 8]


def test_a_fault_at_a_late_step_is_found(device):
    source = "return at(step == 17 && row == 39 && col == 0 ? 2 : 0, 0);"
    refuses(source, ["at(2, 0)", "row 39, col 0"], steps=30, border="wrap", device=device)
    assert np.array_equal(vicinal.apply(A, source, 1, steps=17, device=device), A)


def test_cells_that_are_skipped_cause_no_fault(device):
    found = vicinal.apply(A, "return at(row ? 0 : 5, 0);", 1, border="skip", device=device)
    assert np.array_equal(found, np.pad(A[1:-1, 1:-1], 1))


@pytest.mark.parametrize(
    "third",
    [
        "int c = a + * / b;",
        "int c = unknown;",
        "int c = nothing(a);",
        "int c = a",
        "int c = at(1);",
    ],
)
def test_a_syntax_error_names_its_line(device, third):
    source = f"int a = 1; /* one\n*/ int b = 2;\n{third}\n\nreturn a + b;"
    refuses(source, ["line 3:", third], device=device)


def test_a_rule_must_return(device):
    refuses("int x = at(0, 0); // return x;", "no return", device=device)
    refuses("if (at(0, 0) != 75) return 1;", "without a return, at row 1, col 5", device=device)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("\n\nreturn at(0, 0)", ["line 3", "';'"]),
        ("if (row) return 1\nelse return 2;", ["line 1", "';'"]),
        ("\r\nreturn;", ["line 2", "value"]),
        ("\rif (row) {\rreturn 1;", ["line 2", "'{' is never closed"]),
        ("return 1;\n} int f(void) {", ["line 2", "'}' closes nothing"]),
        ("return at(0, 0;\n}", ["line 1", "'(' is never closed"]),
        ("return 1;\n/* and", ["line 2", "never ends"]),
        ('#include "mine.h"\nreturn 1;', ["line 1", "<math.h>"]),
        ("return \u22121;", ["line 1", "ASCII"]),
        ("return " + "(" * 300 + "1" + ")" * 300 + ";", "nest"),
        ("return 1;" + " " * 2**20, "at most"),
        ("\nreturn NODATA;", ["line 2", "result_nodata"]),
        ("double mine(double);\nreturn mine(1);", "mine"),
        ("", "no return"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_mistakes_in_the_text(source, words):
    refuses(source, words, device="cpu")


@pytest.mark.parametrize("where", ["reference", "cpu"])
def test_division_by_zero_is_an_error_on_the_host(where):
    refuses("\nreturn 9 / at(0, 0);", ["line 2", "divided by zero"], device=where)


@pytest.mark.parametrize("name", ["", "2x", "a b", "x=1; int y", "é", "a\nb", "a-b"])
def test_a_name_must_be_a_c_identifier(name):
    with pytest.raises(ValueError, match=r"(?s)parameter name .* not a C identifier"):
        vicinal.apply(A, "return 1;", 0, params={name: 1})
    with pytest.raises(ValueError, match="input name"):
        vicinal.apply({name: A}, "return 1;", 0)


@pytest.mark.parametrize(
    ("options", "error", "word"),
    [
        ({"params": {"row": 1}}, ValueError, "reserved"),
        ({"params": {"int": 1}}, ValueError, "reserved"),
        ({"params": {"vc_near": 1}}, ValueError, "reserved"),
        ({"params": {"t": "high"}}, TypeError, "params['t']"),
        ({"params": {1: 1}}, TypeError, "params"),
        ({"params": [1]}, TypeError, "params"),
        ({"params": {f"p{i}": i for i in range(65)}}, ValueError, "64"),
        ({"a": {"t": A}, "params": {"t": 1}}, ValueError, "twice"),
        ({"a": {"t": A, "t_valid": A}}, ValueError, "twice"),
        ({"a": {"t": A, "u": A[1:]}}, ValueError, "shape"),
        ({"a": {f"t{i}": A for i in range(17)}}, ValueError, "16"),
        ({"a": {}}, ValueError, "at least one"),
        ({"a": A + 0j}, TypeError, "complex"),
        ({"nodata": {"u": 1}}, ValueError, "nodata"),
        ({"radius": -1}, ValueError, "radius"),
        ({"radius": (-1, 1)}, ValueError, "radius"),
        ({"radius": 1.5}, TypeError, "radius"),
        ({"radius": 10**6}, ValueError, "radius"),
        ({"steps": -1}, ValueError, "steps"),
        ({"seed": -1}, ValueError, "seed"),
        ({"border": "shrink"}, ValueError, "border"),
        ({"dtype": "float16"}, TypeError, "dtype"),
        ({"result_nodata": 0.5}, ValueError, "result_nodata"),
        ({"out": A}, ValueError, "share memory"),
    ],
)
def test_bad_arguments(options, error, word):
    refuses("return 1;", word, error=error, **options)


def test_names_that_headers_use_are_free(device):
    params = {"max": 5, "y1": 2, "NAN": 1, "linux": 3, "index": 4}
    source = "return max(max, 0) + y1 + NAN + linux + index + time(0, 0);"
    assert np.array_equal(
        vicinal.apply({"time": A}, source, 0, params=params, device=device), A + 15
    )


def test_no_compiler_is_an_error_that_says_what_is_needed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    refuses("return 1;", ["C compiler", "gcc"], error=vicinal.Error, device="cpu")
    monkeypatch.setenv("VICINAL_CC", "/bin/false")
    refuses("return 1;", "/bin/false", error=vicinal.Error, device="cpu")
    monkeypatch.setenv("VICINAL_CC", f"touch {tmp_path}/made; cc")
    refuses("return 1;", "VICINAL_CC", error=vicinal.Error, device="cpu")
    assert not list(tmp_path.iterdir())


@pytest.mark.gpu
def test_no_nvrtc_is_an_error_that_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("VICINAL_NVRTC", str(tmp_path / "absent.so"))
    refuses("return 1;", "NVRTC", error=vicinal.Error, device="cuda")


@pytest.mark.skipif(not shutil.which("clang"), reason="there is no clang")
def test_clang_serves_too(monkeypatch):
    monkeypatch.setenv("VICINAL_CC", "clang")
    for where in ("cpu", "reference"):
        found = vicinal.apply(A, "return at(0, 1) * 1e6;", 1, dtype="i4", device=where)
        assert np.array_equal(found[:, :-1], np.minimum(A[:, 1:] * 1e6, 2**31 - 1))
    refuses("int a;\n\nint b = 1\nreturn b;", "line 3", device="cpu")
    refuses("\nreturn 9 / at(0, 0);", "line 2", device="cpu")
    refuses("return at(2, 0);", "at(2, 0)", device="cpu")


@pytest.fixture
def cache(monkeypatch, tmp_path):
    """An empty cache in an awkward place, and a compiler that counts its runs."""
    root = tmp_path / "my \"own\" 'cache' $HOME; -x"
    counter = tmp_path / "count me"
    counter.write_text('#!/bin/sh\necho >> "$0.runs"\nexec cc "$@"\n')
    counter.chmod(0o755)
    monkeypatch.setenv("VICINAL_CACHE_DIR", str(root))
    monkeypatch.setenv("VICINAL_CC", str(counter))
    return root / "rules"


def compilations(cache):
    return len((cache.parent.parent / "count me.runs").read_text())


def use_anew(t=1, source="return at(0, 0) + t;", a=A, device="cpu"):
    vicinal.release_memory()
    assert np.array_equal(vicinal.apply(a, source, 0, params={"t": t}, device=device), a + t)


def test_the_cache_is_keyed_by_source_types_and_compiler(cache):
    use_anew()
    use_anew(t=5)
    assert compilations(cache) == 1
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    use_anew(source="return t + at(0, 0);")
    use_anew(a=A.astype(np.int64))
    os.utime(os.environ["VICINAL_CC"], (1, 1))
    use_anew()
    assert compilations(cache) == len(list(cache.iterdir())) == 4


@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_damaged_entry_is_rebuilt(cache, where):
    use_anew(device=where)
    whole = {entry: entry.read_bytes() for entry in cache.iterdir()}
    for damage in (lambda b: b[:-900] + b"\xff" * 9 + b[-891:], lambda b: b[:-1], lambda b: b""):
        for entry, content in whole.items():
            entry.write_bytes(damage(content))
        use_anew(device=where)
        assert all(entry.read_bytes() != damage(content) for entry, content in whole.items())


def test_processes_may_fill_the_cache_at_once(cache):
    code = "import vicinal; print(vicinal.apply([[3]], 'return 2 * at(0, 0);', 0, device='cpu'))"
    jobs = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in range(4)
    ]
    assert [job.communicate()[0] for job in jobs] == [b"[[6]]\n"] * 4
    assert len(list(cache.iterdir())) == 1


def test_a_cache_that_others_can_write_is_not_used(cache):
    use_anew()
    cache.chmod(0o777)
    use_anew()
    assert compilations(cache) == 2


def test_it_works_with_no_cache(cache):
    cache.parent.write_text("a file is in the way")
    use_anew()
    assert compilations(cache) == 1


def test_entries_that_are_long_unused_go(cache):
    use_anew()
    (old,) = cache.iterdir()
    (cache / "notes.txt").write_text("not ours")
    for path in cache.iterdir():
        os.utime(path, (1, 1))
    use_anew(source="return t + at(0, 0);")
    assert not old.exists()
    assert (cache / "notes.txt").exists()


def test_a_slow_compiler_can_be_cancelled(cache):
    def stop(_):
        raise KeyboardInterrupt

    with open(os.environ["VICINAL_CC"], "w") as script:
        script.write("#!/bin/sh\nsleep 600\n")
    with pytest.raises(KeyboardInterrupt):
        vicinal.apply(A, "return 1;", 0, progress=stop, device="cpu")
    assert not list(cache.iterdir())
