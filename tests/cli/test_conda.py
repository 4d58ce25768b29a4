"""pick and check on conda's environments, which micromamba solves from a local channel."""

import json
import shutil
import subprocess

import pytest
from builders import Host, fatbin, ptx, write, zipped
from channels import Channel
from harness import EMULATED, environment, run, target
from indexes import Index

MAMBA = shutil.which("micromamba")
pytestmark = pytest.mark.skipif(
    not MAMBA or bool(EMULATED), reason="needs a micromamba that cuvet can start"
)


class Conda:
    def __init__(self, folder):
        self.folder = folder
        self.index = Index(folder / "served")
        self.channel = channel = Channel(folder / "served/channel")
        self.url = f"http://{self.index.host}/channel"
        for cuda in ("12.4", "12.9", "13.0", "13.4"):
            channel.add("cuda-version", cuda, constrains=[f"__cuda >={cuda[:2]}"])
        twelve, thirteen = ["cuda-version >=12,<13"], ["cuda-version >=13,<14"]
        channel.add("kern", "1.0", 70, 80, build="cuda12_0", depends=twelve)
        channel.add("kern", "2.0", 80, 90, build="cuda12_0", depends=twelve)
        channel.add("kern", "2.0", 80, 90, build="cuda13_0", depends=thirteen, build_number=1)
        channel.add("sim", "1.0", build="nompi_0", build_number=100)
        channel.add("sim", "1.0", 80, build="nompi_cuda_0", depends=["__cuda", *thirteen])
        channel.add("plain", "1.0")
        channel.add("pip", "25.0")
        self.env = {
            "CUVET_OFFLINE": "",
            "CUVET_CONDA": MAMBA,
            "CUVET_CACHE": folder / "cache",
            "HOME": folder,
            "MAMBA_ROOT_PREFIX": folder / "root",
            "PIP_INDEX_URL": self.index.url,
            "UV_CACHE_DIR": folder / "uv",
        }

    def run(self, command, *words, gpu="A100", driver="580", code=0, **env):
        words = [command, *words, *target(gpu, driver)]
        return run(*words, env={**self.env, **env}, cwd=self.folder, code=code)

    def pick(self, *words, **options):
        return json.loads(self.run("pick", *words, "--json", **options).stdout)

    def typed(self, *specs, **options):
        return self.pick("--for", "conda", "-c", self.url, *specs, **options)

    def yml(self, *lines):
        head = ["name: job", "channels:", f"  - {self.url}", "  - nodefaults", "dependencies:"]
        return write(self.folder / "environment.yml", "\n".join([*head, *lines]) + "\n").name

    def created_by(self, command):
        """The packages of the environment that the command really makes."""
        env = environment({**self.env, "MAMBA_ALWAYS_YES": "true"})
        subprocess.run(command, shell=True, check=True, env=env, cwd=self.folder)
        return sorted(path.stem for path in self.folder.glob("root/envs/*/conda-meta/*.json"))


@pytest.fixture
def conda(tmp_path):
    return Conda(tmp_path)


def test_the_cuda_version_is_kept_to_the_driver_and_the_command_works(conda):
    found = conda.typed("kern")
    assert found["resolved"] and found["gpu_packages"] == {"kern": "2.0", "cuda-version": "13.0"}
    assert conda.created_by(found["command"]) == ["cuda-version-13.0-h0_0", "kern-2.0-cuda13_0"]
    assert "cuda-version" not in conda.typed("kern", driver="615")["command"]


def test_a_pin_for_the_driver_holds_no_package_back(conda):
    conda.channel.add("kern", "3.0", 80, build="cuda134_0", depends=["cuda-version >=13.4,<14"])
    assert conda.typed("kern")["gpu_packages"] == {"kern": "3.0", "cuda-version": "13.4"}


def test_an_old_gpu_gets_the_last_release_that_has_it(conda):
    found = conda.typed("kern", gpu="V100")
    assert conda.created_by(found["command"]) == ["cuda-version-12.9-h0_0", "kern-1.0-cuda12_0"]
    assert "no image fits" in conda.typed("kern", gpu="P100", code=1)["reasons"][0]


def test_a_cpu_build_is_replaced_by_its_build_string(conda):
    found = conda.pick(f"conda install -y -c {conda.url} sim")
    assert "sim-1.0-nompi_cuda_0" in conda.created_by(found["command"])
    assert "No CUDA build of sim" in conda.typed("sim", driver="550", code=1)["reasons"][0]
    assert "None of these is a CUDA build." in conda.typed("plain")["notes"]


def test_beside_a_gpu_package_a_files_cpu_build_is_only_named(conda):
    found = conda.pick(conda.yml("  - kern", "  - sim"), driver="615")
    assert found["command"].endswith("micromamba env create -n job -f environment.yml")
    assert "CPU builds" in found["notes"][0] and "sim-1.0-nompi_0" in conda.created_by(
        found["command"]
    )


