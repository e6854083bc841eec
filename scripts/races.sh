#!/usr/bin/env bash
# The CPU paths under ThreadSanitizer: C tests, the selftest, and the command's pipeline.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$PWD/build/races
jobs=${JOBS:-$(nproc)}
export TSAN_OPTIONS=halt_on_error=1 VICINAL_CACHE_DIR=$build/cache

cmake -S . -B "$build" -DVICINAL_CUDA=OFF -DVICINAL_GDAL=OFF -DVICINAL_TESTS=ON \
    -DVICINAL_SANITIZE=thread -DCMAKE_C_FLAGS_RELEASE=-O1 >/dev/null
cmake --build "$build" --parallel "$jobs" >/dev/null
# The other tests add no threads, or start them after a fork, which ThreadSanitizer cannot follow.
ctest --test-dir "$build" --output-on-failure --parallel "$jobs" \
    --tests-regex 'test_threads|test_faults|test_rule|selftest'

# The budget is a small part of the image, so that reading, working and writing overlap.
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
{
    printf 'P5 2000 3000 255\n'
    head -c 6000000 /dev/urandom
} >"$work/in.pgm"
stream() { # COMMAND, then its flags
    local line=("$build/bin/vicinal" "$1" "$work/in.pgm" --device cpu --quiet --overwrite "${@:2}")
    "${line[@]}" "$work/strips.npy" --threads 4 --memory 4M
    "${line[@]}" "$work/whole.npy" --threads 1
    cmp "$work/strips.npy" "$work/whole.npy"
}
stream habitat --radius 5 --threshold 10300
stream focal --stat mean,std --radius 2
stream sobel --threshold 400
echo "no races found"
