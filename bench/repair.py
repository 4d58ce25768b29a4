#!/usr/bin/env python3
"""`repair` beside the driver's cold JIT, on a GPU. Usage: repair.py NPP_FOLDER GPU"""

import sys
import tempfile

from measure import CUVET, npp_first_calls, once, show


def main(folder: str, gpu: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        repair = once([CUVET, "repair", folder, "--gpu", gpu, "-o", f"{work}/npp"])
        after = npp_first_calls(
            f"{work}/npp", {"CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}
        )
        cold = npp_first_calls(folder, {"CUDA_CACHE_PATH": f"{work}/cache"})
    if after["digest"] != cold["digest"]:
        sys.exit("the repaired library gives other results")
    print(f"repair: {repair.seconds:.1f} s; cold JIT: {cold['seconds']:.1f} s; same results")
    show("  times faster", cold["seconds"] / repair.seconds, least=8)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
