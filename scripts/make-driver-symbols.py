#!/usr/bin/env python3
"""Prints data/driver_symbols.csv. Usage: make-driver-symbols.py TOOLKIT_FOLDER

cudaTypedefs.h dates each revision of a function, but not by its symbol: PFN_cuCtxCreate_v11040 is
cuCtxCreate_v3. cuda.h declares every symbol when it is read as the driver reads it, and the two
are paired in order. Where their counts differ, only the first symbol is dated. Only the headers are
needed, so the nvidia-cuda-runtime wheel will do.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path


def main(toolkit: Path) -> None:
    dates: dict[tuple[str, str], set[int]] = defaultdict(set)
    header = (toolkit / "include/cudaTypedefs.h").read_text()
    for name, date, stream in re.findall(r"\*PFN_(cu\w+?)_v(\d{4,5})(_pt\w\w)?\)", header):
        dates[name, stream].add(int(date))
    symbols: dict[tuple[str, str], list[str]] = defaultdict(list)
    command = ["cc", "-E", "-P", "-D__CUDA_API_VERSION_INTERNAL", str(toolkit / "include/cuda.h")]
    declared = subprocess.check_output(command, text=True)
    pattern = r"\bCUresult\s+((cu\w+?)(?:_v\d)?(_pt\w\w)?)\s*\("
    for symbol, name, stream in set(re.findall(pattern, declared)):
        symbols[name, stream].append(symbol)

    print("symbol,cuda_version,source")
    for key, names in sorted(symbols.items()):
        names.sort(key=lambda symbol: re.findall(r"_v(\d)", symbol))
        paired = names if len(names) == len(dates[key]) else names[:1]
        for symbol, date in zip(paired, sorted(dates[key])):
            if date >= 7000:
                print(f"{symbol},{date // 1000}.{date % 1000 // 10},cudaTypedefs.h")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
