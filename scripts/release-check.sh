#!/usr/bin/env bash
# The slow checks; arguments choose some of them. CMAKE_FLAGS goes to every build. Builds are kept in
# build/check-*, and all that is installed goes to a temporary folder outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
builds=$root/build/check
jobs=${JOBS:-$(nproc)}
read -ra cmake_flags <<<"-DVICINAL_WERROR=ON ${CMAKE_FLAGS:-}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "${BASH_SOURCE[0]}:$LINENO failed: $BASH_COMMAND" >&2' ERR
set -o errtrace
export VICINAL_CACHE_DIR=$work/cache

quietly() { # shows a command's output only if it fails
    "$@" >"$work/log" 2>&1 || { tail -n 60 "$work/log" && false; }
}

configure_and_build() { # NAME, then CMake's flags
    quietly cmake -S "$root" -B "$builds-$1" "${cmake_flags[@]}" "${@:2}"
    quietly cmake --build "$builds-$1" --parallel "$jobs"
}

source scripts/install-routes.sh

# No nvcc, and none of the libraries for file formats.
check_bare() {
    configure_and_build bare -DVICINAL_CUDA=OFF -DVICINAL_PORTABLE=ON -DVICINAL_GDAL=OFF \
        -DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON
    PATH=$builds-bare/bin:$PATH "$root/.venv/bin/python" -m pytest -q --no-summary \
        tests/test_formats.py tests/test_safety.py tests/test_contours_files.py
    printf '1,2\n' >"$work/in.csv"
    for format in tif:libgdal-dev png:libpng-dev wav:libsndfile1-dev mat:libmatio-dev; do
        message=$("$builds-bare/bin/vicinal" focal "$work/in.csv" "$work/out.${format%:*}" --stat sum --size 3 2>&1) || true
        [[ $message == *"${format#*:}"* ]]
    done
}

check_clang() {
    configure_and_build clang -DVICINAL_CUDA=OFF -DCMAKE_C_COMPILER=clang
    "$builds-clang/bin/vicinal" selftest
}

# NEON, under qemu-user: the C tests, the selftest, and the bits of this machine's build.
check_aarch64() {
    configure_and_build aarch64 --toolchain "$root/cmake/aarch64.cmake" \
        -DVICINAL_CUDA=OFF -DVICINAL_PORTABLE=ON -DVICINAL_TESTS=ON
    local emulated=(env VICINAL_CC=aarch64-linux-gnu-gcc
        qemu-aarch64 -L /usr/aarch64-linux-gnu "$builds-aarch64/bin/vicinal")
    [[ $("${emulated[@]}" info --json) == *'"isa": "neon"'* ]]
    ctest --test-dir "$builds-aarch64" --output-on-failure --parallel "$jobs" \
        --tests-regex 'example_|test_(api|edges|stream|grains|contours)'
    "${emulated[@]}" selftest --cases 60
    "$root/.venv/bin/python" scripts/same_bits.py "${emulated[@]}"
}

check_architectures() {
    configure_and_build architectures -DVICINAL_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=all-major
}

# CUDA 13 starts at sm_75. Older cards, down to the Quadro K620's sm_50, need CUDA 12.
check_cuda12() {
    local toolkit=${CUDA12:-$root/build/cuda-12.9}
    [[ -x $toolkit/bin/nvcc ]] || micromamba create --yes --quiet --prefix "$toolkit" --channel conda-forge \
        cuda-nvcc=12.9 cuda-cudart-dev=12.9 cuda-cudart-static=12.9
    configure_and_build cuda12 -DVICINAL_CUDA=ON -DCMAKE_CUDA_COMPILER="$toolkit/bin/nvcc" \
        -DCMAKE_CUDA_ARCHITECTURES=50 -DVICINAL_GDAL=OFF -DVICINAL_PNG=OFF
    "$builds-cuda12/bin/vicinal" selftest --cases 50
}

# More than 2^32 cells in one call. The input repeats one row, so only the result takes memory.
check_giant() {
    "$root/.venv/bin/python" - <<'PYTHON'
import numpy as np, vicinal
row = np.random.default_rng(0).integers(0, 3, 66000, np.uint8)
found = vicinal.habitat(np.broadcast_to(row, (66000, 66000)), 20, 1257, verify=True)
small = vicinal.habitat(np.broadcast_to(row, (100, 66000)), 20, 1257)
assert np.array_equal(found[-50:], small[-50:]) and 0.2 < small.mean() < 0.5
PYTHON
}

(($#)) || set -- bare clang aarch64 install wheel sdist git portable architectures cuda12 giant
for check in "$@"; do
    echo "== $check"
    "check_$check"
done
echo "$# passed, 0 failed"
