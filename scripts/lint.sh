#!/usr/bin/env bash
# Runs the linters against a configured build folder, or with --fix formats the code.
# LINT_NODES bounds the analyzer's search of each function, which takes most of the time.
set -euo pipefail
cd "$(dirname "$0")/.."
mapfile -t sources < <(find include src python tests examples -regex '.*\.\(c\|h\|cu\|cuh\)')

if [[ $1 == --fix ]]; then
    clang-format -i "${sources[@]}"
    .venv/bin/ruff format
    exec .venv/bin/ruff check --fix
fi

clang-format --dry-run --Werror "${sources[@]}"
.venv/bin/ruff format --check
.venv/bin/ruff check
.venv/bin/mypy
.venv/bin/python scripts/check_layout.py

tidy=(clang-tidy --quiet -p "$1/tidy")
for word in -Wno-bitwise-instead-of-logical \
    -Xclang -analyzer-config -Xclang "max-nodes=${LINT_NODES:-225000}"; do
    tidy+=("--extra-arg=$word")
done

# One entry for each C file: of a file built for several SIMD levels, the widest.
mkdir -p "$1/tidy"
.venv/bin/python - "$1" <<'PYTHON' | xargs -P "$(nproc)" -n 1 "${tidy[@]}" 2>&1 | { grep -v 'warnings\? generated' || true; }
import json, sys
entries = sorted(json.load(open(f"{sys.argv[1]}/compile_commands.json")), key=lambda e: "AVX512" in e["command"])
chosen = {e["file"]: e for e in entries if e["file"].endswith(".c")}
json.dump(list(chosen.values()), open(f"{sys.argv[1]}/tidy/compile_commands.json", "w"))
print(*chosen, sep="\n")
PYTHON
