#!/usr/bin/env bash
# Fuzzes our own parsers under ASan and UBSan. It needs clang with libFuzzer, zlib, Expat and json-c.
#   scripts/fuzz.sh                      a short run, the same each time
#   scripts/fuzz.sh SECONDS [TARGET...]  a search of that length for each target, which keeps its corpus
# Corpora, logs and failing inputs go in FUZZ_DIR, by default build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-}
targets=("${@:2}")
((${#targets[@]})) || targets=(npy pnm csv contours metaimage vti window lengths rule)
work=$(realpath -m "${FUZZ_DIR:-build/fuzz}")

shopt -s extglob
sources=(tests/fuzz/*.c
    src/{base,window}/*.c src/call/!(gpu*).c
    src/engine/*.c src/engine/cuda/absent.c
    src/meaning/*.c
    src/ops/apply/{blame,builder,source}.c
    src/ops/focal/window_descriptor.c
    src/files/*.c src/files/text/*.c
    src/files/job/!(drivers).c
    src/files/raster/!(gif|gif_read|image|mat|png|wav).c
    src/files/vector/*.c
    src/cli/{arguments,flags,terminal}.c)
sanitizers=address,undefined,float-cast-overflow

build() {
    rm -rf "$work/objects"
    mkdir -p "$work/objects"
    printf '%s\n' "${sources[@]}" | xargs -P "$(nproc)" -I{} sh -c \
        'source=$1 && shift && clang "$@" -c "$source" -o "$0/$(echo "$source" | tr / _).o"' \
        "$work/objects" {} -std=c11 -O1 -gline-tables-only -Wall -Wextra -Werror \
        -Wno-bitwise-instead-of-logical -Wno-pass-failed -ffp-contract=off -ffunction-sections -fdata-sections \
        -Iinclude -Isrc -D_GNU_SOURCE -DVC_HAVE_EXPAT -DVC_HAVE_JSONC -DVC_HAVE_ZLIB -DVC_VERSION='"0"' \
        -fsanitize=fuzzer-no-link,$sanitizers -fno-sanitize-recover=all
    # Dropping what is never reached drops the need for the rest of the library. The kernels that
    # are reached are compiled for no SIMD level.
    clang -fsanitize=fuzzer,$sanitizers "$work"/objects/*.o -lexpat -ljson-c -lz -lm \
        -Wl,--defsym,vc_convert_tile_{avx2,avx512,neon}=vc_convert_tile_scalar \
        -Wl,--defsym,vc_fall_off_{avx2,avx512,neon}=vc_fall_off_scalar \
        -Wl,--defsym,vc_split_pixels_{avx2,avx512,neon}=vc_split_pixels_scalar \
        -Wl,--defsym,vc_join_pixels_{avx2,avx512,neon}=vc_join_pixels_scalar \
        -Wl,--defsym,vc_stream_pixels_{avx2,avx512,neon}=vc_stream_pixels_scalar \
        -Wl,--gc-sections,-z,start-stop-gc -o "$work/fuzz"
}

search() {
    local options=(-max_len=4096 -timeout=20 -malloc_limit_mb=100 -print_final_stats=1)
    if [[ $seconds ]]; then
        mkdir -p "$work/corpus/$1"
        options+=(-max_total_time="$seconds" "$work/corpus/$1" "$work/seeds/$1")
    else
        # Guidance by compared values would bring in addresses, which differ from run to run.
        options+=(-seed=1 -runs=15000 -use_cmp=0 -reload=0 "$work/seeds/$1")
    fi
    mkdir -p "$work/$1"
    cd "$work/$1"
    if ! FUZZ_TARGET=$1 "$work/fuzz" "${options[@]}" >log 2>&1; then
        tail -n 60 log
        echo "$1 failed; to repeat it: cd $PWD && FUZZ_TARGET=$1 ../fuzz FILE"
        return 1
    fi
    echo "$1: $(grep DONE log | tr -s '\t ' ' ' | cut -d' ' -f1,3-6)"
}

build
rm -rf "$work/seeds"
python3 tests/fuzz/seeds.py "$work/seeds"
export -f search
export work seconds
printf '%s\n' "${targets[@]}" | xargs -P "${FUZZ_JOBS:-$(nproc)}" -n 1 bash -c 'search "$0"'
