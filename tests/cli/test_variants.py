"""check --variant: the properties of wheel variants, as the drafts define them."""

import json
import zipfile

import pytest
from builders import cubin, cubins, fatbin, ptx, wheel
from harness import report, run


def variant(folder, module, **nvidia):
    path = wheel(folder, "demo", "1.0", [module])
    with zipfile.ZipFile(path, "a") as archive:
        declared = {"variants": {"gpu": {"nvidia": nvidia}}}
        archive.writestr("demo-1.0.dist-info/variant.json", json.dumps(declared))
    return path.rename(path.with_name(path.stem + "-gpu.whl"))


def properties(path, code=0):
    found = {}
    for line in report("check", path, "--variant", code=code)["variants"][0]["properties"]:
        namespace, feature, value = line.split(" :: ")
        assert namespace == "nvidia"
        found.setdefault(feature, []).append(value)
    return found


def test_the_properties_come_from_the_bytes_and_pass_as_declared(tmp_path):
    module = fatbin(*cubins(75, 86, 90), ptx(90, "8.8"))
    found = properties(wheel(tmp_path, "demo", "1.0", [module]))
    assert found["sm_arch"] == ["75_real", "86_real", "90_real", "100_virtual", "120_virtual"]
    assert found["cuda_version_lower_bound"] == ["12.9"]
    assert properties(variant(tmp_path, module, **found)) == found


@pytest.mark.parametrize(
    ("module", "declared", "failing"),
    [
        (fatbin(cubin(86)), {"sm_arch": ["80_real"]}, ["sm_80"]),
        (fatbin(cubin(86)), {"sm_arch": ["86_real", "90_virtual"]}, ["sm_90"]),
        (fatbin(cubin("100a")), {"sm_arch": ["100_real"]}, ["sm_103", "sm_107"]),
        (
            fatbin(ptx(90, "8.8")),
            {"cuda_version_lower_bound": ["12.8"]},
            ["sm_90", "sm_100", "sm_120"],
        ),
        (fatbin(cubin(86)), {"sm_arch": ["86_real", "75_virtual"]}, []),
    ],
    ids=range(5),
)
def test_a_wheel_that_declares_more_than_it_runs_on_fails(tmp_path, module, declared, failing):
    path = variant(tmp_path, module, **declared)
    found = report("check", path, "--variant", code=int(bool(failing))).get("false_variants", [])
    assert [
        line.split()[0] for each in found for line in each["findings"][0]["evidence"]
    ] == failing
    run("check", path, code=0)


def test_bad_input_is_refused(tmp_path):
    path = variant(tmp_path, fatbin(cubin(80)), sm_arch="80_real")
    assert "variant.json" in run("check", path, "--variant", code=2).stderr
    assert "is for wheels" in run("check", tmp_path, "--variant", code=2).stderr
