#!/usr/bin/env python3
"""`inspect` and `check` beside cuobjdump. Usage: read.py CUOBJDUMP LIBRARY..."""

import sys
import tempfile
from pathlib import Path

from measure import CUVET, json_of, median, show


def beside_bare_zstd(library: str) -> None:
    """No reader of all kernels can be quicker than decompressing the images that hold them."""
    frames = []
    for module in json_of([CUVET, "inspect", "--json", library])["files"][0]["modules"]:
        kind = "cubin" if any(image["kind"] == "cubin" for image in module["images"]) else "ptx"
        packed = [image for image in module["images"] if image["compression"] == "zstd"]
        frames += [f"{module['offset']} {n}\n" for n, i in enumerate(packed) if i["kind"] == kind]
    if not frames:
        return
    with tempfile.TemporaryDirectory() as work:
        listed = Path(work) / "frames"
        listed.write_text("".join(frames))
        bare = median([str(Path(CUVET).with_name("bench_zstd")), library, str(listed)]).seconds
    ours = median([CUVET, "inspect", "--kernels", library]).seconds
    print(f"  bare zstd on its {len(frames):,} frames: {bare:.3f} s")
    print(f"  time over that of bare zstd: {ours / bare:.2f}")


def main(cuobjdump: str, *libraries: str) -> None:
    for library in libraries:
        theirs = {flag: median([cuobjdump, flag, library], 3) for flag in ("-lelf", "-res-usage")}
        for words, flag, least in [
            ("inspect", "-lelf", 40),
            ("check --gpu H100 --driver 580", "-lelf", 25),
            ("inspect --kernels", "-res-usage", 4),
        ]:
            ours, other = median([CUVET, *words.split(), library]), theirs[flag]
            print(
                f"{Path(library).name} {words}: {ours.seconds:.3f} s, {ours.peak_mib:.0f} MiB; "
                f"cuobjdump {flag}: {other.seconds:.2f} s, {other.peak_mib:.0f} MiB"
            )
            show("  times faster", other.seconds / ours.seconds, least=least)
            show("  share of its memory", ours.peak_mib / other.peak_mib, most=0.25)
        beside_bare_zstd(library)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
