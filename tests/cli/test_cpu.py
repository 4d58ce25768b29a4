"""Host code needs the machine's CPU."""

import hashlib
import json

import pytest
from builders import Host, cubin, cubins, fatbin, tarred, write, zipped
from harness import FAKE_DRIVER, check, findings, report, run, text

EVERY = fatbin(*cubins(80, 87, 90, 100, 110, 120))


@pytest.fixture
def built(tmp_path):
    def build(cpu, module=EVERY):
        data = Host([module] if module else []).library(tmp_path / "made/libk.so").read_bytes()
        return data[:18] + {"x86": b"\x3e", "arm": b"\xb7", "ppc": b"\x15"}[cpu] + data[19:]

    return build


@pytest.mark.parametrize("gpu", ["GB10", "GH200", "GB200", "DGX Spark", "Jetson AGX Orin", "Thor"])
def test_some_gpus_come_with_one_cpu(tmp_path, built, gpu):
    result = check(write(tmp_path / "libk.so", built("x86")), gpu, code=1)
    assert (result["target"]["cpu"], result["min_driver"]) == ("aarch64", None)
    assert [f["reason"] for f in result["files"][0]["findings"]] == ["wrong-cpu"]
    check(write(tmp_path / "libk.so", built("arm")), gpu, code=0)
    check(write(tmp_path / "k.fatbin", EVERY), gpu, code=0)


def test_other_gpus_imply_none_and_the_flag_says_it(tmp_path, built):
    for cpu, right, wrong in [("x86", "AMD64", "aarch64"), ("arm", "linux/arm64", "x86_64")]:
        path = write(tmp_path / "libk.so", built(cpu))
        for gpu in ("sm_121", "sm_87", "H100", "B200"):
            assert check(path, gpu, code=0)["target"]["cpu"] is None
        check(path, "H100", None, "--cpu", right, code=0)
        check(path, "H100", None, "--cpu", wrong, code=1)
    check(write(path, built("ppc")), "H100", None, "--cpu", "x86-64", code=1)
    assert "x86-64 or arm64" in run("check", path, "--cpu", "z80", code=2).stderr


def test_this_machines_cpu(tmp_path, built):
    here = report("doctor", env=FAKE_DRIVER)["cpu"]
    own, other = ("x86", "arm") if here == "x86-64" else ("arm", "x86")
    run("check", write(tmp_path / "libk.so", built(own)), env=FAKE_DRIVER, code=0)
    run("check", write(tmp_path / "libk.so", built(other)), env=FAKE_DRIVER, code=1)


def test_nodes_of_a_fleet(tmp_path, built):
    path = write(tmp_path / "libk.so", built("x86"))
    nodes = [
        {
            "metadata": {
                "name": cpu,
                "labels": {"nvidia.com/gpu.product": "H100", "kubernetes.io/arch": cpu},
            }
        }
        for cpu in ("arm64", "amd64")
    ]
    for fleet in (
        json.dumps({"items": nodes}),
        "node,gpu,CPU\narm64,H100,aarch64\namd64,H100,64\n",
    ):
        result = report("check", path, "--fleet", write(tmp_path / "fleet", fleet), code=1)
        assert [(r["nodes"], r["verdict"]) for r in result["results"]] == [
            (["amd64"], "native"),
            (["arm64"], "fails"),
        ]
        assert "sm_90 on arm64" in result["plan"][0]["text"]
    run("check", path, "--fleet", write(tmp_path / "fleet", "H100\n"), "--cpu", "arm64", code=1)


def test_a_package_for_several_cpus(tmp_path, built):
    def wheel(**files):
        return write(tmp_path / "k.whl", zipped({f"k/{n}.so": d for n, d in files.items()}))

    result = check(wheel(a=built("x86"), b=built("arm")), "GH200", code=0)
    assert [(f["reason"], f["optional"]) for f in result["files"]] == [
        ("native", False),
        ("wrong-cpu", True),
    ]
    check(wheel(a=built("x86"), b=built("arm", fatbin(cubin(80)))), "GH200", code=1)
    check(wheel(a=built("arm"), helper=built("x86", None)), "GH200", code=0)
    check(wheel(only=built("x86", None)), "GH200", code=1)
    assert "aarch64.whl" in text(wheel(a=built("x86"), helper=built("arm", None)), "GH200", code=1)


def test_folders_for_each_cpu_and_unrelated_programs(tmp_path, built):
    write(tmp_path / "sdk/x86_64/lib/liba.so", built("x86"))
    write(tmp_path / "sdk/aarch64/lib/libb.so", built("arm"))
    check(tmp_path / "sdk", "GH200", code=0)
    write(tmp_path / "root/bin/a", built("x86"))
    write(tmp_path / "root/bin/b", built("arm"))
    check(tmp_path / "root", "GH200", code=1)


def platforms(docker=False, **roots):
    """An OCI archive of one tag. With `docker`, Docker's manifest lists the first platform."""
    files = {"oci-layout": b"{}"}

    def blob(data):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        digest = hashlib.sha256(data).hexdigest()
        files[f"blobs/sha256/{digest}"] = data
        return {"digest": f"sha256:{digest}"}

    manifests = []
    for cpu, root in roots.items():
        config, layer = blob({"architecture": cpu, "config": {}}), blob(tarred(root))
        entry = blob({"schemaVersion": 2, "config": config, "layers": [layer]})
        entry["annotations"] = {"org.opencontainers.image.ref.name": "latest"}
        manifests.append({**entry, "platform": {"os": "linux", "architecture": cpu}})
        if docker:
            paths = ["blobs/" + part["digest"].replace(":", "/") for part in (config, layer)]
            listed = [{"Config": paths[0], "RepoTags": ["k:1"], "Layers": paths[1:]}]
            files.setdefault("manifest.json", json.dumps(listed).encode())
    return tarred({**files, "index.json": json.dumps({"manifests": manifests}).encode()})


@pytest.mark.parametrize("docker", [False, True])
def test_the_matching_half_of_an_image_is_judged(tmp_path, built, docker):
    x86 = {"a": built("x86", fatbin(cubin(80))), "k.zip": zipped({"k": fatbin(cubin(80))})}
    arm = {"b": built("arm", fatbin(cubin(90)))}
    image = write(tmp_path / "image.tar", platforms(docker, amd64=x86, arm64=arm))
    run("inspect", image, "--save", tmp_path / "facts", code=0)
    for gpu, flags, verdict, files in [
        ("GH200", [], "native", 1),
        ("A100", ["--cpu", "x86-64"], "native", 2),
        ("H100", ["--cpu", "x86-64"], "fails", 2),
        ("A100", [], "fails", 3),
    ]:
        result = check(image, gpu, None, *flags)
        assert (result["verdict"], len(result["files"])) == (verdict, files)
        assert check(tmp_path / "facts", gpu, None, *flags) == result


def test_an_image_without_the_platform_or_with_nothing_in_it(tmp_path, built):
    x86 = {"a": built("x86")}
    result = check(write(tmp_path / "image.tar", platforms(amd64=x86)), "GH200", code=1)
    assert findings(result)["wrong-cpu"]["remedies"][0]["command"] == "--platform linux/arm64"
    image = write(tmp_path / "image.tar", platforms(amd64=x86, arm64={"note": b"text"}))
    assert text(image, "GH200", code=0).startswith("no-device-code")
