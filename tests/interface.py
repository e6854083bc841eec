"""What programs and scripts may rely on, as one fact to a line.

`python tests/interface.py [BUILD]` adds a build's facts to interface.txt, and never removes one. A
fact is worded so that a compatible addition leaves it true.
"""

import importlib
import inspect
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "tests/interface.txt"
# Only the library allocates these, so they may grow although they carry no size.
LIBRARY_OWNED = {
    f"vicinal_{name}"
    for name in ("report", "grain_table", "plan", "operation", "port", "option_info")
}
# Likewise, only the package makes these, so how they are made is no promise.
PACKAGE_MADE = {"CallReport", "Info", "Window"}
# A struct's body, with one level of braces inside.
STRUCT = r"struct (vicinal_\w+) \{((?:[^{}]|\{[^{}]*\})*)\}"


def output(*words: str | Path, text: str | None = None) -> str:
    return subprocess.run(words, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def symbols(library: Path) -> list[str]:
    lines = output("nm", "--dynamic", "--defined-only", library).splitlines()
    return [f"symbol {line.split()[-1]}" for line in lines]


def without_names(parameters: str) -> str:
    return re.sub(r"(?: |(?<=\*))\w+(?=,|$)", "", parameters.strip())


def fields(body: str, prefix: str = "") -> Iterator[tuple[str, str]]:
    """The name and type of each field of a struct."""
    for inner, declaration in re.findall(r"\s*(?:\w+ \{([^}]*)\} )?([^;]+);", body):
        if inner:
            yield from fields(inner, f"{declaration}.")
        elif callback := re.fullmatch(r"(.*)\(\*(\w+)\)\((.*)\)", declaration):
            yield prefix + callback[2], f"{callback[1]}(*)({without_names(callback[3])})"
        else:
            base = re.sub(r"[ *]+\w+(\[\w+\])?(,.*)?$", "", declaration)
            for stars, name, length in re.findall(
                r"(\**)(\w+)(\[\w+\])?", declaration[len(base) :]
            ):
                yield prefix + name, f"{base} {stars}{length}".strip()


def measured(source: str, macros: str) -> Iterator[tuple[str, str]]:
    """The facts that end in a number, and the C expression for it."""
    for struct, body in re.findall(STRUCT, source):
        members = dict(fields(body))
        if "size" not in members and struct not in LIBRARY_OWNED:
            yield f"struct {struct} has size", f"sizeof({struct})"
        for name, kind in members.items():
            if name != "unused":
                yield f"field {struct}.{name} is {kind} at", f"offsetof({struct}, {name})"
    for enum, body in re.findall(r"enum (vicinal_\w+) \{([^}]*)\}", source):
        for name in re.findall(r"(?:^|,) (\w+)", body):
            yield f"enum {enum}.{name} =", name
    for name in re.findall(r"#define (VICINAL_\w+) +[-(\dIU]", macros):
        yield f"constant {name} =", name


def headers(include: Path) -> list[str]:
    """Prototypes, and the layouts and values that the compiler finds."""
    start = "#include <vicinal/vicinal.h>\n"
    compiler: list[str | Path] = ["cc", "-I", include, "-x", "c", "-"]
    source = " ".join(output(*compiler, "-E", "-P", text=start).split())
    source = re.sub(r"\b_Bool\b", "bool", source)
    calls = re.findall(r'"default"\)\)\) ([^(]*?)(vicinal_\w+)\(([^)]*)\)', source)
    types = re.findall(r"typedef ([^;(]*)\(\*(vicinal_\w+)\)\(([^)]*)\)", source)
    facts = [f"function {name}({without_names(of)}) -> {to.strip()}" for to, name, of in calls]
    facts += [f"callback {name}({without_names(of)}) -> {to.strip()}" for to, name, of in types]
    prints = "".join(
        f'printf("{fact} %lld\\n", (long long){value});\n'
        for fact, value in measured(source, output(*compiler, "-E", "-dM", text=start))
    )
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "measure")
        output(*compiler, "-o", program, text=f"{start}#include <stdio.h>\nint main() {{{prints}}}")
        return facts + output(program).splitlines()


def signature(name: str, function: Any) -> Iterator[str]:
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = [p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
    yield f"python {name} requires ({', '.join(required)})"
    for position, p in enumerate(parameters):
        default = "" if p.default is p.empty else f"={p.default!r}"
        place = f" at {position}" if "POSITIONAL" in p.kind.name else ""
        yield f"python {name}({p.name}{default}) is {p.kind.description}{place}"


def package(module: ModuleType) -> Iterator[str]:
    for name in module.__all__:
        value = getattr(module, name)
        yield f"python {name}"
        if not inspect.isclass(value):
            yield from signature(name, value) if callable(value) else ()
        elif issubclass(value, BaseException):
            yield from (f"python {name} is a {base.__name__}" for base in value.__mro__[1:-2])
        elif name in PACKAGE_MADE:
            yield from (f"python {name}.{field}" for field in getattr(value, "_fields", ()))
        else:
            yield from signature(name, value)
            for member in vars(value):
                if member in ("__len__", "__getitem__", "__iter__") or member[0] != "_":
                    yield f"python {name}.{member}"
                    if callable(method := getattr(value, member)) and member[0] != "_":
                        yield from signature(f"{name}.{member}", method)


def command_flags(command: str | Path) -> dict[str, dict[str, str]]:
    """Each command's flags, with what --help calls their values; "" for a switch."""
    overview = output(command, "--help").split("Commands:\n")[1].split("\n\n")[0]
    found = {}
    for name in re.findall(r"^  (\w+)", overview, re.MULTILINE):
        options = output(command, name, "--help").partition("Options:\n")[2]
        found[name] = dict(re.findall(r"^  (--\S+) (\S*)", options, re.MULTILINE))
    return found


def commands(command: Path) -> Iterator[str]:
    for name, flags in command_flags(command).items():
        yield f"command {name}"
        for flag, value in flags.items():
            yield f"command {name} {flag} {'takes a value' if value else 'is a switch'}"


def recorded() -> set[str]:
    return set(RECORD.read_text().splitlines())


def present(build: Path) -> set[str]:
    return {
        *symbols(build / "libvicinal.so"),
        *symbols(build / "libvicinal_io.so"),
        *headers(ROOT / "include"),
        *package(importlib.import_module("vicinal")),
        *commands(build / "bin/vicinal"),
    }


def main() -> int:
    build = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "build/release"
    sys.path.insert(0, str(build / "python"))
    old, new = recorded(), present(build)
    RECORD.write_text("".join(f"{fact}\n" for fact in sorted(old | new)))
    for fact in sorted(old - new):
        print(f"No longer true: {fact}")
    print(f"{len(new - old)} added")
    return 1 if old - new else 0


if __name__ == "__main__":
    sys.exit(main())
