"""The loader as it is. Where this machine can show it, the real one is the oracle."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from builders import Host, cubin, dll, docker_image, fatbin, tarred, write
from harness import check, findings, outcome

GOOD = fatbin(cubin(90))
NAME = "libcufft.so.77"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64's loader")


@pytest.fixture
def library(tmp_path):
    return Host(exports=["cufftPlan"]).library(tmp_path / "lib" / NAME)


@pytest.fixture
def app(tmp_path, library):
    return Host([GOOD], imports=["cufftPlan"]).program(tmp_path / "bin/app", library)


def both_run(app, cwd=None, **variables):
    """What the real loader and cuvet say."""
    variables = {name: str(value) for name, value in variables.items()}
    real = subprocess.run(app, env=variables, cwd=cwd, capture_output=True).returncode == 0
    flags = [f"--env={name}={value}" for name, value in variables.items()]
    return real, check(app, "H100", "580", "--deps", *flags, cwd=cwd)["verdict"] == "native"


def test_empty_entries_and_preloads(app, library):
    assert both_run(app, library.parent, LD_LIBRARY_PATH="/nowhere:") == (True, True)
    assert both_run(app, library.parent, LD_LIBRARY_PATH="/nowhere") == (False, False)
    assert both_run(app, LD_PRELOAD=library) == (True, True)


@on_x86
def test_hwcaps(app, library, tmp_path):
    write(tmp_path / "caps/glibc-hwcaps/x86-64-v2" / NAME, library.read_bytes())
    assert both_run(app, LD_LIBRARY_PATH=tmp_path / "caps") == (True, True)


def in_image(tmp_path, app, files):
    image = docker_image({"app": app.read_bytes(), **files})
    return outcome(write(tmp_path / "image.tar", image), "H100")[0]


@on_x86
def test_the_distributions_own_default_folders(app, library, tmp_path):
    loader = Path("/lib64/ld-linux-x86-64.so.2")
    listed = subprocess.run([loader, "--help"], capture_output=True, text=True).stdout
    for folder in ("usr/lib64", "usr/lib"):
        files = {
            f"lib64/{loader.name}": loader.read_bytes(),
            f"{folder}/{NAME}": library.read_bytes(),
        }
        searched = f"/{folder} (system search path)" in listed
        assert in_image(tmp_path, app, files) == ("native" if searched else "fails")


@pytest.mark.parametrize("form", ["new", "compat"])
def test_the_cache_leads_where_no_configuration_does(app, library, tmp_path, form):
    ldconfig = shutil.which("ldconfig", path=os.defpath + ":/sbin:/usr/sbin")
    cache, conf = tmp_path / "cache", write(tmp_path / "conf", f"{library.parent}\n")
    command = [ldconfig, "-X", "-i", "-c", form, "-C", cache, "-f", conf]
    subprocess.run(command, check=True, capture_output=True)
    files = {str(library)[1:]: library.read_bytes()}
    assert in_image(tmp_path, app, files) == "fails"
    assert in_image(tmp_path, app, files | {"etc/ld.so.cache": cache.read_bytes()}) == "native"
    assert in_image(tmp_path, app, files | {"etc/ld.so.cache": cache.read_bytes()[:99]}) == "fails"


def test_an_images_working_folder(app, library, tmp_path):
    for folder, verdict in [("/opt", "native"), ("/", "fails")]:
        config = {"config": {"WorkingDir": folder, "Env": ["LD_LIBRARY_PATH=/usr/local/lib:"]}}
        manifest = [{"Config": "c.json", "RepoTags": None, "Layers": ["layer.tar"]}]
        files = {
            "layer.tar": tarred({"app": app.read_bytes(), f"opt/{NAME}": library.read_bytes()}),
            "c.json": json.dumps(config).encode(),
            "manifest.json": json.dumps(manifest).encode(),
        }
        assert outcome(write(tmp_path / "image.tar", tarred(files)), "H100")[0] == verdict


def test_drive_letters_in_path(tmp_path):
    path = write(tmp_path / "k.dll", dll(GOOD, imports=[("cudart64_12.dll", "cudaMalloc")]))
    write(tmp_path / "cuda/cudart64_12.dll", dll())
    result = check(path, "H100", None, "--deps", "--env", r"PATH=C:\CUDA\bin;D:\x", code=1)
    assert "/mnt/c/CUDA/bin, /mnt/d/x" in findings(result)["missing-library"]["evidence"][0]
    assert check(path, "H100", None, "--deps", "--env", rf"PATH=C:\x;{tmp_path}\cuda", code=0)


@pytest.mark.parametrize(
    "folder, data, code", [("wsl/lib", b"", 0), ("copy", b"\0libdxcore.so", 0), ("copy", b"", 1)]
)
def test_wsls_small_libcuda_is_no_stub(tmp_path, folder, data, code):
    driver = Host(data=data).library(tmp_path / folder / "libcuda.so.1")
    app = Host([GOOD], runtime=12040).library(tmp_path / "libk.so")
    result = check(app, "H100", "580", "--deps", env={"LD_LIBRARY_PATH": driver.parent}, code=code)
    assert ("stub-driver" in findings(result)) == bool(code)
