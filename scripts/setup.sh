#!/usr/bin/env bash
# Installs what is missing: system packages (where apt is), and the Python tools in .venv.
# Arguments name extras: grass, screen, docs, linters, fuzzer, release.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()
need() { # PACKAGE, then a command that succeeds when it is there
    "${@:2}" >/dev/null 2>&1 || missing+=("$1")
}
need build-essential command -v cc
need cmake command -v cmake
need pkg-config command -v pkg-config
need libpng-dev pkg-config --exists libpng
need libgdal-dev command -v gdal-config
need libgif-dev test -e /usr/include/gif_lib.h
need libsdl2-dev pkg-config --exists sdl2
need libsndfile1-dev pkg-config --exists sndfile
need libmatio-dev pkg-config --exists matio
need libexpat1-dev pkg-config --exists expat
need libjson-c-dev pkg-config --exists json-c
need libfftw3-double3 python3 -c 'import ctypes; ctypes.CDLL("libfftw3.so.3")'
need libfftw3-single3 python3 -c 'import ctypes; ctypes.CDLL("libfftw3f.so.3")'
need python3-venv python3 -c 'import ensurepip'
need python3-dev python3 -c 'import sysconfig; open(sysconfig.get_path("include") + "/Python.h")'
for extra in "$@"; do
    case $extra in
    grass)
        need grass-core command -v grass
        need gdal-bin command -v ogrinfo
        need time test -x /usr/bin/time
        ;;
    screen) need xvfb command -v Xvfb && need xdotool command -v xdotool ;;
    docs) need mono-mcs command -v mcs && need man-db command -v mandb ;;
    linters) need clang-format command -v clang-format && need clang-tidy command -v clang-tidy ;;
    fuzzer)
        need clang command -v clang
        need libclang-rt-dev sh -c 'ls "$(clang -print-runtime-dir)"/libclang_rt.fuzzer*'
        ;;
    release)
        need clang command -v clang
        need git command -v git
        need qemu-user command -v qemu-aarch64
        if [[ $(uname -m) != aarch64 ]]; then
            need gcc-aarch64-linux-gnu command -v aarch64-linux-gnu-gcc
            need libc6-dev-arm64-cross test -e /usr/aarch64-linux-gnu/include/stdio.h
        fi
        ;;
    esac
done

if ((${#missing[@]})); then
    as_root=()
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    if ! { command -v apt-get >/dev/null && "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null; }; then
        echo "Could not install ${missing[*]}; going on without them" >&2
    fi
fi

if ! cmp -s requirements-dev.txt .venv/installed.txt; then
    python3 -m venv .venv
    .venv/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
    cp requirements-dev.txt .venv/installed.txt
fi
