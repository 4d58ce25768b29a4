#!/usr/bin/env python3
"""`inspect` and `check` beside cuobjdump. Usage: read.py CUOBJDUMP LIBRARY..."""

import sys
from pathlib import Path

from measure import CUVET, median, show


def main(cuobjdump: str, *libraries: str) -> None:
    for library in libraries:
        theirs = {flag: median([cuobjdump, flag, library], 3) for flag in ("-lelf", "-res-usage")}
        for words, flag, least in [
            ("inspect", "-lelf", 40),
            ("check --gpu H100 --driver 580", "-lelf", 15),
            ("inspect --kernels", "-res-usage", 4),
        ]:
            ours, other = median([CUVET, *words.split(), library]), theirs[flag]
            print(
                f"{Path(library).name} {words}: {ours.seconds:.3f} s, {ours.peak_mib:.0f} MiB; "
                f"cuobjdump {flag}: {other.seconds:.2f} s, {other.peak_mib:.0f} MiB"
            )
            show("  times faster", other.seconds / ours.seconds, least=least)
            show("  share of its memory", ours.peak_mib / other.peak_mib, most=0.25)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
