#!/usr/bin/env python3
"""Verdicts beside labels. Usage: verdicts.py LABELS FOLDER, where FOLDER holds the wheels"""

import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import CUVET, once

RUNS = {"native", "jit", "no-device-code"}
AGREES = {"runs": RUNS, "fails": {"fails"}, "runs-or-partial": RUNS | {"partial"}}


def verdict_of(facts: Path, gpu: str, driver: str) -> str:
    command = [CUVET, "check", str(facts), "--gpu", gpu, "--driver", driver, "--json"]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    return str(report["results"][0]["verdict"])


def main(labels: str, folder: str) -> None:
    outcomes: Counter[str] = Counter()
    with open(labels, newline="") as table, tempfile.TemporaryDirectory() as work:
        for row in csv.DictReader(table):
            if row["truth"] not in AGREES:
                continue
            facts = Path(work) / f"{row['wheel']}.cuvet"
            if not facts.exists():
                once([CUVET, "inspect", str(Path(folder) / row["wheel"]), "--save", str(facts)])
            verdict = verdict_of(facts, row["gpu"], row["driver"])
            if verdict in AGREES[row["truth"]]:
                outcomes["agree"] += 1
                continue
            outcomes["false passes" if row["truth"] == "fails" else "false alarms"] += 1
            print(f"{row['wheel']} on {row['gpu']}: {verdict}, labelled {row['truth']}")
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
