"""A conda channel on this machine, for the tests that have micromamba solve."""

import hashlib
import json

from builders import Host, tarred, write
from environments import kernels


class Channel:
    def __init__(self, folder):
        self.folder = folder
        self.records = {}
        write(folder / "noarch/repodata.json", "{}")

    def add(self, name, version, *archs, build="h0_0", depends=(), files=None, **record):
        """A package with kernels for these GPUs, or with none. Returns its path in the channel."""
        record = {
            "name": name,
            "version": version,
            "build": build,
            "build_number": 0,
            "depends": list(depends),
            "subdir": "linux-64",
            **record,
        }
        files = {"info/index.json": json.dumps(record).encode(), **(files or {})}
        if archs:
            library = Host(kernels(*archs)).library(self.folder / f"lib{name}.so")
            files[f"lib/{library.name}"] = library.read_bytes()
        files["info/files"] = "\n".join(f for f in files if not f.startswith("info/")).encode()
        data = tarred(files, "bz2")
        path = f"linux-64/{name}-{version}-{build}.tar.bz2"
        write(self.folder / path, data)
        hashes = {"sha256": hashlib.sha256(data).hexdigest(), "md5": hashlib.md5(data).hexdigest()}
        self.records[path.partition("/")[2]] = {**record, **hashes, "size": len(data)}
        write(self.folder / "linux-64/repodata.json", json.dumps({"packages": self.records}))
        return path
