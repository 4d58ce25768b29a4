"""An installed wheel, on a real machine of its platform. These tests need PyPI, and no GPU."""

import json
import shutil
import subprocess
from pathlib import Path

import cuvet

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/saxpy.fatbin"


def report(*words, cwd):
    done = subprocess.run(["cuvet", *words, "--json"], capture_output=True, cwd=cwd)
    return json.loads(done.stdout)


def test_a_file_is_judged_under_any_name(tmp_path):
    path = shutil.copy(EXAMPLE, tmp_path / "größe 模块.fatbin")
    assert cuvet.check(path, gpu="T4", driver="580").verdict == "native"
    assert cuvet.check(path, gpu="V100", driver="580").verdict == "fails"


def test_doctor_finds_that_there_is_no_driver(tmp_path):
    assert report("doctor", cwd=tmp_path)["findings"][0]["reason"] == "no-driver"


def test_a_project_is_resolved_by_the_uv_of_the_wheel(tmp_path):
    (tmp_path / "requirements.txt").write_text("timm\n")
    machine = ["--gpu", "T4", "--driver", "535", "--platform", "linux-x86_64", "--python", "3.11"]
    found = report("pick", ".", "--pypi-only", *machine, cwd=tmp_path)
    assert found["resolved"] and "torch" in found["gpu_packages"]
