#!/usr/bin/env bash
# Makes an sdist in FOLDER, and from it a wheel for other machines; with --sdist, only the first.
# CMAKE_ARGS reaches CMake.
set -euo pipefail
folder=$(realpath -m "${1:?usage: dist.sh FOLDER [--sdist]}")
cd "$(dirname "$0")/.."
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT

python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check build
"$tools/bin/pyproject-build" --sdist --outdir "$tools/made"
if [[ ${2:-} != --sdist ]]; then
    CMAKE_ARGS="-DVICINAL_PORTABLE=ON ${CMAKE_ARGS:-}" "$tools/bin/pip" wheel --no-deps \
        --disable-pip-version-check --wheel-dir "$tools/made" "$tools"/made/*.tar.gz
fi
mkdir -p "$folder"
mv -v "$tools"/made/* "$folder"
