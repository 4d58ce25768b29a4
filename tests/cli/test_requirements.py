"""check on requirements, and catalogs of one's own."""

import json
import os
import shlex
import subprocess
import sys

import pytest
from builders import cubins, fatbin, ptx, wheel, write
from environments import kernels
from harness import CATALOG, CUVET, ROOT, check, findings, report, run, target

SAMPLE = ROOT / "tests/data/saved/releases-1.catalog"


def judged(words, gpu, driver, *flags, **options):
    return report(
        "check", *shlex.split(words), *target(gpu, driver), "--python", "3.11", *flags, **options
    )


@pytest.mark.parametrize(
    ("words", "gpu", "driver", "verdict", "reason"),
    [
        ("torch==2.4.1", "A100", "535", "native", "native"),
        ("torch==2.4.1", "RTX 5090", "570", "fails", "no-image"),
        ("torchvision==0.19.1", "B200", "580", "fails", "no-image"),
        ("torch", "A100", "535", "fails", "runtime-too-new"),
        ("'torch<2.11'", "A100", "535", "native", "native"),
        ("torch==2.4.1+cu118", "A100", "470", "native", "native"),
        ("torch==2.8.0+cpu", "A100", "570", "fails", "cpu-only-build"),
        ("torch==2.8.0 --platform windows", "A100", "570", "fails", "cpu-only-build"),
        ("torch==2.8.0 torchvision==0.19.1", "A100", "570", "fails", "pin-conflict"),
        ("torch==2.16.0 xformers==0.0.35", "A100", "580", "fails", "mixed-cuda-builds"),
        ("torch==2.8.0 bitsandbytes==0.43.3", "A100", "570", "fails", "no-build-for-host"),
        # It is built for CUDA 13 too, but goes on without its extensions.
        ("torch==2.10.0 torchao==0.17.0", "A100", "570", "native", "native"),
        ("'jax[cuda13]'", "A100", "570", "fails", "cubin-too-new"),
        # FlashAttention 3 has most of its modules, but is only for Hopper.
        ("vllm==0.11.2", "B200", "580", "jit", "jit"),
        ("torch==2.4.1 numpy==2", "A100", "535", "native", "native"),
        ("torch==2.4.1 whisperx", "A100", "535", "unknown", "not-in-catalog"),
        ("torch==2.2.2 torchvision", "A100", "535", "native", "native"),
        ("torch==2.0.1", "A100", "535", "native", "native"),
        # This catalog read its wheel for an older glibc, which is a CPU build that pip passes over.
        ("xgboost==3.0.5", "T4", "470", "unknown", "not-in-catalog"),
        ("torch==1.13.1", "A100", "535", "unknown", "not-in-catalog"),
        ("vllm==0.19.1", "GH200", "580", "fails", "cpu-only-build"),
        # It pins some torch, so the newest is not what pip would take.
        ("torch torchvision==0.19.0", "A100", "535", "native", "native"),
    ],
)
def test_verdicts(words, gpu, driver, verdict, reason):
    (result,) = judged(words, gpu, driver)["results"]
    assert (result["verdict"], result["files"][0]["reason"]) == (verdict, reason)


def test_a_file_is_judged_as_pip_would_install_it(tmp_path):
    path = write(
        tmp_path / "deps.txt", "-i https://download.pytorch.org/whl/cu126\ntorch==2.8.0\ntimm\n"
    )
    found = judged(str(path), "GTX 1080 Ti", "535", code=3)["catalog"]
    assert found["releases"][0] == {
        "name": "torch",
        "version": "2.8.0+cu126",
        "source": "documented",
    }
    assert found["not_looked_at"] == ["timm"]
    text = run("check", "torch==2.4.1", "timm>=1", *target("B200"), code=1).stdout
    assert "Not looked at: timm>=1." in text and "nvidia-cufft-cu12" in text


