"""`python -m cuvet`: the command, where a path may also be a package's name or be left out."""

from __future__ import annotations

import os
import signal
import subprocess
import sys

from ._locate import environment_paths, resolve, this_python
from ._program import PROGRAM, environment

# The flags of check, inspect and warm that take no value.
SWITCHES = (
    "--json",
    "--deps",
    "--strict",
    "--modules",
    "--kernels",
    "--sizes",
    "--status",
    "--download",
    "--offline",
    "--no-index",
    "--pre",
    "--upgrade",
    "-U",
    "--no-deps",
    "--no-config",
    "--variant",
    "--help",
    "-h",
    "--",
)


def expand(words: list[str]) -> list[str]:
    if words[:1] in (["check"], ["pick"]) and not any(w.startswith("--python") for w in words):
        words = [words[0], f"--python={this_python()}", *words[1:]]
    if not words or words[0] not in ("check", "inspect", "warm"):
        return words
    expanded, has_path = (
        words[:1],
        any(w.startswith(("-r", "--requirement", "--used", "--config")) for w in words),
    )
    for before, word in zip(words, words[1:]):
        is_value = before.startswith("-") and "=" not in before and before not in SWITCHES
        is_path = not is_value and not word.startswith("-")
        expanded += resolve(word) if is_path else [word]
        has_path |= is_path
    if has_path:
        return expanded
    # What a project promises of its releases is not about the environment that it is made in.
    return (
        expanded[:1] + ["--no-config"] * (words[0] == "check") + expanded[1:] + environment_paths()
    )


if __name__ == "__main__":
    if sys.platform == "win32":  # which has no exec that keeps the exit code
        sys.exit(subprocess.call([PROGRAM, *expand(sys.argv[1:])], env=environment()))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on
    os.execve(PROGRAM, ["cuvet", *expand(sys.argv[1:])], environment())
