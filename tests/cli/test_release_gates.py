"""`diff`, and the reports for CI and for colleagues."""

import html
import json
import re
import subprocess

import pytest
from builders import Host, cubin, cubins, fatbin, ptx, write, zipped
from harness import ROOT, report, run

MARKUP = "<img src=x onerror=document.title=1></script>|[a](b)"


def test_specific_ptx_loses_every_later_gpu(tmp_path):
    old = write(tmp_path / "old", fatbin(*cubins(80, 90), ptx(90)))
    new = write(tmp_path / "new", fatbin(*cubins(75, 80, 90), ptx("90a")))
    result = report("diff", old, new, code=1)
    assert result["lost"] == [f"sm_{n}" for n in (100, 101, 103, 107, 110, 120, 121)]
    assert result["gained"] == ["sm_75"]
    assert {"target": "sm_75", "old_size": 0, "new_size": len(cubin(75).entry())} in result["sizes"]
    assert run("diff", old, new).stdout.startswith("lost: sm_100")
    run("diff", old, write(new, old.read_bytes()[:99]), code=3)


def test_jit_and_driver_changes_lose_nothing(tmp_path):
    old = write(tmp_path / "old", fatbin(*cubins(80, 90)))
    result = report("diff", old, write(tmp_path / "new", fatbin(cubin(80), ptx(80, "8.4"))), code=0)
    (hopper,) = [gpu for gpu in result["gpus"] if gpu["gpu"] == "sm_90"]
    assert (hopper["change"], hopper["old_min_driver"], hopper["new_min_driver"]) == (
        "moved-to-jit",
        "520.61.05",
        "550.54.14",
    )


def test_a_saved_report_stands_for_its_files(tmp_path):
    library = Host(
        [fatbin(cubin(80, compression="zstd"), ptx(80, "8.3")), fatbin(cubin(52, []))],
        runtime=12030,
    )
    wheel = write(
        tmp_path / "k.whl", zipped({"k/k.so": library.library(tmp_path / "k.so").read_bytes()})
    )
    saved = write(tmp_path / "saved.json", run("inspect", wheel, "--json").stdout.encode("utf-16"))
    assert report("diff", saved, wheel, code=0) == report("diff", wheel, wheel)
    example = ROOT / "examples/saxpy.fatbin"
    assert report("diff", ROOT / "tests/data/saved/inspect-1.json", example) == report(
        "diff", example, example
    )
    assert "not a report" in run("diff", write(saved, '{"schema": 1}'), wheel, code=3).stderr


@pytest.fixture
def marked(tmp_path):
    return write(
        tmp_path / "k.whl",
        zipped({MARKUP: fatbin(cubin(80, [MARKUP])), "good": fatbin(*cubins(80, 90))}),
    )


def test_markdown_and_sarif(tmp_path, marked):
    run(
        "check",
        marked,
        "--gpu",
        "H100",
        "--gpu",
        "A100",
        "--markdown",
        tmp_path / "m",
        "--sarif",
        tmp_path / "s",
        code=1,
    )
    summary = (tmp_path / "m").read_text()
    assert "**fails**" in summary and "<img" not in summary and MARKUP in html.unescape(summary)
    assert {line.count("|") for line in summary.splitlines() if line.startswith("|")} == {6}
    (sarif,) = json.loads((tmp_path / "s").read_text())["runs"]
    assert [(r["ruleId"], r["level"]) for r in sarif["results"]] == [("no-image", "error")]
    assert sarif["tool"]["driver"]["rules"][0]["id"] == "no-image"
    before = marked.read_bytes()
    run("check", marked, "--gpu", "H100", "--html", marked, code=2)
    assert marked.read_bytes() == before


ACTIONS = """<script>
const seen = {};
const type = (id, text) => { byId(id).value = text; byId(id).dispatchEvent(new Event("input")); };
seen.first = byId("files").innerText;
const cell = document.querySelector('[aria-label="sm_80, driver 550: native"]');
cell.click(); cell.focus();
seen.clicked = byId("cell-title").textContent;
cell.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}));
seen.focused = document.activeElement.getAttribute("aria-label");
type("gpu-filter", "t4"); type("file-filter", "good");
seen.rows = document.querySelectorAll("#grid tbody tr:not([hidden])").length;
seen.files = document.querySelectorAll("#files details").length;
seen.images = document.images.length;
document.body.textContent = "SEEN" + JSON.stringify(seen) + "END";
</script>"""


def test_the_page_in_a_browser(tmp_path, marked):
    page = tmp_path / "report.html"
    run("check", marked, "--gpu", "H100", "--driver", "580", "--html", page, code=1)
    assert not re.search(r"https?://", page.read_text())
    write(page, page.read_text() + ACTIONS)
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
    ]
    dom = subprocess.run(
        [*browser, page.as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    seen = json.loads(html.unescape(re.search("SEEN(.*)END", dom)[1]))
    assert f"kernel: {MARKUP}" in seen["first"] and "-gencode arch=compute_90" in seen["first"]
    assert (seen["clicked"], seen["focused"]) == (
        "native: sm_80 with driver 550",
        "sm_80, driver 570: native",
    )
    assert (seen["rows"], seen["files"], seen["images"]) == (1, 1, 0)
