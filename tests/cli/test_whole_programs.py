"""Files with several modules: which of them decide, and which may be left unloaded."""

import pytest
import zstandard
from builders import Host, Image, cubin, cubins, fatbin, ptx
from harness import check, findings, outcome, targets, text

GENERAL = fatbin(*cubins(75, 80, 90, kernels=["general"]))


def only(arch, name=None):
    return fatbin(cubin(arch, kernels=[name or f"fast{chr(97 + int(str(arch)[:2]) % 26)}"]))


@pytest.fixture
def lib(tmp_path):
    return lambda *modules, name="libdemo.so", **host: Host(list(modules), **host).library(
        tmp_path / name
    )


def test_a_module_that_cannot_load_fails_only_its_own_kernels(lib):
    path = lib(GENERAL, only(80, "_Z5staleIfEvPT_"))
    assert outcome(path, "H100") == ("partial", 209)
    assert findings(check(path, "H100"))["no-image"]["kernels"] == ["void stale<float>(float*)"]
    assert outcome(lib(GENERAL, fatbin(ptx(80, "9.2"))), "H100", "580") == ("partial", 222)


def test_the_kernel_free_module_decides_nothing(lib):
    assert outcome(lib(fatbin(cubin(52, kernels=[])), only(90)), "H100") == ("native", None)
    assert outcome(lib(fatbin(cubin(90, kernels=[])), only(80)), "H100") == ("fails", 209)


def test_device_linked_code_falls_back_on_the_ptx_of_its_inputs(lib):
    linked = fatbin(cubin(80, kernels=["a", "b"]))
    with_ptx = fatbin(cubin(80, kernels=["a"]), ptx(80, kernels=["a"]))
    without = fatbin(cubin(80, kernels=["b"]))
    assert outcome(lib(device_link=linked, link_inputs=[with_ptx]), "H100") == ("jit", None)
    mixed = lib(device_link=linked, link_inputs=[with_ptx, without])
    assert outcome(mixed, "T4") == ("fails", 500)
    assert outcome(mixed, "H100", None, "--env", "CUDA_DISABLE_PTX_JIT=1") == ("fails", 223)
    assert outcome(mixed, "A100") == ("native", None)
    assert outcome(mixed, "H100") == ("partial", 500)
    assert findings(check(mixed, "H100"))["link-input-without-ptx"]["kernels"] == ["b"]


def test_rival_modules_show_that_host_code_chooses(lib):
    path = lib(GENERAL, only(75), only(80), only(90))
    result = check(path, "H100")
    assert result["verdict"] == "native"
    assert result["files"][0]["module_counts"]["for_other_gpus"] == 2
    assert "2 of 4 modules cannot load" in text(path, "H100")
    assert outcome(path, "H100", None, "--strict") == ("partial", 209)
    assert outcome(path, "RTX 5090") == ("fails", 209)


@pytest.mark.parametrize("extra", [only("90a"), only(90, "sm90_gemm"), only(90, "general")])
def test_specialised_modules_are_not_needed_elsewhere(lib, extra):
    assert outcome(lib(GENERAL, extra), "A100") == ("native", None)


def test_mismatched_builds_are_not_mistaken_for_choice(lib):
    assert outcome(lib(only(80), only(90)), "H100")[0] == "partial"
    assert outcome(lib(fatbin(*cubins(80, 90), ptx(90)), only(75)), "H100")[0] == "partial"
    # One stray module with PTX does not carry a library to a GPU that came after it.
    stray = fatbin(ptx(52, kernels=["stray"]))
    assert outcome(lib(stray, GENERAL, only(80), only("90a")), "RTX 5090")[0] == "partial"
    assert outcome(lib(stray, *[GENERAL] * 30), "RTX 5090")[0] == "fails"


def test_a_known_library_is_excused_only_while_its_core_loads(lib):
    modules = [GENERAL, fatbin(*cubins(80, 90, kernels=["newer"])), only(70)]
    assert outcome(lib(*modules[:2]), "T4")[0] == "partial"
    cudnn = lib(*modules, name="libcudnn_ops.so.9")
    assert outcome(cudnn, "T4") == ("native", None)
    assert outcome(cudnn, "V100") == ("fails", 209)


def test_modules_among_plain_data_are_found(lib):
    decoys = (
        b"\x50\xed\x55\xba\x01\x00\x10\x00\x40"
        + bytes(90)
        + b".version %d.%d\n\x7fELF\x28\xb5\x2f\xfd"
    )
    packed = zstandard.compress(cubin(86).payload) + zstandard.compress(b"not code" * 50)
    path = lib(data=decoys + only(75) + b"x" + cubin(90).payload + packed)
    assert targets(path) == [["sm_75"], ["sm_90"], ["sm_86"]]
    assert outcome(path, "H100") == ("native", None)
    assert outcome(path, "V100") == ("fails", 209)


def test_an_unknown_kind_of_image_is_unknown_only_if_nothing_fits(lib):
    path = lib(fatbin(cubin(80), Image(256, "90", "1.0", b"?" * 8)))
    assert outcome(path, "A100") == ("native", None)
    assert outcome(path, "H100") == ("unknown", None)


def test_an_lto_object_waits_for_its_link(tmp_path):
    path = Host(link_inputs=[fatbin(Image(8, "80", "1.64", b"ir"))]).object(tmp_path / "k.o")
    assert check(path, "H100")["files"][0]["reason"] == "needs-device-link"
    assert outcome(path, "T4") == ("fails", 209)


@pytest.mark.parametrize(
    ("arch", "name", "verdict"),
    [
        (70, "volta_sgemm", "native"),
        (70, "_Z15compute_voltagePf", "partial"),
        (75, "texturing", "partial"),
        (80, "maxwell_solver", "partial"),
    ],
)
def test_only_a_real_architecture_name_excuses_a_kernel(lib, arch, name, verdict):
    assert outcome(lib(fatbin(*cubins(70, 80, 90)), only(arch, name)), "H100")[0] == verdict
