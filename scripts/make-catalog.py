#!/usr/bin/env python3
"""Makes a catalog for `cuvet pick` from the wheels of an index. See docs/concepts/catalog.md.

Each wheel is downloaded once, read, and deleted. What was read stays in the work folder, so a run
that was stopped goes on where it was. Options after `--` go to pip, such as --index-url.
Needs pip and the `packaging` package.
"""

from __future__ import annotations

import argparse
import csv
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import date
from email import message_from_bytes
from fnmatch import fnmatch
from itertools import zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zipfile import ZipFile

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).resolve().parent.parent
# For each platform, the platform tags that fit it and the values of its markers.
PLATFORMS = {
    "linux-x86_64": (r"(^|\.)(many)?linux\w*_x86_64", "linux", "Linux", "x86_64"),
    "linux-aarch64": (r"(^|\.)(many)?linux\w*_aarch64", "linux", "Linux", "aarch64"),
    "windows-x86_64": (r"win_amd64", "win32", "Windows", "AMD64"),
}
LEGACY_GLIBC = {"1": 5, "2010": 12, "2014": 17}
# pip's verbose log has such a line for every file of a package, whatever its tags.
LINK = re.compile(r"(?:https?|file)://\S*/([^/\s#]+)\.whl\S*(?:.*\(requires-python:([^)]*)\))?")


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Wheel:
    name: str
    version: str
    tags: str  # "cp311-cp311-win_amd64"

    def __str__(self) -> str:
        return f"{self.name.replace('-', '_')}-{self.version}-{self.tags}.whl"

    def fits(self, platform: str) -> bool:
        own = self.tags.split("-")[2]
        return own == "any" or re.search(PLATFORMS[platform][0], own) is not None

    def glibc(self) -> int:
        """The N of the oldest glibc 2.N that it takes, or 0 if it is no manylinux wheel."""
        found = re.findall(r"manylinux(?:_2_(\d+)|(\d+))_", self.tags)
        return min((int(minor or LEGACY_GLIBC[name]) for minor, name in found), default=0)

    def python(self, preferred: str) -> str:
        """A Python that takes it."""
        python, abi, _ = self.tags.split("-")
        own = f"3.{python.split('.')[0][3:]}" if python.startswith("cp3") else preferred
        return max(own, preferred, key=Version) if abi == "abi3" else own


def run(command: list[Any], allowed: tuple[int, ...] = (0,), folder: Path | None = None) -> str:
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False)
    if done.returncode not in allowed:
        raise Failure(f"{Path(command[0]).name} {command[1]} {command[2]} failed:\n{done.stderr}")
    return done.stdout


def series_of(version: str) -> tuple[int, ...]:
    """What its patches have in common: 2.4 for 2.4.1, and 0.0.28 for 0.0.28.post1."""
    numbers = Version(version).release
    return numbers[: 3 if numbers[:2] == (0, 0) else 2]


def kept(path: Path, value: Any) -> Any:
    """Writes all of the file or nothing, since its presence marks a step as done."""
    path.with_suffix(".part").write_text(json.dumps(value))
    path.with_suffix(".part").replace(path)
    return value


def releases_in(log: str) -> dict[str, Any]:
    """Each final release that has a wheel, with its wheels' tags and the Pythons that it takes."""
    offered = re.search(r"^Available versions: (.*)", log, re.MULTILINE)
    installable = set(re.findall(r"Found link .*, version: (\S+)", log))
    # pip finds the files of a yanked release, but does not offer it.
    yanked = installable - set(offered[1].split(", ") if offered else [])
    releases: dict[str, Any] = {}
    for stem, python in LINK.findall(log):
        parts = unquote(stem).split("-")
        version, tags = parts[1], "-".join(parts[-3:])
        wanted = any(Wheel("", version, tags).fits(platform) for platform in PLATFORMS)
        if not wanted or version in yanked or Version(version).is_prerelease:
            continue
        release = releases.setdefault(version, {"tags": [], "python": python})
        # Wheels for PyPy and for free-threaded Python are left out.
        if tags not in release["tags"] and re.match(r"(cp3|py)[\w.]*-(?!cp\d+t)", tags):
            release["tags"].append(tags)
    return releases


