#!/usr/bin/env python3
"""Checks that src/ keeps to the layers of src/README.md. Usage: check-layers.py [SRC]"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include only itself and those before it.
LAYERS = (
    "shim base platform formats/object formats/fatbin formats/archive formats/python model rules "
    "driver worker runtime formats/conda source extract store resolve judge trace machine fleet "
    "rewrite catalog project installer flags remedy pick explain app report cli api"
).split()
READERS = {"source", "extract", "store", "resolve"}
BARRED = {
    "model": {"platform"},
    "rules": {"platform"},
    "runtime": {"formats/archive"},
    "judge": {"platform", "driver", *READERS},
    "report": {"platform", "judge", *READERS},
    "api": {"cli"},
}
# Reports on large libraries are worded on several threads.
ALLOWED = {("report", "platform/parallel.hpp")}
NO_FILES = {"base", "model", "rules", "judge", "report"}
OS_HEADER = re.compile(
    r"(sys|linux)/.*|(unistd|fcntl|dlfcn|poll|glob|pwd|sched|dirent|spawn|fnmatch|malloc|elf|windows)\.h"
)
FILE_HEADER = re.compile(r"filesystem|fstream|iostream|cstdio")
PUBLIC = {"api", "runtime"}


def layer_of(path: str) -> str | None:
    return next((layer for layer in LAYERS if path.startswith(layer + "/")), None)


def faults_in(name: str, text: str) -> Iterator[str]:
    layer = layer_of(name)
    if layer is None:
        yield "is in no known layer"
        return
    for header in re.findall(r'^#include "(.*)"', text, re.M):
        other = layer_of(header)
        if other is None or (layer, header) in ALLOWED:
            continue
        if LAYERS.index(other) > LAYERS.index(layer) or other in BARRED.get(layer, ()):
            yield f"may not include {header}"
    for header in re.findall(r"^#include <(.*)>", text, re.M):
        if OS_HEADER.fullmatch(header) and not re.fullmatch(
            r".*_(posix|win32)\.cpp|platform/win32\.hpp|shim/\w+\.cpp", name
        ):
            yield f"includes <{header}>, which is for *_posix.cpp and *_win32.cpp"
        if FILE_HEADER.fullmatch(header) and layer in NO_FILES:
            yield f"includes <{header}>, but {layer}/ does no I/O"
        if header.startswith("nlohmann") and LAYERS.index(layer) <= LAYERS.index("runtime"):
            yield "brings JSON into the runtime library"
    own = layer.split("/")[-1]
    for namespace in re.findall(r"^namespace cuvet::(?:inline )?(\w+)", text, re.M):
        if namespace != own:
            yield f"opens the namespace {namespace}, not {own}"
    public = layer in PUBLIC or name.endswith("public_names.cpp")
    if not public and re.search(r"^namespace cuvet \{", text, re.M):
        yield f"should open cuvet::{own}"


def main(root: Path) -> int:
    faults = [
        f"{path}: {fault}"
        for path in sorted(root.rglob("*.[ch]pp"))
        for fault in faults_in(path.relative_to(root).as_posix(), path.read_text())
    ]
    print("\n".join(faults) or "layers: clean")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1] / "src")))
