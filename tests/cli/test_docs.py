"""The manual stays true: its commands run and print what it shows."""

import re
import shlex
import subprocess

from harness import ROOT, run

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_the_readme_shows_real_output():
    shown = re.findall(r"^\$ cuvet (.*)\n((?:(?!```|\$ ).*\n)*)", PAGES[0].read_text(), re.M)
    assert len(shown) >= 1
    for command, output in shown:
        assert run(*shlex.split(command), cwd=ROOT).stdout.strip() == output.strip()


def test_the_readmes_first_command_works():
    (command,) = re.findall(r"^scripts/run (.*)", PAGES[0].read_text(), re.M)
    assert run(*shlex.split(command), cwd=ROOT, code=0).stdout.startswith("native")


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_every_flag_is_in_the_manual_and_completes():
    script = run("--generate", "bash").stdout
    manual = (ROOT / "docs/commands.md").read_text()
    assert [flag for flag in set(re.findall(r"--[a-z-]+", script)) if flag not in manual] == []
    trial = script + 'COMP_WORDS=(cuvet check --fl); COMP_CWORD=2; _cuvet; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", trial], text=True) == "--fleet\n"
    assert ".SS cuvet repair" in run("--generate", "man").stdout
