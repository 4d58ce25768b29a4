#!/usr/bin/env python3
"""`warm` on a GPU, with NPP from toolkit 10.1. Usage: warm.py NPP_FOLDER"""

import os
import sys
import tempfile

from measure import CUVET, json_of, npp_first_calls, show
from npp import LIBRARIES


def main(folder: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        env = {"CUDA_CACHE_PATH": cache}
        warmed = json_of(
            [CUVET, "warm", "--json", *(f"{folder}/{name}" for name in LIBRARIES)], env
        )
        first, second = (npp_first_calls(folder, env)["seconds"] for _ in range(2))
    times = [module["seconds"] for module in warmed["modules"]]
    ptx_mib = sum(module["ptx_bytes"] for module in warmed["modules"]) / 2**20
    bound = max(*times, sum(times) / len(os.sched_getaffinity(0)))
    print(
        f"warm: {warmed['seconds']:.1f} s for {len(times)} modules, {ptx_mib:.1f} MiB of PTX, into "
        f"{warmed['cache']['size'] / 2**20:.0f} MiB; "
        f"slowest {max(times):.1f} s, all {sum(times):.0f} s"
    )
    show(
        "  over the larger of the slowest module and all over cores",
        warmed["seconds"] / bound,
        most=1.15,
    )
    print(f"first calls after warm: {first:.2f} s; in a second run: {second:.2f} s")
    show("  first over second", first / second, most=1.5)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
