"""Host files from each linker and machine, and what damage does."""

import struct
import subprocess

import pytest
from builders import Host, cubin, fatbin, ptx, write
from harness import check, outcome, report, run, targets, text

MODULE = fatbin(cubin(80, compression="lz4"), cubin("90a", compression="zstd"), ptx(80, "7.1"))
HOST = Host([MODULE], runtime=12040)


def stripped(path):
    subprocess.run(["strip", HOST.program(path)], check=True)
    return path


def without_section_table(path):
    data = bytearray(HOST.library(path).read_bytes())
    data[0x28:0x30], data[0x3C:0x40] = bytes(8), bytes(4)
    return write(path, bytes(data))


MAKERS = {
    "library": HOST.library,
    "lld": lambda path: HOST.library(path, linker="ld.lld"),
    "pie": HOST.program,
    "no-pie": lambda path: HOST.program(path, "-no-pie"),
    "object": HOST.object,
    "stripped": stripped,
    "no-sections": without_section_table,
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_every_kind_of_elf_reads_alike(tmp_path, make):
    (file,) = report("inspect", make(tmp_path / "any-name"), code=0)["files"]
    (module,) = file["modules"]
    assert module["role"] == "registered"
    assert [(i["target"], i["compression"]) for i in module["images"]] == [
        ("sm_80", "lz4"),
        ("sm_90a", "zstd"),
        ("compute_80", "none"),
    ]
    assert module["images"][2]["isa"] == "7.1"
    assert (tmp_path / "any-name").read_bytes()[module["offset"] :].startswith(MODULE)
    assert file["runtime"] == {"version": "12.4", "link": "static"}


def test_aarch64(tmp_path):
    class Arm(Host):
        def assembly(self):
            code = ".text\nmov w2, #12090\nmov w0, #0\nstr w2, [x1]\nret\n"
            return super().assembly() + code

    path = Arm([MODULE], data=b"cudaErrorCudartUnloading").library(
        tmp_path / "lib.so", prefix="aarch64-linux-gnu-"
    )
    (file,) = report("inspect", path)["files"]
    assert (file["machine"], file["runtime"]["version"]) == ("aarch64", "12.9")
    assert file["modules"][0]["role"] == "registered"


def test_kernels_and_extraction(tmp_path):
    image = cubin(80, ["_Z1kPf"], registers=40, shared=4000, bounds=256, compression="zstd")
    path = write(tmp_path / "k.fatbin", fatbin(image, ptx(80, compression="lz4")))
    (kernel,) = report("inspect", path, "--kernels")["files"][0]["modules"][0]["images"][0][
        "kernels"
    ]
    assert (kernel["demangled"], kernel["registers"], kernel["shared"]) == ("k(float*)", 40, 4000)
    assert kernel["max_threads"] == [256, 1, 1]
    run("inspect", path, "--extract", tmp_path / "out", code=0)
    assert (tmp_path / "out/k.fatbin.0.0.sm_80.cubin").read_bytes() == image.payload
    assert (tmp_path / "out/k.fatbin.0.1.compute_80.ptx").read_bytes() == ptx(80).payload


def test_a_large_file_is_judged_from_samples_with_the_same_result(tmp_path):
    big = {"code": bytes(3 << 20), "compression": "zstd"}
    modules = [fatbin(cubin(80, ["a"], **big), cubin(90, ["a"], **big))] * 2
    modules += [fatbin(cubin(80, [], compression="zstd")), fatbin(cubin(80, ["late"], **big))]
    (file,) = check(Host(modules).library(tmp_path / "lib.so"), "H100")["files"]
    assert (file["verdict"], file["module_counts"]["failing"]) == ("partial", 1)
    assert file["findings"][0]["kernels"] == ["late"]


@pytest.mark.parametrize("kind", ["library", "fatbin", "cubin", "ptx"])
def test_a_truncated_file_is_unknown_and_others_are_still_judged(tmp_path, kind):
    good = write(tmp_path / "good.fatbin", MODULE)
    whole = {"fatbin": MODULE, "cubin": cubin(80).payload, "ptx": ptx(80).payload}.get(kind)
    whole = whole or HOST.library(tmp_path / "lib.so").read_bytes()
    for size in (len(whole) - 3, len(whole) * 7 // 8, 20):
        result = check(write(tmp_path / "cut", whole[:size]), "A100", None, good, code=3)
        assert [f["verdict"] for f in result["files"]] == ["unknown", "native"]
        assert "at offset 0x" in result["files"][0]["findings"][0]["message"]


def test_damage_inside_a_library_is_unknown(tmp_path):
    whole = HOST.library(tmp_path / "lib.so").read_bytes()
    at = whole.index(MODULE)
    huge = struct.pack("<Q", 2**63)
    for offset, junk in [
        (0, b"junk"),
        (8, huge),
        (24, huge),
        (16 + 0x38, huge),
        (80, b"\xff" * 30),
    ]:
        data = whole[: at + offset] + junk + whole[at + offset + len(junk) :]
        assert outcome(write(tmp_path / "bad.so", data), "A100", code=3) == ("unknown", None)


def test_no_device_code_is_told_apart_from_unreadable(tmp_path):
    assert outcome("/bin/true", "H100", code=0) == ("no-device-code", None)
    assert targets("/bin/true") == []
    for name, data in [("empty", b""), ("junk", bytes(range(256))), ("lib.so", "<html>404</html>")]:
        assert outcome(write(tmp_path / name, data), "H100", code=3)[0] == "unknown"
    assert "missing.so" in run("check", tmp_path / "missing.so", "--gpu", "H100", code=2).stderr
    run("check", "/dev/zero", "--gpu", "H100", code=2)


def test_names_stay_text(tmp_path):
    path = write(tmp_path / "a\033[2J\n.fatbin", fatbin(cubin(80, ["k\033]0;x\007"])))
    for output in (text(path, "H100"), run("inspect", path, "--kernels").stdout):
        assert "\033" not in output
        assert "k\\x1b]0;x\\x07" in output