def test_the_pins_of_cuda_move_before_those_of_packages(conda):
    found = conda.pick(conda.yml("  - kern=2.0", "  - cuda-version=13.4"), driver="550")
    assert found["moved_pins"] == ["cuda-version=13.4"]
    assert [(c["line"], c["to"]) for c in found["changes"]] == [
        (7, None),
        (7, "cuda-version<=12.4"),
    ]
    found = conda.pick(conda.yml("  - kern=2.0", "  - plain=1.0"), gpu="V100")
    assert found["moved_pins"] == ["kern=2.0"] and found["changes"][0]["to"] == "kern=1.0"


def test_ptx_from_an_nvrtc_that_conda_takes_too_new(conda):
    for cuda in ("13.0", "13.4"):
        banner = f"\0Cuda compilation tools, release {cuda}, V{cuda}.1\0".encode()
        nvrtc = Host(data=banner, exports=["nvrtcGetPTX"]).library(conda.folder / "libnvrtc.so.13")
        files = {"lib/libnvrtc.so.13": nvrtc.read_bytes()}
        conda.channel.add("cuda-nvrtc", cuda, depends=[f"cuda-version {cuda}"], files=files)
    plugin = Host(imports=["nvrtcGetPTX"]).library(conda.folder / "libmd.so", nvrtc)
    needs = ["cuda-nvrtc", "cuda-version >=13"]
    conda.channel.add("md", "1.0", depends=needs, files={"lib/libmd.so": plugin.read_bytes()})
    assert "'cuda-version<=13.0'" in conda.run("check", conda.yml("  - md"), code=1).stdout
    conda.created_by(conda.pick(".")["command"])
    conda.run("check", "root/envs/job", "--deps")


def test_a_package_that_starts_nvcc_gets_one_for_its_driver(conda):
    conda.channel.add("pycuda", "1.0", depends=["cuda-version >=12,<13"])
    for cuda in ("12.4", "12.9"):
        conda.channel.add("cuda-nvcc", cuda, depends=[f"cuda-version {cuda}"])
    found = conda.typed("pycuda", driver="550")
    assert "cuda-nvcc-12.4-h0_0" in conda.created_by(found["command"])
    assert found["min_driver"].startswith("525")


def test_a_build_that_only_limits_cuda_is_read(conda):
    conda.channel.add("core", "1.0", 90, constrains=["cuda-version >=12,<13"])
    conda.run("check", conda.yml("  - core"), code=1)


def test_the_pip_section_is_judged_too(conda):
    conda.index.add("wheels", "1.0", 70)
    conda.index.add("wheels", "2.0", 80)
    file = conda.yml("  - plain", "  - pip:", "    - wheels==2.0")
    conda.run("check", file, gpu="V100", code=1)
    found = conda.pick(file, gpu="V100")
    assert found["command"].endswith(
        "pip && micromamba run -n job python -m pip install wheels==1.0"
    )
    assert (found["changes"][0]["line"], found["changes"][0]["to"]) == (8, "wheels==1.0")


def test_a_list_names_the_line_of_a_package_that_pip_installed(conda):
    conda.index.add("wheels", "1.0", 70)
    conda.index.add("wheels", "2.0", 80)
    write(conda.folder / ".condarc", f"channels: ['{conda.url}']\n")
    write(conda.folder / "list.txt", "# $ conda create --name\nplain=1.0\nwheels=2.0=pypi_0\n")
    (change,) = conda.pick("list.txt", gpu="V100")["changes"]
    assert change["line"] == 3 and change["to"] == "wheels==1.0"


def test_each_package_has_a_verdict_of_its_own(conda):
    later = Host([fatbin(ptx(75))]).library(conda.folder / "liblater.so").read_bytes()
    conda.channel.add("later", "1.0", build="cuda_0", files={"lib/liblater.so": later})
    verdicts = {each["name"]: each["verdict"] for each in conda.typed("kern", "later")["packages"]}
    assert verdicts == {"kern": "native", "later": "jit", "cuda-version": "no-device-code"}


def test_pip_leaves_condas_framework_alone_or_the_answer_is_unknown(conda):
    conda.channel.add("pytorch", "2.5.1", 80, build="cuda12_0", depends=["cuda-version 12.4"])
    conda.index.add("models", "1.0", requires=["torch"])
    conda.index.add("picky", "1.0", requires=["torch>=2.8"])
    found = conda.pick(conda.yml("  - pytorch", "  - pip: [models, torch]"))
    assert found["command"].endswith("-f environment.yml")
    unsure = conda.pick(conda.yml("  - pytorch", "  - pip: [picky]"), code=3)
    assert "so pip would replace conda's torch 2.5.1" in " ".join(unsure["reasons"])


