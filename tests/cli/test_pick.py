"""cuvet pick, over the tests' own copy of a catalog."""

import csv
import shlex

import pytest
from builders import write
from harness import FAKE_DRIVER, ROOT, check, findings, needs_no_driver, report, run, target

from packaging.requirements import Requirement

PINS = ["torch==2.4.1", "torchvision==0.19.1", "xformers==0.0.28.post1", "bitsandbytes==0.43.3"]
INDEX = "--extra-index-url https://download.pytorch.org/whl/"


def pick(words, gpu, driver=None, code=0, **options):
    words = shlex.split(words) if isinstance(words, str) else words
    python = [] if "--python" in words else ["--python", "3.11"]
    return report("pick", *words, *python, *target(gpu, driver), code=code, **options)


def installs(*args, **options):
    return pick(*args, **options)["command"].partition("install ")[2]


@pytest.mark.parametrize(
    ("words", "gpu", "driver", "expected"),
    [
        ("torch --pypi-only", "V100", "580", "torch==2.10.0"),
        ("torch --pypi-only", "GTX 1080 Ti", None, "torch==2.7.1"),
        ("torch", "V100", "580", f"torch==2.14.1+cu126 {INDEX}cu126"),
        ("torch --platform win_amd64", "RTX 5090", "570", f"torch==2.11.0+cu128 {INDEX}cu128"),
        ("'torch<2.6' --python 3.8", "T4", "535", "torch==2.4.1"),
        ("vllm", "A100", "535", "vllm==0.19.1"),
        ("tensorflow", "RTX 3080", None, "'tensorflow[and-cuda]==2.22.1'"),
        # The newest cuDNN that TensorFlow allows has dropped Volta.
        (
            "tensorflow",
            "V100",
            "535",
            "'tensorflow[and-cuda]==2.22.1' nvidia-cudnn-cu12==9.10.2.21",
        ),
        ("jax", "H100", "535", "'jax[cuda12]==0.10.2'"),
        ("jax", "H100", "580", "'jax[cuda13]==0.10.2'"),
        ("cupy-cuda13x", "A100", "535", "'cupy-cuda12x[ctk]==14.3.0'"),
        # pip would take the newest torch for it, which this driver cannot start.
        ("bitsandbytes --pypi-only", "A100", "535", "bitsandbytes==0.51.0 torch==2.10.0"),
        # Pins that run stay, read or documented.
        (" ".join(PINS), "A100", "535", " ".join(PINS)),
        ("torch==2.4.0", "A100", "535", "torch==2.4.0"),
        ("torch==2.4.1+cu118", "A100", "470", f"torch==2.4.1+cu118 {INDEX}cu118"),
        # Another build of the same release is a smaller move than another release.
        ("torch==2.8.0", "GTX 1080 Ti", "535", f"torch==2.8.0+cu126 {INDEX}cu126"),
        ("torch==2.4.1 --pypi-only", "RTX 5090", "570", "torch==2.8.0"),
        ("torch==2.16.0 --pypi-only", "RTX 5090", "570", "torch==2.10.0"),
        ("torch==2.8.0 torchvision==0.19.1", "A100", "570", "torch==2.8.0 torchvision==0.23.0"),
        ("torch --pypi-only", "T4", "470", "torch==2.0.1 'numpy<2'"),
        # What is not in the catalog still has to fit: the user's pin, and NCCL's.
        (
            "vllm transformers==4.51.3 --pypi-only",
            "A100",
            "535",
            "vllm==0.8.5.post1 transformers==4.51.3",
        ),
        (
            "torch tensorflow --pypi-only",
            "A100",
            "535",
            "torch==2.10.0 'tensorflow[and-cuda]==2.20.0'",
        ),
        # A cuDNN for CUDA 13 would overwrite TensorFlow's.
        (
            "torch tensorflow --pypi-only",
            "H100",
            "580",
            "torch==2.10.0 'tensorflow[and-cuda]==2.20.0'",
        ),
        (
            "torch==2.1.0 triton==2.1.0 sympy==1.12 nvidia-nvtx-cu12==12.1.105",
            "RTX 5090",
            "580",
            f"torch==2.7.1+cu128 {INDEX}cu128",
        ),
        ("torch==2.8.0 'numpy<2'", "A100", "570", "torch==2.8.0 'numpy<2'"),
    ],
)
def test_the_command(words, gpu, driver, expected):
    assert installs(words, gpu, driver) == expected


