"""Print the benchmark tables as Markdown."""

import argparse
from collections.abc import Callable

import vicinal
from bench import (
    chunks,
    contours,
    coverage,
    edges,
    everyday,
    focal,
    grains,
    habitat,
    habitat_files,
    landscape,
    large,
    objects,
    polygons,
    rules,
    signals,
    sweeps,
    timing,
    volumes,
)

ON_CPU: dict[str, list[Callable[[], None]]] = {
    "everyday": [everyday.on_cpu],
    "landscape": [landscape.on_cpu],
    "habitat": [habitat.on_cpu, habitat_files.run],
    "focal": [focal.on_cpu],
    "edges": [edges.on_cpu],
    "signal": [signals.on_cpu],
    "grains": [grains.on_cpu],
    "contours": [contours.on_cpu],
    "polygons": [polygons.on_cpu],
    "coverage": [coverage.on_cpu],
    "apply": [rules.on_cpu],
    "objects": [objects.on_cpu],
    "volumes": [volumes.on_cpu],
    "dask": [chunks.on_cpu],
    "national": [large.national, large.national_objects],
    "scaling": [large.scaling],
    "sweeps": [sweeps.on_cpu, sweeps.cores],
}
ON_GPU: dict[str, list[Callable[[], None]]] = {
    "everyday": [everyday.on_gpu],
    "landscape": [landscape.on_gpu],
    "habitat": [habitat.on_gpu, habitat.launches],
    "focal": [focal.on_gpu],
    "edges": [edges.on_gpu],
    "signal": [signals.on_gpu],
    "grains": [grains.on_gpu],
    "contours": [contours.on_gpu],
    "polygons": [polygons.on_gpu],
    "apply": [rules.on_gpu],
    "objects": [objects.on_gpu],
    "volumes": [volumes.on_gpu],
    "sweeps": [sweeps.on_gpu, sweeps.choices, sweeps.cores],
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("operations", nargs="*", help=f"any of {', '.join(ON_CPU)}; default: all")
    parser.add_argument("--gpu", action="store_true", help="time the GPU instead of the CPU")
    arguments = parser.parse_args()
    benchmarks = ON_GPU if arguments.gpu else ON_CPU
    info = vicinal.info()
    if arguments.gpu and not info.gpus:
        parser.error("there is no usable GPU")
    print(f"{timing.cpu_name()}, {info.threads} threads, {info.isa}", *info.gpus, sep="; ")
    for operation in arguments.operations or benchmarks:
        if operation not in benchmarks:
            print(f"\n{operation} has no benchmark")
        for benchmark in benchmarks.get(operation, []):
            benchmark()


main()
