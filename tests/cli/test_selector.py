"""The page of catalog --html, in a browser, against pick --offline."""

import json
import random
import re

import pytest
from browser import Browser
from harness import EMULATED, report, run

pytestmark = pytest.mark.skipif(bool(EMULATED), reason="takes minutes under an emulator")
GPUS, DRIVERS = ["V100", "RTX 4090", "RTX 5090"], ["535", "580"]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("selector") / "page.html"
    machines = [f"--gpu={gpu}" for gpu in GPUS] + [f"--driver={driver}" for driver in DRIVERS]
    run("catalog", "--html", path, *machines, code=0)
    return path


def shown(browser, package):
    return browser.evaluate(f"""(() => {{
      const section = document.querySelector('[data-package="{package}"]');
      const chosen = section.querySelector("[aria-checked=true]");
      return [chosen.textContent, chosen.className, section.querySelector("code").textContent];
    }})()""")


def test_it_agrees_with_pick_by_keyboard_and_by_address(page):
    assert not re.search(r"(src|href)=", page.read_text())
    draw, tones = random.Random(1), set()
    with Browser(page) as browser:
        for _ in range(50):
            packages = []
            while not packages:
                browser.evaluate('byId("gpu").focus()')
                for _menu in range(3):
                    browser.press("Home", *["ArrowDown"] * draw.randrange(3), "Tab")
                packages = browser.evaluate(
                    '[...document.querySelectorAll("section")].map(each => each.dataset.package)'
                )
            package = draw.choice(packages)
            focused = 'document.activeElement.closest("section").dataset.package'
            while browser.evaluate(focused) != package:
                browser.press("Tab")
            browser.press("Home", *["ArrowRight"] * draw.randrange(9))
            version, tone, command = shown(browser, package)
            gpu, driver, system = browser.evaluate("menus.map(id => byId(id).value)")
            asked = package if version == "best" else f"{package}=={version}"
            machine = ["--gpu", gpu, "--driver", driver, "--platform", system]
            found = report("pick", asked, *machine, "--python", "3.11", "--offline")
            assert command.partition("\n")[0] == (found["command"] or "")
            assert (tone in ("native", "jit")) == (found["found"] and not found["moved_pins"])
            tones.add(tone)
        assert {"native", "fails"} <= tones
        address = browser.evaluate("location.href")
        browser.open("about:blank")
        browser.open(address)
        assert shown(browser, package) == [version, tone, command]

        browser.evaluate(f"location.hash = {json.dumps('gpu=<img>&driver=535&torch=<b>')}")
        browser.evaluate('byId("gpu").focus()')
        browser.press("Home")
        assert "takes driver 570 or later" in browser.evaluate('byId("unsupported").innerText')
        assert browser.evaluate("document.images.length") == 0
