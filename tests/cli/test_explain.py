"""cuvet explain."""

import csv

import pytest
from harness import ROOT, report, run


def table(name):
    with (ROOT / "data" / name).open() as file:
        return list(csv.DictReader(file))


def readings(*words, **options):
    found = report("explain", *words, code=0, **options)["readings"]
    return [f"{reading['kind']} {reading['id']}" for reading in found]


def test_every_error_by_code_name_and_message():
    for error in table("errors.csv"):
        expected = f"error {error['code']}"
        for column in ("code", "driver_name", "runtime_name"):
            if error[column]:
                assert readings(error[column])[0] == expected
        assert expected in readings(error["runtime_message"])


def test_every_reason():
    for reason in table("reasons.csv"):
        assert reason["explanation"] in run("explain", reason["code"], code=0).stdout


def test_causes_refer_to_things_that_exist():
    messages = {row["topic"] for row in table("messages.csv")}
    topics = messages | {row["code"] for row in table("errors.csv")}
    codes = {row["code"] for row in table("reasons.csv") + table("flag_mistakes.csv")}
    used = set()
    for cause in table("causes.csv"):
        used |= set(cause["topics"].split(";"))
        assert cause["source"] and cause["reason"] in codes | {""}
        if cause["command"]:
            _, command, *words = cause["command"].split()
            usage = run(command, "--help", code=0).stdout
            assert all(word in usage for word in words if word.startswith("--"))
    assert messages <= used <= topics


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("222", ["error 222"]),
        ("100", ["error 100", "gpu sm_100"]),
        ("12.0", ["toolkit 12.0", "gpu sm_120"]),
        ("cudaErrorInvalidDeviceFunction", ["error 98"]),
        ("CUDA error 100", ["error 100"]),
        ("device kernel image is invalid", ["error 200", "error 300"]),
        ("sm_90a", ["gpu sm_90a"]),
        ("H100", ["gpu sm_90"]),
        ("RTX 3080", ["gpu sm_86"]),
        ("535", ["driver 535"]),
        ("R535", ["driver 535"]),
        ("535.104.05", ["driver 535.104.05"]),
        ("CUDA 12.4", ["toolkit 12.4"]),
        ("12.4", ["toolkit 12.4"]),
        ("PTX 8.3", ["ptx 8.3"]),
    ],
)
def test_terms(text, expected):
    assert readings(*text.split()) == expected


def test_facts_and_causes():
    facts = report("explain", "PTX 8.3")["readings"][0]["facts"]
    assert facts == {"written_by_toolkit": "12.3", "linux_driver": "545.23.06 or later"}
    assert "cuvet check PATH  # reports no-image" in run("explain", "209").stdout


LOG = """\
OSError: [Errno 22] Invalid argument
NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the
  current PyTorch installation.
RuntimeError: CUDA error: \x1b[31mno kernel\x1b[0m image is avail
able for execution on the device
Failed to initialize NVML: Driver/library version mismatch
ImportError: libcudart.so.12: cannot open shared object file: No such file or directory
ptxas fatal : Unsupported .version 8.4; current version is '8.2'
nvcc fatal : Unsupported gpu architecture 'compute_120'
libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12
cudaErrorNoKernelImageForDevice
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_log_on_stdin(encoding, tmp_path):
    path = tmp_path / "log"
    path.write_bytes(LOG.replace("\n", "\r\n").encode(encoding))
    with path.open() as log:
        assert readings("-", stdin=log) == [
            "message torch-lacks-gpu",
            "error 209",
            "message nvml-mismatch",
            "message library-not-found",
            "message ptx-version",
            "message unsupported-architecture",
            "message nvjitlink-symbol",
        ]


@pytest.mark.parametrize(
    "text",
    ["", "hello", "77777", "open: Invalid argument", "libcurl.so: cannot open shared object"],
)
def test_nothing_recognised(text):
    done = run("explain", "-", input=text, code=2)
    assert done.stdout == "" and "CUDA error" in done.stderr
