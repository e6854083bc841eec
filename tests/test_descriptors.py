"""The front ends agree with the library's descriptions of the operations."""

import ctypes
import inspect
import re
from pathlib import Path

import interface
import pytest

import vicinal
from vicinal import _core

COMMON = {"device", "threads", "out", "memory", "verify", "progress", "files"}
# Arguments that the package itself acts on, and the options that it makes of them.
OWN = {"a", "values", "x", "c", "image", "labels", "channel_axis", "callback", "every", "params"}
MADE = {"annulus", "wedge", "size", "window", "radius", "gaussian", "exponential"}
MADE |= {"param", "layer_nodata", "ball"}
FUNCTIONS = sorted(_core.operations.keys() - {"window"})


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_parameter_is_an_option_and_each_option_a_parameter(name):
    parameters = set(inspect.signature(getattr(vicinal, name)).parameters)
    options = set(_core.operations[name][1])
    assert parameters - options - COMMON - OWN == set()
    assert options - parameters - MADE == ({"volume"} if "ball" in options else set())


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_defaults_are_the_library_s(name):
    parameters = inspect.signature(getattr(vicinal, name)).parameters
    for option, text in _core.operations[name][1].items():
        default = getattr(parameters.get(option), "default", None)
        if isinstance(default, bool | str):
            assert str(default).lower() == text, option
        elif type(default) in (int, float) and text is not None:
            assert default == float(text), option


def job_options():
    library = ctypes.CDLL(str(Path(_core.__file__).with_name("libvicinal_io.so")))
    library.vicinal_job_option_at.restype = ctypes.POINTER(ctypes.c_char_p)
    for operation in _core.operations:
        index = 0
        while row := library.vicinal_job_option_at(operation.encode(), index):
            yield row[0].decode()
            index += 1


def names_in(folder, pattern):
    texts = [path.read_text() for path in (interface.ROOT / folder).rglob("*.c")]
    return {name for text in texts for name in re.findall(pattern, text)}


def test_the_file_layer_names_only_options_that_exist():
    lookups = "io_option|io_passed|io_require|io_take_(?:real|integer|number)|IO_CHOICE"
    lookups += "|is_given_as|given_or|check_needed"
    arguments = names_in("src/files", rf"(?:{lookups})\([^,()]+,([^,()]*)")
    used = {name for text in arguments for name in re.findall(r'"([^"]*)"', text)}
    used |= names_in(
        "src/files", r'(?<!\] = )\{(?:\.name = )?"([\w-]+)"(?:\}|,\s+\.(?:text|number|array|items))'
    )
    assert len(used) > 60
    assert used - set(job_options()) == set()


def test_the_command_looks_up_only_flags_that_exist():
    used = names_in("src/cli", r'(?:cli_value|cli_whole_number)\([^,()]+, "([^"]*)"')
    assert len(used) > 6
    assert used <= names_in("src/cli", r'CLI_FLAG\(\s*"(\w+)"')
