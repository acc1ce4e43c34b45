"""The image's compiled kernels. Running this file bakes them; `restore` hands them to numba at each start.

numba keys its cache on the processor's exact model and features, so kernels compiled for the build machine would miss
almost everywhere else. They are compiled for a family of processors instead. A processor outside the family compiles
its own, and is never given instructions that it lacks. Both steps must come before numba is imported.
"""

import os
import platform
import shutil
from collections.abc import Mapping
from pathlib import Path

from llvmlite.binding import get_host_cpu_features

BAKED = Path(__file__).parents[1] / "kernels"
_V2 = ("cx16", "sahf", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2")
_V3 = (*_V2, "avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")


def family(machine: str, features: Mapping[str, bool]) -> dict[str, str]:
    """The variables that make numba compile for this processor's family; none if it has no family."""
    if machine == "aarch64":  # vectors and fused multiply-add are in its baseline
        return {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    if all(features.get(feature) for feature in _V3):
        return {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}
    return {}


def bake() -> None:
    os.environ.update(family(platform.machine(), get_host_cpu_features()), NUMBA_CACHE_DIR=str(BAKED))
    import sgdlab
    from sgdlab import theory
    from sgdlab.warm import warm_all

    warm_all()
    theory.expected(sgdlab.Problem(sgdlab.simulate("ridge", n=8, d=2)), sgdlab.Method(schedule="shrinking"), epochs=3)


def restore() -> None:
    """numba only reads a cache that it can write to, and a mount would hide one baked there: hence a copy."""
    os.environ.update(family(platform.machine(), get_host_cpu_features()))
    for baked in BAKED.glob("*/*"):
        copy = Path(os.environ["NUMBA_CACHE_DIR"], baked.relative_to(BAKED))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(baked, copy.with_suffix(".part")).replace(copy)  # another replica may be reading it


if __name__ == "__main__":
    bake()
