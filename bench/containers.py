#!/usr/bin/env python3
"""`check` on a squashfs of a folder, beside unsquashfs. Usage: containers.py FOLDER"""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import CUVET, median, once, show

TARGET = ["--gpu", "H100", "--driver", "580"]


def beside_unsquashfs(folder: str, codec: str, work: Path) -> None:
    image, out = str(work / f"{codec}.sqsh"), work / "out"
    subprocess.run(["mksquashfs", folder, image, "-comp", codec], check=True, capture_output=True)
    unpacking = []
    for _ in range(3):
        unpacking.append(once(["unsquashfs", "-d", str(out), image]).seconds)
        shutil.rmtree(out)
    theirs = statistics.median(unpacking)
    ours = median(["prlimit", f"--as={1 << 30}", CUVET, "check", image, *TARGET], 3)
    print(f"{codec}: {ours.seconds:.2f} s, {ours.peak_mib:.0f} MiB; unsquashfs {theirs:.2f} s")
    show("  time over that of unsquashfs", ours.seconds / theirs, most=1)


def main(folder: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        for codec in ("gzip", "zstd", "lz4", "lzo", "xz"):
            beside_unsquashfs(folder, codec, Path(work))


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
