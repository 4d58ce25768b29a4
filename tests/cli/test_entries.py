"""Concatenated entries, and PTX whose text and header name different targets."""

import json
import struct
from dataclasses import replace

import pytest
from builders import Concatenated, Host, cubin, cubins, fatbin, ptx, write
from harness import ROOT, check, findings, outcome, report, run, targets, text

DATA = ROOT / "tests/data"


def copies(path, tmp_path):
    """The file, its saved facts and its listing."""
    run("inspect", path, "--save", tmp_path / "facts", code=0)
    listing = write(tmp_path / "report.json", run("inspect", path, "--json").stdout)
    return [path, tmp_path / "facts", listing]


def test_each_driver_and_a_concatenated_entry(tmp_path):
    path = Host([fatbin(Concatenated(cubins(80, 90)))]).library(tmp_path / "libk.so")
    for each in copies(path, tmp_path):
        assert [outcome(each, "H100", driver) for driver in ("580", "590", "595")] == [
            ("fails", 209),
            ("unknown", None),
            ("native", None),
        ]
    result = check(path, "H100", "580")
    assert result["min_driver"].startswith("595")
    assert "--concat" in str(findings(result)["concat-too-new"]["remedies"])
    assert check(path, "T4", "590")["files"][0]["reason"] == "no-image"


def test_an_image_beside_a_concatenated_entry(tmp_path):
    def beside(image):
        return write(tmp_path / "k.fatbin", fatbin(Concatenated(cubins(80, 90)), image))

    assert outcome(beside(ptx(80)), "H100", "590") == ("jit", None)
    assert outcome(beside(ptx(80, "9.2")), "H100", "590") == ("unknown", None)
    assert outcome(beside(ptx(80, "9.2")), "H100", "580") == ("fails", 222)


@pytest.mark.parametrize("name", ["concat-named.fatbin", "concat-lz4.fatbin"])
def test_real_concatenated_entries_are_read(tmp_path, name):
    """By fatbinary 13.5 --concat, with --ident and --cmdline, and with --compress-mode=speed."""
    assert targets(DATA / name) == [["compute_80", "compute_90", "sm_90", "sm_80"]]
    (module,) = report("inspect", DATA / name, "--kernels")["files"][0]["modules"]
    assert 16 + sum(image["size"] for image in module["images"]) == module["size"]
    assert [image["kernels"][0]["name"] for image in module["images"][2:]] == ["_Z1kPf"] * 2
    run("inspect", DATA / name, "--extract", tmp_path / "out", code=0)
    assert ".target sm_90" in next(tmp_path.glob("out/*compute_90*")).read_text()


@pytest.mark.parametrize(
    ("at", "value"),
    [(20, 1 << 30), (64, 0), (64, 1), (64, 3), (68, 4), (76, 8), (84, 1), (140, 0), (164, 5)],
)
def test_a_concatenated_entry_that_does_not_parse_is_unknown(tmp_path, at, value):
    data = bytearray(fatbin(Concatenated(cubins(80, 90))))
    struct.pack_into("<I", data, 16 + at, value)
    for driver in ("580", "595"):
        result = check(write(tmp_path / "k.fatbin", data), "H100", driver, code=3)
        assert result["files"][0]["reason"] == "unknown-image"


def mislabelled(**options):
    return replace(ptx("90a", **options), arch="90")


def test_the_header_chooses_and_the_text_compiles(tmp_path):
    path = write(tmp_path / "k.fatbin", fatbin(ptx(80), mislabelled()))
    for each in copies(path, tmp_path):
        assert outcome(each, "H100") == ("jit", None)
        assert outcome(each, "RTX 5090") == ("fails", 218)
    assert "its text has .target sm_90a" in text(path, "RTX 5090")


@pytest.mark.parametrize("comment", [0, 1000, 5000])
def test_the_text_is_read_in_a_large_file(tmp_path, comment):
    odd = mislabelled(kernels=["odd"], compression="zstd")
    odd.payload = b"/" * comment + odd.payload + b" " * (9 << 20)
    general = cubin(80, compression="zstd")
    modules = [fatbin(general, ptx(90, "8.0", compression="zstd")), fatbin(general, odd)]
    path = Host(modules).library(tmp_path / "libk.so")
    for each in copies(path, tmp_path):
        assert outcome(each, "RTX 5090") == ("partial", 218)


def test_a_report_without_the_text_is_no_pass_where_it_could_differ(tmp_path):
    path = write(tmp_path / "k.fatbin", fatbin(ptx(80), mislabelled()))
    old = report("inspect", path)
    for image in old["files"][0]["modules"][0]["images"]:
        del image["text_target"]
    listing = write(tmp_path / "old.json", json.dumps(old))
    assert check(listing, "RTX 5090")["files"][0]["reason"] == "facts-missing"
    assert outcome(listing, "H100") == outcome(listing, "L4") == ("jit", None)


def test_a_driver_function_from_a_recent_toolkit(tmp_path):
    driver = Host(exports=["cuFuncGetParamCount"]).library(tmp_path / "libcuda.so.1")
    path = Host(imports=["cuFuncGetParamCount"]).library(tmp_path / "libk.so", driver)
    assert check(path, "H100", "590")["files"][0]["reason"] == "symbol-too-new"
    check(path, "H100", "595", code=0)