def locks(conda):
    kern, cuda = (
        f"{conda.url}/linux-64/{name}.tar.bz2"
        for name in ("kern-2.0-cuda12_0", "cuda-version-12.9-h0_0")
    )
    listed = f"environments:\n  default:\n    channels:\n    - url: {conda.url}/\n    packages:\n"
    listed += f"      linux-64:\n      - conda: {kern}\n      - conda: {cuda}\npackages:\n"
    entry = "- {{manager: conda, platform: linux-64, url: '{}', dependencies: {{{}}}}}\n"
    return {
        "spec.txt": f"# platform: linux-64\n@EXPLICIT\n{cuda}\n{kern}\n",
        "pixi.lock": f"version: 6\n{listed}- conda: {kern}\n  depends:\n  - cuda-version >=12\n"
        f"- conda: {cuda}\n",
        "conda-lock.yml": "package:\n"
        + entry.format(kern, "cuda-version: '>=12'")
        + entry.format(cuda, ""),
    }


@pytest.mark.parametrize(
    ("name", "own", "cure"),
    [
        ("spec.txt", "create -n gpu --file spec.txt", "'kern<2.0'"),
        ("pixi.lock", "pixi install --frozen", "pixi add kern=1.0"),
        ("conda-lock.yml", "conda-lock install", "'kern<2.0'"),
    ],
)
def test_a_lock_is_judged_as_it_stands(conda, name, own, cure):
    write(conda.folder / name, locks(conda)[name])
    assert conda.run("check", name).stdout.startswith("native")
    conda.run("check", name, gpu="V100", code=1)
    assert own in conda.pick(name)["command"]
    assert cure in conda.pick(name, gpu="V100")["command"]
    assert (
        "no packages for win-64" in conda.run("check", name, "--platform=win_amd64", code=2).stderr
    )


def test_an_explicit_list_that_cannot_be_solved_is_read_whole(conda):
    path = conda.channel.add("static", "1.0", 90, depends=["gone"])
    conda.run("check", write(conda.folder / "spec.txt", f"@EXPLICIT\n{conda.url}/{path}\n"), code=1)


def test_the_toolkits_own_tools_do_not_fail_an_environment(conda):
    gone = Host().library(conda.folder / "libcupti.so.12")
    tool = Host().library(conda.folder / "libvp.so", gone).read_bytes()
    files = {"libnvvp/viper.jar": zipped({"libvp.so": tool})}
    conda.channel.add("cuda-nvvp", "12.9", 90, files=files)
    conda.created_by(conda.typed("kern=1.0", "cuda-nvvp")["command"])
    conda.run("check", "root/envs/kern", "--deps")
    conda.run("check", "root/envs/kern", "--deps", "--strict", code=1)


def test_what_was_not_solved_or_read_is_never_a_pass(conda):
    assert "nosuch" in conda.typed("nosuch", code=3)["reasons"][0]
    conda.run("check", conda.yml("  - nosuch"), code=3)
    write(conda.folder / "pixi.lock", locks(conda)["pixi.lock"])
    assert "offline" in conda.run("check", "pixi.lock", "--offline", code=3).stdout
    without = {"CUVET_CONDA": "", "CONDA_EXE": "", "MAMBA_EXE": "", "PATH": "/nowhere"}
    assert "no conda" in conda.typed("kern", code=3, **without)["reasons"][0]
    conda.index.broken = r"\.tar\.bz2"
    conda.run("check", "pixi.lock", code=3, MAMBA_REMOTE_MAX_RETRIES="0")


def test_each_package_is_fetched_once_and_none_is_installed(conda):
    mark = conda.folder / "ran"
    script = {"bin/.kern-post-link.sh": f"touch {mark}\n".encode()}
    conda.channel.add("kern", "3.0", 80, build="cuda_0", files=script)
    for _ in range(2):
        conda.typed("kern")
    assert len([path for path in conda.index.sent if "kern-3.0" in path]) == 1
    known = conda.folder / ".conda/environments.txt"
    assert not mark.exists() and not (known.exists() and known.read_text().strip())


def test_a_folders_files_for_pip_go_first(conda):
    assert "no environment.yml" in conda.run("pick", ".", "--for=conda", code=2).stderr
    conda.yml("  - kern")
    write(conda.folder / "requirements.txt", "torch==2.8.0\n")
    assert conda.pick(".", "--offline")["command"].startswith("pip install")
    assert "micromamba create" in conda.pick(".", "--for=conda")["command"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dependencies:\n  - kern\n bad: [", "line 3"),
        ("dependencies:\n  - --yes\n", "line 2: '--yes' is no package"),
        ("dependencies:\n  - kern\ndependencies:\n  - sim\n", "given twice"),
        ("a: &a [kern]\ndependencies: *a\n", "alias"),
        ("dependencies: " + "[" * 100000, "nested too deeply"),
        ("dependencies:\n  - npm: [left-pad]\n", "line 2 is neither"),
        ("dependencies: []\n", "lists no package"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    path = write(tmp_path / "environment.yml", text)
    assert cause in run("check", path, "--gpu", "T4", code=2).stderr
