#!/usr/bin/env python3
"""`check` on a wheel beside `unzip -tq`, which only inflates it. Usage: wheel.py WHEEL"""

import statistics
import sys
from pathlib import Path

from measure import CUVET, once, show


def main(wheel: str) -> None:
    check = [CUVET, "check", wheel, "--gpu", "H100", "--driver", "580"]
    once(check)  # warms the page cache
    # They take turns, so that a change in the machine's load meets both.
    pairs = [(once(check), once(["unzip", "-tq", wheel])) for _ in range(3)]
    ours, theirs = (statistics.median(cost.seconds for cost in costs) for costs in zip(*pairs))
    print(f"{Path(wheel).name}: {ours:.2f} s; unzip -tq: {theirs:.2f} s")
    show("  times faster", theirs / ours, least=4)
    show("  peak MiB", max(cost.peak_mib for cost, _ in pairs), most=953)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
