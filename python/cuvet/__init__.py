"""Will this CUDA program run on that GPU with that driver?

>>> cuvet.check("libdemo.so", gpu="H100", driver="535").verdict
'native'
"""

from __future__ import annotations

import os
from typing import Iterable, Mapping, Union

from ._locate import PathLike, environment_paths, resolve
from ._program import CuvetError, run_json
from ._results import (
    CheckResult,
    Diagnosis,
    FileResult,
    Finding,
    Image,
    InspectedFile,
    Inspection,
    Module,
    Remedy,
    TargetResult,
    Verdict,
)

__all__ = [
    "CheckResult",
    "CuvetError",
    "Diagnosis",
    "FileResult",
    "Finding",
    "Image",
    "InspectedFile",
    "Inspection",
    "Module",
    "Remedy",
    "TargetResult",
    "Verdict",
    "check",
    "doctor",
    "inspect",
]

Paths = Union[PathLike, Iterable[PathLike], None]


def _paths(paths: Paths) -> list[str]:
    if paths is None:
        return ["--", *environment_paths()]
    each = [paths] if isinstance(paths, (str, os.PathLike)) else paths
    return ["--", *(found for path in each for found in resolve(path))]


def check(
    path: Paths = None,
    *,
    gpu: str | int | Iterable[str] | None = None,
    driver: str | int | None = None,
    cpu: str | None = None,
    env: Mapping[str, str] | None = None,
    deps: bool = False,
    strict: bool = False,
) -> CheckResult:
    """Judges files, folders, archives or installed packages, none of which is imported.

    With no path, judges this Python environment; with no GPU, for this machine's. Raises CuvetError
    for a bad GPU, driver or CPU, or a path that cannot be opened.
    """
    gpus = [] if gpu is None else [gpu] if isinstance(gpu, (str, int, float)) else gpu
    words = [f"--gpu={name}" for name in gpus]
    words += [f"--env={name}={value}" for name, value in (env or {}).items()]
    words += [f"--cpu={cpu}"] * (cpu is not None)
    words += (
        [f"--driver={driver}"] * (driver is not None) + ["--deps"] * deps + ["--strict"] * strict
    )
    return CheckResult.of(run_json("check", *words, *_paths(path)))


def inspect(path: Paths = None, *, kernels: bool = False, sizes: bool = False) -> Inspection:
    """Lists the device code in files. What `kernels` and `sizes` add is in the result's `json`."""
    return Inspection.of(
        run_json("inspect", *["--kernels"] * kernels, *["--sizes"] * sizes, *_paths(path))
    )


def doctor() -> Diagnosis:
    """Examines this machine's driver and GPUs, without loading the driver into this process."""
    return Diagnosis.of(run_json("doctor"))
