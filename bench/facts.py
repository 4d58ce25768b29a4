#!/usr/bin/env python3
"""Saved facts beside the package that they describe. Usage: facts.py WHEEL"""

import sys
import tempfile
from pathlib import Path

from measure import CUVET, median, once, show

CHECK = [CUVET, "check", "--gpu", "H100", "--driver", "580"]


def main(wheel: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        facts = Path(work) / "facts"
        once([CUVET, "inspect", wheel, "--save", str(facts)])
        whole, saved = median([*CHECK, wheel], 3), median([*CHECK, str(facts)], 21)
        print(
            f"{Path(wheel).name}: {whole.seconds:.2f} s; its facts: {saved.seconds * 1000:.1f} ms"
        )
        show("  MB saved", facts.stat().st_size / 1e6, most=1)
        show("  times faster", whole.seconds / saved.seconds, least=100)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