class Maker:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.work: Path = options.work.resolve()
        self.work.mkdir(parents=True, exist_ok=True)
        with options.plan.open(encoding="utf-8-sig", newline="") as plan:
            self.plan = list(csv.DictReader(plan))
        self.listings: dict[str, dict[str, Any]] = {}
        self.reused: dict[Wheel, Any] = {}
        if options.reuse:
            listed = run([options.cuvet, "catalog", "--only", options.reuse, "--json"])
            for each in json.loads(listed)["wheels"]:
                self.reused[Wheel(each["name"], each["version"], each["tags"])] = each

    def pip(self, *words: Any, allowed: tuple[int, ...] = (0,)) -> str:
        return run([sys.executable, "-m", "pip", *words, *self.options.pip], allowed)

    def listing(self, name: str) -> dict[str, Any]:
        path = self.work / f"{name}.listing"
        if not path.exists():
            log = self.pip("index", "versions", "-vv", name, allowed=(0, 1))
            # A folder of wheels holds those of other packages too.
            own = [line for line in log.splitlines() if "wrong project name" not in line]
            releases = releases_in("\n".join(own))
            if not releases:
                raise Failure(f"the index has no wheel of {name}")
            kept(path, releases)
        if name not in self.listings:
            self.listings[name] = json.loads(path.read_text())
        return self.listings[name]

    def wheel_for(self, name: str, version: str, platform: str) -> Wheel | None:
        """The wheel that stands for the release's others on that platform.

        Of two for one Python, pip takes that for the later glibc, and their contents may differ.
        """
        wheels = [Wheel(name, version, tags) for tags in self.listing(name)[version]["tags"]]
        python = self.options.python
        fitting = sorted((wheel for wheel in wheels if wheel.fits(platform)), key=Wheel.glibc)
        preferred = {wheel.tags.rpartition("-")[0]: wheel for wheel in fitting}.values()
        wheels.sort(key=lambda wheel: (wheel not in self.reused, wheel.python(python) != python))
        return next((wheel for wheel in wheels if wheel in preferred), None)

    def verdicts(self, *what: Any) -> list[Any]:
        command = [self.options.cuvet, "check", *what, "--json", "--fleet", self.options.targets]
        results = json.loads(run(command, (0, 1, 3)))["results"]
        keys = ("verdict", "counts_as", "reason", "module_counts")
        return [
            [
                result["verdict"],
                result["min_driver"],
                sorted(
                    json.dumps([file["path"].partition("!")[2], *(file[key] for key in keys)])
                    for file in result["files"]
                    if file["verdict"] != "no-device-code"
                ),
            ]
            for result in results
        ]

    def read(self, wheel: Wheel) -> Any:
        """Its requirements and its hash. Its facts are saved beside them."""
        path = self.work / f"{wheel}.json"
        if wheel in self.reused or path.exists():
            return self.reused.get(wheel) or json.loads(path.read_text())
        print(f"reading {wheel.name}=={wheel.version}", file=sys.stderr)
        _, abi, platforms = wheel.tags.split("-")
        flags = [f"--python-version={wheel.python(self.options.python)}", f"--abi={abi}"]
        flags += [f"--platform={platform}" for platform in platforms.split(".")]
        flags += ["--only-binary=:all:", "--ignore-requires-python", "--no-deps", "--no-cache-dir"]
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            # `===` keeps pip from taking a local build, 2.8.0+cu126, for 2.8.0.
            self.pip("download", f"{wheel.name}==={wheel.version}", *flags, "--dest", folder)
            file = next(Path(folder).glob("*.whl"))
            if not file.name.endswith(f"-{wheel.tags}.whl"):
                raise Failure(f"pip fetched {file.name} in place of {wheel}")
            facts = self.work / f"{wheel}.cuvet"
            run([self.options.cuvet, "inspect", file.name, "--save", facts], (0, 3), file.parent)
            with ZipFile(file) as archive:
                names = [name for name in archive.namelist() if name.endswith("-info/METADATA")]
                metadata = message_from_bytes(archive.read(min(names, key=len)))
            with file.open("rb") as stream:
                sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        return kept(path, {"requires": metadata.get_all("Requires-Dist", []), "sha256": sha256})

    def with_pins(self, wheel: Wheel, platform: str, extras: set[str]) -> list[Wheel]:
        """The wheel, and what pip would install for it of the packages in the plan."""
        python = wheel.python(self.options.python)
        machine = dict(
            zip(("sys_platform", "platform_system", "platform_machine"), PLATFORMS[platform][1:]),
            python_version=python,
            python_full_version=f"{python}.0",
        )
        found = [wheel]
        for need in map(Requirement, self.read(wheel)["requires"]):
            name = canonicalize_name(need.name)
            applies = need.marker is None or any(
                need.marker.evaluate({**machine, "extra": extra}) for extra in {"", *extras}
            )
            is_planned = any(
                fnmatch(name, row["package"]) and platform in platforms_of(row) for row in self.plan
            )
            if not applies or not is_planned or name == wheel.name:
                continue
            newest_first = sorted(need.specifier.filter(self.listing(name)), key=Version)[::-1]
            wheels = filter(None, (self.wheel_for(name, each, platform) for each in newest_first))
            if newest := next(wheels, None):
                found += self.with_pins(newest, platform, need.extras)
        return found

    def wanted(self, row: dict[str, str], platform: str) -> list[tuple[Wheel, str, set[str]]]:
        """The newest release of each series and those under `also`, most recent first."""
        name = canonicalize_name(row["package"])
        wheels = {each: self.wheel_for(name, each, platform) for each in self.listing(name)}
        allowed = SpecifierSet(row["releases"])
        versions = sorted((each for each in allowed.filter(wheels) if wheels[each]), key=Version)
        newest = {series_of(each): each for each in versions}
        also = versions if row["also"] == "all" else row["also"].split()
        chosen = sorted({*newest.values(), *also}, key=Version, reverse=True)
        extras = set(row["extras"].split())
        return [(wheel, platform, extras) for each in chosen if (wheel := wheels.get(each))]

    def choose(self) -> list[Wheel]:
        """Goes back through all packages in step. A release comes with its pins, or not at all."""
        chosen: dict[Wheel, None] = {}
        rows = [row for row in self.plan if row["releases"]]
        lists = [self.wanted(row, platform) for row in rows for platform in platforms_of(row)]
        for rank in zip_longest(*lists):
            for wheel, platform, extras in filter(None, rank):
                if len(chosen) >= self.options.limit:
                    return list(chosen)
                grown = {**chosen, **dict.fromkeys(self.with_pins(wheel, platform, extras))}
                if len(grown) <= self.options.limit:
                    chosen = grown
        return list(chosen)

    def is_judged_as_its_bytes(self, wheel: Wheel, catalog: Path) -> bool:
        platform = next(platform for platform in PLATFORMS if wheel.fits(platform))
        words = [f"{wheel.name}==={wheel.version}", "--no-deps", "--catalog", catalog]
        pythons = [wheel.python(self.options.python), *(f"3.{minor}" for minor in range(8, 20))]
        allowed = SpecifierSet(self.listing(wheel.name)[wheel.version]["python"])
        words += ["--platform", platform, "--python", next(iter(allowed.filter(pythons)))]
        return self.verdicts(*words) == self.verdicts(self.work / f"{wheel}.cuvet")

    def make(self) -> None:
        wheels = list({**dict.fromkeys(self.reused), **dict.fromkeys(self.choose())})
        new = [wheel for wheel in wheels if wheel not in self.reused]
        manifest = {
            "date": date.today().isoformat(),
            "python": self.options.python,
            "index": self.options.index,
            "reuse": self.options.reuse and str(self.options.reuse),
            "facts": [str(self.work / f"{wheel}.cuvet") for wheel in new],
            "hashes": {str(wheel): self.read(wheel)["sha256"] or "" for wheel in wheels},
            "listed": {wheel.name: self.listing(wheel.name) for wheel in wheels},
        }
        kept(self.work / "manifest.json", manifest)
        draft = self.work / "catalog.draft"
        run([self.options.cuvet, "catalog", "--make", self.work / "manifest.json", "-o", draft])
        wrong = [str(wheel) for wheel in new if not self.is_judged_as_its_bytes(wheel, draft)]
        if wrong:
            raise Failure(f"the catalog does not give the verdicts of {', '.join(wrong)}")
        self.options.output.write_bytes(draft.read_bytes())
        print(f"{self.options.output}: its {len(new)} new wheels have the verdicts of their bytes")


