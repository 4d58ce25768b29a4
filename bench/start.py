#!/usr/bin/env python3
"""Start-up on a small file, beside /bin/true."""

import os
import statistics
import time
from pathlib import Path

from measure import CUVET, show

EXAMPLE = str(Path(__file__).resolve().parents[1] / "examples/saxpy.fatbin")


def seconds(command: list[str]) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    os.waitpid(os.posix_spawn(command[0], command, {}, file_actions=quiet), 0)
    return time.perf_counter() - start


if __name__ == "__main__":
    for words in (["inspect"], ["check", "--gpu", "H100", "--driver", "580"]):
        pairs = [(seconds([CUVET, *words, EXAMPLE]), seconds(["/bin/true"])) for _ in range(500)]
        ours, bare = (statistics.median(times) for times in zip(*pairs))
        show(f"{words[0]}: {ours * 1000:.2f} ms over {bare * 1000:.2f} ms", ours / bare, most=3)
