# shellcheck shell=bash disable=SC2154
# The checks of release-check.sh that install Vicinal as a user would, and run the habitat model.

as_stranger() { # a command, with nothing of the checkout or of this environment
    env -i -C "$work" HOME="$work" PATH=/usr/bin:/bin "$@"
}

building() { # a command that builds a wheel, in a folder whose name a compiler's cache can know
    quietly env -u PYTHONPATH CMAKE_ARGS="${cmake_flags[*]}" CMAKE_BUILD_PARALLEL_LEVEL="$jobs" \
        SKBUILD_BUILD_DIR=build/check-pip "$@"
}

try_command() { # PREFIX
    printf '1,1,0,1\n' >"$work/row.csv"
    as_stranger "$1/bin/vicinal" habitat row.csv marks.csv --radius 1 --threshold 2 --overwrite --quiet
    [[ $(<"$work/marks.csv") == 1,1,0,0 ]]
    as_stranger "$1/bin/vicinal" selftest --cases 20 --quiet
    [[ $(as_stranger PATH="$1/bin:/usr/bin:/bin" man --where vicinal) == "$1"/share/man/man1/vicinal.1 ]]
    quietly as_stranger bash -c "source '$1/share/bash-completion/completions/vicinal' && complete -p vicinal"
    [[ $(readelf --dynamic "$1/bin/vicinal") != *"$root"* ]]
}

try_pip_install() { # REQUIREMENT; leaves the environment in $work/venv
    python3 -m venv --clear "$work/venv"
    building "$work/venv/bin/pip" install --no-cache-dir "$1"
    as_stranger venv/bin/python - <<'PYTHON'
import importlib.metadata, vicinal
assert vicinal.habitat([1, 1, 0, 1], 1, 2).tolist() == [1, 1, 0, 0]
assert vicinal.nucleate((4, 5), 3, out="nuclei.npy", overwrite=True)["grains"] == 3
package = importlib.metadata.distribution("vicinal")
assert (package.version, package.metadata["License-Expression"]) == (vicinal.__version__, "MIT")
assert {"LICENSE", "py.typed", "_core.pyi"} <= {file.name for file in package.files}
PYTHON
    try_command "$work/venv"
}

check_wheel() {
    python3 -m venv --clear "$work/venv"
    building "$work/venv/bin/pip" wheel --no-deps --wheel-dir "$work/wheel" "$root"
    try_pip_install "$work"/wheel/vicinal-*-cp311-abi3-*.whl
}

# It holds the tracked files, less CI's, and nothing else.
check_sdist() {
    building scripts/dist.sh "$work/sdist" --sdist
    diff <(tar -tf "$work"/sdist/*.tar.gz | cut -d/ -f2- | grep -vx PKG-INFO | sort) \
        <(git ls-files -- ':!.ci' | sort)
    try_pip_install "$work"/sdist/*.tar.gz
}

# Of the last commit.
check_git() {
    try_pip_install "git+file://$root"
}

# The wheel of `make dist`, with CUDA, needs no CUDA library and none for file formats.
check_portable() {
    local cmake_flags=("${cmake_flags[@]}" -DVICINAL_CUDA=ON) needed
    building scripts/dist.sh "$work/portable"
    try_pip_install "$work"/portable/*.whl
    needed=$(readelf --dynamic "$work/venv/bin/vicinal" "$work"/venv/lib/*/site-packages/vicinal/*.so |
        sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u)
    echo "It needs ${needed//$'\n'/ }"
    [[ $needed && ! $(grep -Ev '^(ld-linux.*|lib(c|m|dl|rt|pthread|z|vicinal))\.so' <<<"$needed" || true) ]]
    as_stranger venv/bin/vicinal info | grep -E '^(CUDA|GPUs):'
    as_stranger venv/bin/python -c 'import vicinal; assert vicinal.info().cuda_version'
}

# cmake --install, moved elsewhere; then a program by pkg-config, and by find_package with each library.
check_install() {
    local prefix=$work/prefix flags program
    configure_and_build install
    quietly cmake --install "$builds-install" --prefix "$work/first"
    mv "$work/first" "$prefix"
    try_command "$prefix"
    local lib=("$prefix"/lib*)
    if nm -g --defined-only "${lib[0]}"/libvicinal{,_io}.{a,so} | grep -E ' [A-Z] ' | grep -v ' vicinal_'; then
        return 1
    fi
    cmp LICENSE "$prefix/share/doc/vicinal/LICENSE"

    mkdir "$work/user"
    cp examples/{habitat,files}.c "$work/user"
    cat >"$work/user/CMakeLists.txt" <<'CMAKE'
cmake_minimum_required(VERSION 3.24)
project(user C)
find_package(vicinal 0.1 REQUIRED)
add_executable(shared habitat.c)
target_link_libraries(shared vicinal::vicinal)
add_executable(static habitat.c)
target_link_libraries(static vicinal::vicinal_static)
add_executable(files files.c)
target_link_libraries(files vicinal::vicinal_io)
add_executable(static-files files.c)
target_link_libraries(static-files vicinal::vicinal_io_static)
CMAKE
    quietly as_stranger "$(command -v cmake)" -S user -B user -DCMAKE_PREFIX_PATH="$prefix"
    quietly as_stranger "$(command -v cmake)" --build user
    read -ra flags < <(as_stranger PKG_CONFIG_PATH="${lib[0]}/pkgconfig" pkg-config --cflags --libs vicinal_io)
    as_stranger cc user/habitat.c -o user/by-pkg-config "${flags[@]}" -Wl,-rpath,"${lib[0]}"
    for program in shared static by-pkg-config; do
        [[ $(as_stranger "user/$program" | xargs) == '####.... ####.... ####.... .#...... ........' ]]
    done
    quietly as_stranger user/files
    quietly as_stranger user/static-files
}