def test_other_text_and_mistyped_paths_are_no_requirements(tmp_path):
    assert "catalog" not in report(
        "check", write(tmp_path / "notes.txt", "Two words.\n"), "--gpu", "T4"
    )
    assert "cannot" in run("check", "libtorch.so", "--gpu", "T4", code=2).stderr


def test_a_wheel_alone_warns_of_a_pin_that_cannot_run(tmp_path):
    path = wheel(tmp_path, "demo", "1", [fatbin(*cubins(80), ptx(80, "8.0"))], ["torch==2.4.1"])
    result = check(path, "RTX 5090", "570")
    assert result["verdict"] == "jit"
    assert "torch==2.4.1" in findings(result)["pin-cannot-run"]["message"]
    assert "pin-cannot-run" not in findings(check(path, "A100", "570"))
    loose = wheel(tmp_path, "demo", "2", kernels(120), ["torch>=2.4"])
    assert "pin-cannot-run" not in findings(check(loose, "RTX 5090", "570"))


@pytest.fixture
def index(tmp_path):
    """A folder of wheels, and the variables that make it pip's only index."""
    folder = tmp_path / "index"
    folder.mkdir()
    wheel(folder, "base", "1.0.0", kernels(60, 70, 80))
    wheel(folder, "base", "1.0.1", kernels(60, 70, 80))
    wheel(folder, "base", "2.0.0", kernels(80, 90, count=40))
    wheel(folder, "addon", "1.0", kernels(70, 80, 90), ["base>=1"])
    wheel(folder, "plain", "1.0", requires=["addon", "torch==2.4.1"])
    write(folder / "trap-1.0.tar.gz", b"never unpacked")
    pip = write(tmp_path / "bin/pip", f'#!/bin/sh\nexec {sys.executable} -m pip "$@"\n')
    pip.chmod(0o755)
    path = f"{pip.parent}:{os.environ['PATH']}"
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder), "PATH": path}


def test_download_fetches_what_the_catalog_lacks_and_what_that_requires(index):
    found = judged("plain", "V100", "535", "--download", env=index, code=1)
    sources = {r["name"]: r["source"] for r in found["catalog"]["releases"]}
    assert (sources["plain"], sources["base"], sources["torch"]) == (
        "downloaded",
        "downloaded",
        "read",
    )
    assert found["results"][0]["files"][0]["path"] == "base-2.0.0-py3-none-any.whl!base/_ops.so"
    only_source = judged("addon trap", "A100", "535", "--download", env=index, code=3)["catalog"]
    assert only_source["not_looked_at"] == ["trap==1.0"] and "trap" in only_source["notes"][0]