def test_a_move_says_what_changed_and_why():
    found = pick(PINS, "RTX 5090", "570")
    whys = {p["name"]: (p["instead_of"], p["why"]) for p in found["packages"] if p["moved"]}
    assert whys["torch"] == ("2.4.1", "no image fits the GPU")
    assert whys["torchvision"] == ("0.19.1", "it requires torch==2.4.1")
    assert "no build for the CUDA 12.8" in whys["bitsandbytes"][1]
    assert {(p["source"], p["index"]) for p in found["packages"]} == {("read", None)}


@pytest.mark.parametrize("gpu", ["GTX 1080 Ti", "V100", "T4", "A100", "H100", "B200", "RTX 5090"])
@pytest.mark.parametrize("driver", ["570", "580"])
def test_check_passes_whatever_pick_finds(gpu, driver):
    passed = 0
    for words in (PINS, ["vllm"], ["tensorflow"], ["jax", "cupy"], ["torchaudio", "torchvision"]):
        found = pick(words, gpu, driver, code=None)
        if found["found"]:
            pins = [word for word in shlex.split(found["command"]) if "==" in word]
            run("check", *pins, "--python", "3.11", *target(gpu, driver), code=0)
            passed += 1
        else:
            assert found["known"] and found["reasons"] and found["command"] is None
    assert passed >= 3


def test_a_newer_driver_is_offered_where_it_allows_more():
    driver, compat = pick("vllm", "A100", "535")["alternatives"]
    assert driver == {
        "kind": "update-driver",
        "text": "With driver 580.65.06 or later:",
        "command": "pip install vllm==0.36.0 torchcodec==1.0.0",
        "toolkit_command": None,
    }
    assert "cuda-compat=13.2" in compat["command"]
    assert len(pick("vllm", "RTX 3090", "535")["alternatives"]) == 1
    assert pick("tensorflow", "A100", "535")["alternatives"] == []
    too_old = pick("torch", "RTX 5090", "535", code=1)
    assert too_old["alternatives"][0]["command"].startswith("pip install torch==")


def test_nothing_runs_and_unknown_are_told_apart():
    assert "no image fits" in pick("vllm", "GTX 1080 Ti", code=1)["reasons"][0]
    windows = pick("torch --platform windows --pypi-only", "T4", "570", code=1)
    assert "CPU build" in windows["reasons"][0] and INDEX in windows["alternatives"][0]["command"]
    assert "Python 3.7" in pick("vllm --python 3.7", "A100", code=1)["reasons"][0]
    for words in ("flash-attn", "torch==1.13.1", "torch==9", "vllm --platform windows"):
        assert not pick(words, "A100", code=3)["known"]
    assert not pick("torch", "Jetson AGX Orin", "12.6", code=3)["known"]


def test_the_newest_that_runs_is_taken_and_a_far_older_one_is_told():
    assert installs("vllm", "H100", "595").startswith("vllm==0.36.0")
    text = run("pick", "vllm", "--python", "3.11", *target("A100", "535"), code=0).stdout
    assert "17 series behind 0.36.0: the driver is too old" in text


def test_a_core_that_would_be_compiled_gives_way_to_a_near_release():
    words = "torch==2.6.0 --platform windows"
    assert installs(words, "RTX 5090", "575") == f"torch==2.7.1+cu128 {INDEX}cu128"
    # What check passes keeps its pin, and the native release is offered beside it.
    kept = pick("torch==2.6.0+cu118 --platform windows", "RTX 5090", "575")
    assert not kept["moved_pins"] and "2.7.1+cu128" in kept["alternatives"][0]["command"]