def platforms_of(row: dict[str, str]) -> list[str]:
    platforms = (row.get("platforms") or "linux-x86_64").split()
    if unknown := set(platforms) - set(PLATFORMS):
        raise Failure(f"the plan names {unknown.pop()}, which is none of {', '.join(PLATFORMS)}")
    return platforms


def main() -> None:
    def absolute(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--work", type=Path, required=True, help="the folder that keeps what was read")
    add("--output", type=Path, default=ROOT / "catalog/releases.catalog")
    add("--reuse", type=absolute, help="a catalog whose wheels are kept, and not fetched again")
    add("--plan", type=Path, default=ROOT / "catalog/plan.csv", help="the packages to read")
    add("--targets", type=absolute, default=ROOT / "catalog/targets.csv", help="to compare on")
    add("--cuvet", type=absolute, default=ROOT / "build/release/cuvet")
    add("--limit", type=int, default=500, help="the most wheels to take from the plan")
    add("--python", default="3.11", help="whose wheel is read, where the release has one")
    add("--index", help="the index that `pick` is to name for these wheels")
    add("pip", nargs="*", help="options for pip")
    try:
        Maker(parser.parse_args()).make()
    except (Failure, OSError) as failure:
        sys.exit(f"make-catalog: {failure}")


if __name__ == "__main__":
    main()