def test_a_catalog_of_ones_own(index, tmp_path):
    plan = write(tmp_path / "plan.csv", "package,releases,extras,also\nbase,>=1,,\naddon,>=1,,\n")
    own = tmp_path / "own.catalog"
    words = ["--work", tmp_path / "work", "--plan", plan, "--output", own, "--cuvet", CUVET]

    def make(*more):
        command = [sys.executable, ROOT / "scripts/make-catalog.py", *words, *more]
        done = subprocess.run(command, env={**os.environ, **index}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr.split()[1::2]

    assert make("--limit", "2") == ["base==2.0.0", "addon==1.0"]
    assert make("--index", "https://wheels.example/simple") == ["base==1.0.1"]
    assert report("catalog", "--catalog", own)["packages"]["base"] == ["2.0.0", "1.0.1"]
    found = report("pick", "addon", "--gpu", "V100", env={"CUVET_CATALOG": own}, code=0)
    assert (
        found["command"]
        == "pip install addon==1.0 base==1.0.1 --extra-index-url https://wheels.example/simple"
    )
    (result,) = judged("base==2.0.0", "V100", "535", "--catalog", own)["results"]
    assert result["files"][0]["module_counts"]["failing"] == 40


def test_the_catalog_holds_the_wheel_that_pip_prefers(index, tmp_path):
    for glibc, modules in (("2014", ()), ("_2_28", kernels(80))):
        path = wheel(tmp_path / "index", "twins", "1.0", modules)
        path.rename(path.with_name(f"twins-1.0-py3-none-manylinux{glibc}_x86_64.whl"))
    plan = write(tmp_path / "plan.csv", "package,releases,extras,also\ntwins,>=1,,\n")
    own = tmp_path / "own.catalog"
    words = ["--work", tmp_path / "work", "--plan", plan, "--output", own, "--cuvet", CUVET]
    script = [sys.executable, ROOT / "scripts/make-catalog.py", *words]
    subprocess.run(script, env={**os.environ, **index}, capture_output=True, check=True)
    assert check("twins==1.0", "V100", "535", "--catalog", own)["verdict"] == "fails"
    # Nothing is known of the wheel for the older glibc.
    old = ["--platform", "manylinux2014_x86_64", "--catalog", own, "--offline"]
    assert not report("pick", "twins", "--gpu", "A100", *old)["found"]


def test_the_first_format_still_opens():
    for gpu, verdict in (("A100", "native"), ("B200", "jit"), ("V100", "fails")):
        assert check("demo==1.0", gpu, "580", "--catalog", SAMPLE)["verdict"] == verdict


def test_a_catalog_can_be_reused_with_the_wheels_of_the_first_format(tmp_path):
    listed = {"demo": {"1.0": ["3.11"]}}
    manifest = {
        "date": "2026-01-01",
        "python": "3.11",
        "index": None,
        "facts": [],
        "listed": listed,
    }
    path = write(tmp_path / "manifest.json", json.dumps({**manifest, "reuse": str(SAMPLE)}))
    run("catalog", "--make", path, "-o", tmp_path / "new.catalog", code=0)
    assert (
        check("demo==1.0", "B200", "580", "--catalog", tmp_path / "new.catalog")["verdict"] == "jit"
    )


def test_a_damaged_catalog_is_refused_by_name(tmp_path):
    assert (
        "catalog"
        in run(
            "catalog", "--only", write(tmp_path / "cut", CATALOG.read_bytes()[:-9]), code=3
        ).stderr
    )
    data = SAMPLE.read_bytes()
    for bad in (
        data[:30],
        data[:-9],
        data[:12] + b"\x09" + data[13:],
        data[:-9] + bytes(9),
        b"text",
    ):
        path = write(tmp_path / "bad.catalog", bad)
        assert (
            "catalog" in run("check", "demo==1.0", "--gpu", "T4", "--catalog", path, code=3).stderr
        )


def test_the_built_in_catalog_keeps_its_limits():
    built_in = report("catalog", env={"CUVET_BUILT_IN_CATALOG": ""})["wheels"]
    assert len(built_in) <= 500 and all(len(wheel["sha256"]) == 64 for wheel in built_in)
    assert (ROOT / "catalog/releases.catalog").stat().st_size < 5_000_000


def test_a_release_with_no_wheel_for_the_python_is_no_pass():
    run("check", "torch==2.4.1", "--python", "3.13", *target("A100", "535"), code=3)


def test_a_list_of_packages_in_another_form_is_no_pass(tmp_path):
    path = write(tmp_path / "packages.yml", "name: a\npackages:\n  - pytorch=2.4\n")
    assert "line 1" in run("check", path, "--gpu", "T4", code=2).stderr


def test_the_cure_leaves_the_old_releases_libraries_behind():
    (result,) = judged("torch torchvision", "A100", "535")["results"]
    first = result["files"][0]["findings"][0]["remedies"][0]["command"]
    assert sorted(first.split()[2:]) == ["torch==2.10.0", "torchvision==0.25.0"]


@pytest.mark.parametrize("text", ["[tool.\u0422]\n", "a = 1 \u0422\n", "\u0422 = 1\n"])
def test_a_letter_that_toml_does_not_allow_there_is_refused(tmp_path, text):
    path = write(tmp_path / "pyproject.toml", text)
    assert "not valid TOML" in run("pick", "-r", path, "--gpu", "H100", code=2).stderr
