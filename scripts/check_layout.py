"""Check the rules of the source layout that docs/architecture.md states."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent
# From the lowest up. A file includes only its own layer and those below it.
LAYERS = [
    "base",
    "engine",
    "engine/cuda",
    "meaning",
    "window",
    "sums",
    "call",
    "ops",
    "files",
    "cli",
]
# These reach the library through its public headers alone.
CLIENTS = {"files": ("base", "files"), "cli": ("base", "cli"), "extension": ("base",)}
SYSTEM_HEADER = re.compile(
    r"#include <(sys/\w+|linux/\w+|unistd|fcntl|dirent|dlfcn|pthread|sched|semaphore|ftw|glob|pwd"
    r"|spawn|poll|link|locale|signal|setjmp|ucontext|iconv|windows)\.h>"
)
# What the standard headers declare only on POSIX, and the standard functions that on Windows take
# no UTF-8 path or no 64-bit offset.
SYSTEM_NAME = re.compile(
    r"(?<![\w.>])(?:(?:f(?:re|d|mem)?open|fseeko?|ftello?|fileno|open_memstream|p(?:open|close)"
    r"|(?:f?getc|f?putc|fgets|fputs|fread|fwrite|fflush)_unlocked|f(?:un)?lockfile|getline|getdelim"
    r"|remove|rename(?:at2?)?|tmpfile|realpath|mk[do]?s?temp|system|secure_getenv|(?:put|set|unset)env"
    r"|clock_gettime|nanosleep|(?:local|gm)time_r|posix_\w+|aligned_alloc|strsignal|strtod_l"
    r"|strcasestr|strchrnul|strndup|strsep|strtok_r|stpcpy|mem(?:mem|pcpy|rchr)|v?asprintf|qsort_r"
    r")(?=\()|(?:PATH_MAX|NAME_MAX|off_t|ssize_t)\b)"
)
COMMENT_OR_STRING = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL
)


def sources() -> Iterator[tuple[str, str]]:
    for folder, base in (("src", "src"), ("python/extension", "python")):
        for path in sorted((ROOT / folder).rglob("*.*")):
            yield path.relative_to(ROOT / base).as_posix(), path.read_text()


def layer_of(name: str) -> str:
    top = name.split("/")[0]
    return max((layer for layer in LAYERS if name.startswith(layer + "/")), key=len, default=top)


def may_include(name: str, included: str) -> bool:
    own, other = layer_of(name), layer_of(included)
    if own in CLIENTS:
        return other in CLIENTS[own]
    return LAYERS.index(other) <= LAYERS.index(own)


def faults() -> Iterator[str]:
    structs = defaultdict(list)
    for name, text in sources():
        for included in re.findall(r'^#include "(\w+/[^"]+)"', text, re.MULTILINE):
            if not may_include(name, included):
                yield f"{name} must not include {included}"
        code = COMMENT_OR_STRING.sub("", text)
        found = SYSTEM_HEADER.search(text) or SYSTEM_NAME.search(code)
        if found and not name.startswith("base/os"):
            yield f"{name} has {found[0]}, but system calls belong in base/os"
        for struct in re.findall(r"\bstruct (?:alignas\(\w+\) )?(\w+)\s*(?::[^{;]*)?\{", text):
            structs[struct].append(name)
    for struct, names in structs.items():
        if len(set(names)) > 1:
            yield f"struct {struct} is defined in each of {', '.join(sorted(set(names)))}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
