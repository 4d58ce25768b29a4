#!/usr/bin/env python3
"""`check` on a wheel and an environment. Usage: packages.py CUOBJDUMP WHEEL SITE_PACKAGES"""

import shutil
import sys
import tempfile
from pathlib import Path

from measure import CUVET, median, once, show

CHECK = [CUVET, "check", "--gpu", "H100", "--driver", "580"]
LIST = 'find "$1" -type f \\( -name "*.so" -o -name "*.so.*" \\) -exec "$0" -lelf {} \\;'


def compare(path: str, theirs: float, least: int, *flags: str) -> None:
    ours = median([*CHECK, path, *flags], 3)
    print(f"{Path(path).name}: {ours.seconds:.2f} s against {theirs:.1f} s")
    show("  times faster", theirs / ours.seconds, least=least)
    show("  peak MiB", ours.peak_mib, most=953)


def many_files(folder: Path, count: int) -> float:
    example = Path(__file__).resolve().parents[1] / "examples/saxpy.fatbin"
    for i in range(count):
        (folder / str(i // 50)).mkdir(parents=True, exist_ok=True)
        shutil.copy(example, folder / str(i // 50) / f"{i}.fatbin")
    return median([*CHECK, str(folder)]).seconds


def main(cuobjdump: str, wheel: str, site: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        script = f'unzip -q "$2" -d "$1"; {LIST}'
        compare(wheel, once(["sh", "-c", script, cuobjdump, f"{work}/wheel", wheel]).seconds, 3)
        compare(site, median(["sh", "-c", LIST, cuobjdump, site], 1).seconds, 30, "--deps")
        small, large = (many_files(Path(work) / str(count), count) for count in (2000, 20000))
        show("time for 20,000 files over that for 2,000", large / small, most=12)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__)
