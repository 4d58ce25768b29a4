"""Programs built by nvcc do on this machine's GPU what `cuvet check` says that they will."""

import re
import subprocess

import pytest
from builders import write
from harness import NVCC, environment, report

LAUNCHER = """
__global__ void kernel_NAME(int* p) { *p = 1; }
int launch_NAME(int* p) {
  kernel_NAME<<<1, 1>>>(p);
  int error = cudaGetLastError();
  return error ? error : cudaDeviceSynchronize();
}
"""
MAIN = """
#include <cstdio>
int launch_a(int*), launch_b(int*);
int main() {
  int* p = nullptr;
  cudaMalloc(&p, 4);
  int a = launch_a(p), b = launch_b(p);
  printf("%d %d", a, b);
}
"""

OWN = "-gencode arch=compute_90,code=sm_90"
OLD = "-gencode arch=compute_80,code=sm_80"
PTX = "-arch=sm_80"
# Flags for the two sources, and for the link. The GPU is taken to be Hopper.
BUILDS = {
    "native": (OWN, OWN, OWN),
    "jit": (PTX, PTX, PTX),
    "no-image": (OLD, OLD, OWN),
    "too-new": ("-arch=sm_100", "-arch=sm_100", OLD),
    "partial": (OWN, OLD, OLD),
    "specific": ("-arch=sm_90a", PTX, OLD),
    "rdc-native": (f"-dc {OWN}", f"-dc {OWN}", OWN),
    "rdc-jit": (f"-dc {PTX}", f"-dc {PTX}", PTX),
    "rdc-one-without-ptx": (f"-dc {PTX}", f"-dc {OLD}", PTX),
    "rdc-no-ptx": (f"-dc {OLD}", f"-dc {OLD}", OLD),
    "rdc-unlinked-cubins": (f"-dc {OLD} {OWN}", f"-dc {OLD} {OWN}", OLD),
    "rdc-beside-plain": (f"-dc {OLD}", OWN, OLD),
    "lto": ("-dc -dlto -arch=sm_80", "-dc -dlto -arch=sm_80", "-dlto -arch=sm_80"),
}


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
def test_check_predicts_the_run(tmp_path, flags):
    def nvcc(words):
        subprocess.run([NVCC, *words.split()], cwd=tmp_path, check=True)

    for name, own in zip("ab", flags):
        write(tmp_path / f"{name}.cu", LAUNCHER.replace("NAME", name) + MAIN * (name == "a"))
        nvcc(f"-c {own} {name}.cu")
    nvcc(f"{flags[2]} a.o b.o -o app")
    seen, predicted = {}, {}
    for setting in (
        "CUDA_MODULE_LOADING=LAZY",
        "CUDA_MODULE_LOADING=EAGER",
        "CUDA_FORCE_PTX_JIT=1",
        "CUDA_DISABLE_PTX_JIT=1",
    ):
        env = dict([setting.split("=")], CUDA_CACHE_DISABLE="1")
        errors = subprocess.check_output([tmp_path / "app"], env=environment(env), text=True)
        errors = [int(code) for code in errors.split()]
        seen[setting] = (["runs", "partial", "fails"][sum(map(bool, errors))], set(errors) - {0})
        (result,) = report("check", tmp_path / "app", env=env)["results"]
        codes = {f["error"] for f in result["files"][0]["findings"]} - {None}
        predicted[setting] = (re.sub("native|jit", "runs", result["verdict"]), codes)
    assert predicted == seen, f"seen {seen}, predicted {predicted}"
