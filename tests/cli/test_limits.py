"""`cuvet limits`, and the runtime library as an installed package."""

import subprocess

import pytest
from builders import cubin, fatbin, ptx, write
from harness import BUILD, FAKE_DRIVER, ROOT, environment, needs_no_driver, report, run


def violation(tmp_path, image, gpu, *launch):
    path = write(tmp_path / "k", fatbin(image))
    (found,) = report("limits", path, "--gpu", gpu, *launch, code=1)["kernels"][0]["violations"]
    assert (
        run("limits", path, "--gpu", gpu, *launch).stdout.splitlines()[0].endswith(found["message"])
    )
    return found["limit"], found["largest"], found["origin"]


def test_an_old_kernel_keeps_its_own_grid_limit(tmp_path):
    for image in (ptx(20, "3.1"), cubin(52, virtual=20)):
        assert violation(tmp_path, image, "GTX 970", "--grid", "100000") == (
            "grid.x",
            65535,
            "kernel-architecture",
        )


def test_registers_bounds_and_shared_memory(tmp_path):
    assert violation(tmp_path, cubin(80, registers=162), "A100", "--block", "512") == (
        "threads",
        384,
        "registers",
    )
    assert violation(tmp_path, cubin(80, bounds=128), "A100", "--block", "16,16") == (
        "threads",
        128,
        "launch-bounds",
    )
    assert violation(tmp_path, cubin(120), "sm_120", "--shared", "193KB") == (
        "shared",
        99 * 1024,
        "device",
    )
    own = violation(tmp_path, cubin(90, shared=5024), "H100", "--shared", "232448")
    assert own == ("shared", 232448 - 4000, "shared-memory")


def test_what_only_the_jit_decides(tmp_path):
    path = write(tmp_path / "k", fatbin(ptx(80, kernels=["_Z4fillPf", "_Z8fill_allPf"])))
    assert report("limits", path, "--gpu", "H100", "--block", "256", code=0)["launch"] == "fits"
    result = report("limits", path, "--gpu", "H100", "--block", "512", "--kernel", "fill", code=0)
    (kernel,) = result["kernels"]
    assert result["launch"] == "depends-on-jit" and "at most 128" in kernel["left_to_jit"][0]
    for flags in (
        ["--kernel", "nope"],
        ["--grid", "100,000"],
        ["--block", "-1"],
        ["--shared", "1MB"],
    ):
        run("limits", path, "--gpu", "H100", *flags, code=2)
    assert run("limits", path, "--gpu", "T4", code=1).stdout.startswith("fails")


@needs_no_driver
def test_an_application_starts_without_a_driver():
    done = subprocess.run([BUILD / "count_blocks"], capture_output=True, text=True)
    assert (done.returncode, done.stderr[:16]) == (1, "no NVIDIA driver")


@pytest.mark.skipif(BUILD.name != "release", reason="the sanitizers' flags are not exported")
def test_a_separate_project_builds_against_the_installed_package(tmp_path):
    for command in (
        ["--install", BUILD, "--prefix", tmp_path / "prefix"],
        [
            "-GNinja",
            "-S",
            ROOT / "examples",
            "-B",
            tmp_path / "b",
            f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix",
        ],
        ["--build", tmp_path / "b"],
    ):
        subprocess.run(["cmake", *command], check=True)
    program = tmp_path / "b/choose_ptx"
    text = subprocess.check_output(
        [program, ROOT / "examples/saxpy.fatbin"], env=environment(FAKE_DRIVER), text=True
    )
    assert "(compute_75, compiled)" in text
    judged = subprocess.check_output(
        [tmp_path / "b/judge_file", ROOT / "examples/saxpy.fatbin", "V100"], text=True
    )
    assert judged.startswith("fails, 1 module") and "error 209" in judged
    for package, example in [("cuvet", "judge_file"), ("cuvet-runtime", "count_blocks")]:
        flags = subprocess.check_output(
            ["pkg-config", "--cflags", "--libs", tmp_path / f"prefix/lib/pkgconfig/{package}.pc"],
            text=True,
        )
        subprocess.run(
            [
                "g++",
                "-std=c++20",
                ROOT / f"examples/{example}.cpp",
                *flags.split(),
                "-o",
                tmp_path / example,
            ],
            check=True,
        )
    symbols = subprocess.check_output(["nm", "-C", program], text=True)
    assert "nlohmann" not in symbols and "archive_read" not in symbols
