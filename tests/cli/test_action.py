"""The script of the GitHub Action."""

import os
import re
import subprocess

import pytest
from builders import cubins, fatbin, wheel, write
from harness import CUVET, EMULATED, ROOT, environment, run

pytestmark = pytest.mark.skipif(bool(EMULATED), reason="starts this machine's bash")


@pytest.fixture
def gate(tmp_path):
    wheel(tmp_path / "my dist", "demo", "2", [fatbin(*cubins(80, 90))])
    summary = tmp_path / "summary"

    def step(code, **inputs):
        assert set(inputs) <= set(re.findall(r"inputs\.(\w+)", (ROOT / "action.yml").read_text()))
        write(summary, "")
        env = {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
        env.update(PATH=f"{CUVET.parent}:{os.environ['PATH']}", GITHUB_STEP_SUMMARY=summary)
        done = subprocess.run(
            ["bash", ROOT / "packaging/action.sh"],
            env=environment(env),
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return summary.read_text() + done.stderr

    return step


def test_it_passes_or_fails_and_writes_the_summary(gate, tmp_path):
    paths = "my dist/*.whl\n"
    assert "cuvet: native" in gate(0, paths=paths, gpus="RTX 4090\n  H100\n", driver="580")
    assert "cuvet: fails" in gate(1, paths=paths, gpus="T4", sarif="found.sarif")
    assert "no-image" in (tmp_path / "found.sarif").read_text()
    write(tmp_path / "pyproject.toml", '[tool.cuvet]\npaths = ["my dist/*.whl"]\ngpus = ["T4"]\n')
    assert "cuvet: fails" in gate(1)


def test_it_gates_a_lock(gate, tmp_path):
    write(tmp_path / "requirements.txt", "torch==2.4.1\n")
    gate(0, paths="requirements.txt", gpus="V100", driver="535")
    gate(1, paths="requirements.txt", gpus="RTX 5090")


def test_a_gpu_that_was_lost_since_the_baseline_fails(gate, tmp_path):
    old = wheel(tmp_path, "demo", "1", [fatbin(*cubins(75, 80, 90))])
    run("inspect", old, "--save", tmp_path / "last.cuvet", code=0)
    assert "sm_75" in gate(1, paths="my dist/*.whl", gpus="A100", baseline="last.cuvet")


def test_a_gate_that_could_not_fail_is_refused_and_inputs_stay_text(gate, tmp_path):
    assert "name the GPUs" in gate(2, paths="my dist/*.whl")
    assert "no file matches" in gate(2, paths="$(touch ran)*.whl", gpus="T4")
    gate(2, paths="my dist/*.whl", gpus="$(touch ran)", driver="`touch ran`")
    assert not (tmp_path / "ran").exists()
