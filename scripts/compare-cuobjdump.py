#!/usr/bin/env python3
"""Compares cuvet's image counts and kernel resources with cuobjdump's.

Usage: compare-cuobjdump.py CUVET CUOBJDUMP FILE...

cuobjdump reads only nvcc's own sections, so only those are compared. Use cuobjdump 12.9 for files
from older toolkits: 13 refuses architectures below sm_75.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections import Counter

RESOURCES = re.compile(r" Function (\S+):\n +REG:(\d+) STACK:(\w+) SHARED:(\d+)")


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def compare(cuvet: str, cuobjdump: str, path: str) -> bool:
    files = json.loads(output(cuvet, "inspect", "--kernels", "--json", path))["files"]
    modules = [m for file in files for m in file["modules"] if "nv_" in (m["section"] or "nv_")]
    images = [image for module in modules for image in module["images"]]
    ours = Counter(
        (k["name"], k["registers"], k["stack"] or 0, k["shared"])
        for image in images
        if image["kind"] == "cubin"
        for k in image["kernels"]
    )
    # cuobjdump also lists device functions; those are the names that we have in no cubin.
    kernels = {name for name, *_ in ours}
    usage = subprocess.run([cuobjdump, "-all", "-res-usage", path], capture_output=True, text=True)
    listed = RESOURCES.findall(usage.stdout)
    theirs = Counter(
        (name, int(registers), int(stack) if stack.isdigit() else 0, int(shared))
        for name, registers, stack, shared in listed
        if name in kernels
    )
    if usage.returncode != 0:
        print(f"cuobjdump gave up on {path}; only what it listed is compared")
        ours &= theirs
    counts = [sum(image["kind"] == kind for image in images) for kind in ("cubin", "ptx")]
    wanted = [output(cuobjdump, "-all", flag, path).count(" file ") for flag in ("-lelf", "-lptx")]
    same = counts == wanted and ours == theirs
    print(
        f"{'same' if same else 'DIFFERENT'}: {path}: cubins, PTX {counts} against {wanted}; "
        f"{sum(ours.values())} kernels against {sum(theirs.values())}, "
        f"and {len(listed) - sum(theirs.values())} device functions"
    )
    if ours != theirs:
        print("  cuvet:", list(ours - theirs)[:2], "\n  cuobjdump:", list(theirs - ours)[:2])
    return same


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    results = [compare(sys.argv[1], sys.argv[2], path) for path in sys.argv[3:]]
    sys.exit(0 if all(results) else 1)