def test_an_alternative_that_moves_a_pin_says_so():
    found = pick("torch~=2.8.0", "GTX 1080 Ti", "580")
    assert not found["moved_pins"]
    assert found["alternatives"][0]["text"] == "From PyPI alone, with the pin torch~=2.8.0 moved:"


def test_no_pin_moves_in_a_set_that_check_passes():
    words = ["torch==2.11.0", "tensorflow[and-cuda]==2.20.0"]
    result = report("check", *words, "--python", "3.11", *target("H100", "580"), code=0)
    assert "overwritten-file" in findings(result["results"][0])
    found = pick(words, "H100", "580")
    assert not found["moved_pins"] and "overwrites" in found["notes"][0]


def test_pins_that_pip_refuses_fail_though_the_catalog_lacks_their_package():
    words = ["torch==2.8.0", "tensorflow[and-cuda]==2.22.1"]
    result = report("check", *words, "--python", "3.11", *target("H100", "580"), code=1)
    assert "nvidia-nccl-cu12" in findings(result["results"][0])["pin-conflict"]["message"]


def test_all_the_frameworks_together_in_any_order():
    names = "torch torchvision torchaudio xformers vllm bitsandbytes tensorflow jax cupy".split()
    forwards, backwards = (
        sorted(shlex.split(installs(each, "H100", "570"))) for each in (names, names[::-1])
    )
    assert forwards == backwards and len(forwards) >= len(names)


def test_a_library_that_is_opened_at_run_time_decides_the_framework():
    assert installs("torch ctranslate2 --pypi-only", "RTX 4090", "580").startswith("torch==2.10.0")
    assert installs("torch==2.8.0 torchcodec", "A100", "570") == "torch==2.8.0 torchcodec==0.7.0"


def test_a_fleet_gets_one_set_for_all_its_nodes(tmp_path):
    fleet = write(tmp_path / "nodes.csv", "Tesla V100, 535.104.05\nNVIDIA B200, 580.95.05\n")
    found = report("pick", "torch", "--fleet", fleet, "--python", "3.11", code=0)
    assert found["command"] == "pip install torch==2.10.0"


@needs_no_driver
def test_without_a_target_it_is_for_this_machine():
    assert "--gpu" in run("pick", "torch", code=2).stderr
    assert report("pick", "torch", env=FAKE_DRIVER, code=0)["targets"][0]["driver_assumed"] is False


def test_for_uv():
    command = pick("torch --for uv", "V100", "580")["command"]
    assert command.startswith("uv pip install ") and command.endswith("unsafe-best-match")


def test_constraints_rule_out_what_cannot_run():
    text = run("pick", "--for", "constraints", "--python", "3.11", *target("V100", "535"), code=0)
    lines = [Requirement(line.split("#")[0].strip()) for line in text.stdout.splitlines()[2:]]
    allowed = {line.name: line.specifier for line in lines}
    assert "2.10.0" in allowed["torch"] and "2.11.0" not in allowed["torch"]
    assert (
        "9.10.2.21" in allowed["nvidia-cudnn-cu12"]
        and "9.29.0.40" not in allowed["nvidia-cudnn-cu12"]
    )
    assert "tensorflow" not in allowed
    # Its own PTX would do, but the torch that it pins has no code for this GPU.
    (line,) = [
        c for c in pick("torchvision --for constraints", "B200")["constraints"] if "vision" in c
    ]
    assert line.startswith("torchvision>=0.23 ")
    assert pick("xformers --for constraints", "B200", "580")["constraints"][-1].startswith(
        "torch<=2.10.0"
    )
    pick("torch==2.4.1 --for constraints", "B200", code=1)


