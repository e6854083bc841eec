#!/usr/bin/env bash
# Everything that needs a GPU, with no network: build, selftest, tests, sanitizers, benchmark.
# An argument limits it to one operation. The Python on the PATH needs NumPy, SciPy, Pillow, pytest,
# pytest-xdist, OpenCV and CuPy; PyTorch and Dask are tested if they are there.
set -euo pipefail
cd "$(dirname "$0")/.."
operation=${1:-}
python=${PYTHON:-python3}
build=$PWD/build/gpu
step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

step build
make --no-print-directory build BUILD="$build" PYTHON="$python" CMAKE_FLAGS=-DVICINAL_CUDA=ON >/dev/null
export PATH=$build/bin:$PATH PYTHONPATH=$build/python VICINAL_CACHE_DIR=$build/cache VICINAL_REQUIRE_GPU=1 PYTHONUNBUFFERED=1
vicinal info
case $operation in
focal) kernels=(focal extremes moments order shares weighted areas volumes) ;;
edges) kernels=(sobel slopes canny gray) ;;
signal) kernels=(signal scan) ;;
grains) kernels=(nucleate grow coarsen stats color) ;;
contours) kernels=(trace simplify evolve) ;;
polygons) kernels=(polygonize isolines) ;;
objects) kernels=(label measure distance) ;;
volumes) kernels=(volumes slopes) ;;
"") mapfile -t kernels < <(vicinal selftest --device cpu --cases 1 | awk '$NF == "ok" { print $1 }' | uniq) ;;
*) kernels=("$operation") ;;
esac
jobs=$(($(nproc) < 13 ? $(nproc) : 13)) # each holds a CUDA context

# Takes a command that ends in `vicinal selftest` and its flags.
for_each_kernel() {
    printf '%s\n' "${kernels[@]}" | xargs -P "$jobs" -n 1 "$@" --operation
}

step selftest
for_each_kernel vicinal selftest --seed "${SEED:-$RANDOM}"

step tests
ctest --test-dir "$build" --output-on-failure --exclude-regex selftest --parallel 3 &
c_tests=$!
chosen=(${operation:+-k "${operation/apply/rules} or test_gpu or test_arrays or test_runtime"})
"$python" -m pytest -q --numprocesses "$jobs" -m "gpu and not alone" "${chosen[@]}"

if command -v compute-sanitizer >/dev/null; then
    step memcheck
    for_each_kernel compute-sanitizer --tool memcheck --error-exitcode 1 vicinal selftest --device cuda --seed 2 --cases 20
    step racecheck
    for_each_kernel compute-sanitizer --tool racecheck --error-exitcode 1 vicinal selftest --device cuda --seed 3 --cases 12
else
    step "no compute-sanitizer here: skipping memcheck and racecheck"
fi

step "tests that need the GPU to themselves"
wait "$c_tests"
"$python" -m pytest -q -m alone

step benchmark
"$python" -m bench --gpu ${operation:+"$operation"}
step passed
