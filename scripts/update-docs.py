#!/usr/bin/env python3
"""Rewrites the parts of the manual that come from the program. With --check, it only names them."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("CUVET_BUILD", ROOT / "build/release"))
GENERATED = {"docs/reference/commands.md": "markdown", "docs/reference/reasons.md": "reasons"}
# The examples use the tests' own catalog, so that a refresh of the built-in one changes no page.
VARIABLES = {
    "PATH": f"{BUILD}:/usr/bin:/bin",
    "CUVET_BUILT_IN_CATALOG": str(ROOT / "tests/data/saved/releases-2.catalog"),
    "CUVET_OFFLINE": "1",
}


def output_of(command: str) -> str:
    done = subprocess.run(command, shell=True, cwd=ROOT, env=VARIABLES, capture_output=True)
    if done.stderr or not done.stdout:
        sys.exit(f"{command}: {done.stderr.decode() or 'it printed nothing'}")
    return done.stdout.decode().rstrip() + "\n"


def current_pages() -> dict[Path, str]:
    pages = {ROOT / path: output_of(f"cuvet --generate {kind}") for path, kind in GENERATED.items()}
    for page in {ROOT / "README.md", *ROOT.glob("docs/**/*.md")} - set(pages):
        pages[page] = re.sub(
            r"^(```console\n\$ (.*)\n)(?:(?!```).*\n)*",
            lambda block: block[1] + output_of(block[2]),
            page.read_text(),
            flags=re.M,
        )
    return pages


def main() -> None:
    for page, text in current_pages().items():
        if page.exists() and page.read_text() == text:
            continue
        if "--check" in sys.argv:
            sys.exit(f"{page.relative_to(ROOT)} is out of date; run scripts/update-docs.py")
        page.write_text(text)


if __name__ == "__main__":
    main()