FILES = {
    "requirements.txt": "# ours\n-r base.txt\ntorchvision>=0.19,<0.20  # why\n"
    "tensorflow ; sys_platform == 'darwin'\n",
    "locked.txt": "torch==2.4.1 \\\n    --hash=sha256:00 \\\n    --hash=sha256:01\n"
    "TorchVision == 0.19.1\n",
    "pyproject.toml": '[project]\ndependencies = ["torch~=2.4.0", "torchvision"]\n',
    "poetry/pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.11"\ntorch = "~2.4"\n'
    'torchvision = {version = "^0.19"}\nvllm = {version = "*", optional = true}\n',
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_write_them(tmp_path, name, encoding):
    write(tmp_path / "base.txt", "torch[opt-einsum]\n-r requirements.txt\n")
    path = write(tmp_path / name, FILES[name].replace("\n", "\r\n").encode(encoding))
    found = pick(["-r", str(path)], "A100", "535")
    assert sorted((p["name"], p["version"]) for p in found["packages"]) == [
        ("torch", "2.4.1"),
        ("torchvision", "0.19.1"),
    ]


def test_a_frozen_environment_lets_go_of_the_old_frameworks_pins():
    frozen = (
        "numpy==1.26.4\nnvidia-cublas-cu12==12.1.3.1\nnvidia-nccl-cu12==2.20.5\nsympy==1.12\n"
        "torch==2.4.1\ntriton==3.0.0\nmine @ file:///src/mine\n"
    )
    moved = pick("-r - --pypi-only", "B200", "570", input=frozen)
    assert moved["command"] == "pip install torch==2.8.0 numpy==1.26.4 'mine @ file:///src/mine'"
    assert "triton==3.0.0" in moved["notes"][0]
    kept = installs("-r -", "A100", "570", input=frozen)
    assert all(line in kept for line in frozen.splitlines())


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("r.txt", "torch==2.4.1\ntorch = 2\n", "line 2"),
        ("r.txt", "torch; python_version >\n", "line 1"),
        ("r.txt", "-r gone.txt\n", "gone.txt"),
        ("r.txt", "# nothing\n", "nothing to pick"),
        ("pyproject.toml", "[[[", "TOML"),
        ("pyproject.toml", '[project]\ndynamic = ["dependencies"]\n', "dynamic"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, text, cause):
    assert cause in run("pick", "-r", write(tmp_path / name, text), "--gpu", "T4", code=2).stderr


def test_users_text_stays_one_word_in_the_command():
    address = "mine @ file:///a$(reboot)'b"
    assert shlex.split(pick(["torch", address], "A100")["command"])[-1] == address


def test_the_documented_rows_agree_with_the_wheels_that_were_read():
    with (ROOT / "data/torch_indexes.csv").open() as table:
        rows = [r for r in csv.DictReader(table) if r["on_pypi"] == "yes" and r["index"] != "cpu"]
    compared = 0
    versions = report("catalog")["packages"]["torch"]
    for version in {each.rpartition(".")[0]: each for each in versions}.values():
        for row in rows:
            if version not in Requirement("torch" + row["torch"]).specifier:
                continue
            compared += 1
            for driver in ("470", "535", "580"):
                read, documented = (
                    [
                        r["verdict"]
                        for r in report(
                            "check", pin, "--no-deps", "--driver", driver, "--python", "3.11"
                        )["results"]
                    ]
                    for pin in (f"torch=={version}", f"torch=={version}+{row['index']}")
                )
                assert read == documented, (version, driver)
    assert compared >= 16
    assert check("torch==2.4.1+cu121", "T4")["verdict"] == "native"


def test_a_package_that_does_not_look_in_wheels_gets_all_its_libraries_and_their_folders():
    old = report(
        "pick",
        "onnxruntime-gpu==1.18.0",
        "--gpu",
        "RTX 3090",
        "--driver",
        "550",
        "--python",
        "3.11",
    )
    assert all(
        f"nvidia-{name}-cu11" in old["command"]
        for name in ("cublas", "cudnn", "cufft", "cuda-runtime")
    )
    new = report("pick", "onnxruntime-gpu", "--gpu", "A100", "--driver", "570", "--python", "3.11")
    for found in (old, new):
        assert "nvidia/cufft/lib" in found["then"]["command"]
    assert not report(
        "pick", "onnxruntime-gpu", "torch", "--gpu", "A100", "--driver", "570", "--python", "3.11"
    )["then"]
