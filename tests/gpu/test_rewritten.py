"""Repaired and slimmed files give the same results on this machine's GPU."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from builders import write
from harness import NVCC, environment, run

TORCH = """
import hashlib, torch
torch.manual_seed(0)
torch.use_deterministic_algorithms(True)
a = torch.randn(256, 256, device="cuda")
nn = torch.nn
model = nn.Sequential(nn.Conv2d(4, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(1568, 3)).cuda()
images = a.view(64, 4, 16, 16)
optimiser = torch.optim.Adam(model.parameters())
model(images).square().mean().backward()
optimiser.step()
results = [a @ a, a.half() @ a.half(), model[0](images), a.sort().values, *model.parameters()]
print(hashlib.sha256(b"".join(r.detach().cpu().numpy().tobytes() for r in results)).hexdigest())
mapped = {line.split()[-1] for line in open("/proc/self/maps")}
print(*(path for path in mapped if "libtorch_cuda.so" in path or "libcublasLt" in path))
"""


@pytest.mark.parametrize("flags", [[], ["-Xcompiler", "-no-pie"], ["-cudart", "shared", "-G"]])
def test_a_repaired_program_needs_no_jit(tmp_path, flags):
    source = """__device__ int seven = 7;
    __global__ void k(int* p) { *p = 6 * seven; }
    int main() {
      int *p, v = 0;
      cudaMalloc(&p, 4);
      k<<<1, 1>>>(p);
      cudaMemcpy(&v, p, 4, cudaMemcpyDefault);
      return v;
    }"""
    subprocess.run(
        [NVCC, "-arch=sm_80", *flags, write(tmp_path / "k.cu", source), "-o", tmp_path / "app"],
        check=True,
    )
    run("repair", tmp_path / "app", "--gpu", "sm_90", "-o", tmp_path / "repaired", code=0)
    run("slim", tmp_path / "repaired", "--gpu", "sm_90", "-o", tmp_path / "slim", code=0)
    for mode in ("LAZY", "EAGER"):
        env = environment(
            {"CUDA_DISABLE_PTX_JIT": 1, "CUDA_CACHE_DISABLE": 1, "CUDA_MODULE_LOADING": mode}
        )
        assert [
            subprocess.run(tmp_path / name, env=env).returncode
            for name in ("app", "repaired", "slim")
        ] == [0, 42, 42]


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
def test_slimmed_pytorch_gives_the_same_results(tmp_path):
    site = Path(importlib.util.find_spec("torch").origin).parents[1]
    for folder in ("torch", "nvidia"):
        print(
            run(
                "slim", site / folder, "--gpu", "sm_90", "-o", tmp_path / folder, code=0
            ).stdout.splitlines()[0]
        )
    env = {"CUBLAS_WORKSPACE_CONFIG": ":4096:8"}
    before, after = (
        subprocess.check_output(
            [sys.executable, "-c", TORCH], env=environment(each), text=True
        ).split()
        for each in (env, {**env, "PYTHONPATH": tmp_path})
    )
    assert after[0] == before[0]
    assert all(path.startswith(str(tmp_path)) for path in after[1:]) and len(after) > 1
    shutil.rmtree(tmp_path)
