"""The manual stays true: its commands run and print what it shows."""

import os
import re
import shlex
import subprocess

import inventories
import pytest
from builders import cubins, docker_image, fatbin, wheel, write
from containers import squashfs
from harness import CUVET, EMULATED, ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md"]
for folder in ("docs", "src", "data", "catalog"):
    PAGES += ROOT.glob(f"{folder}/**/*.md")


@pytest.mark.skipif(bool(EMULATED), reason="the manual shows the output on Linux for x86-64")
def test_the_manual_shows_real_output_and_the_programs_own_reference():
    subprocess.run([ROOT / "scripts/update-docs.py", "--check"], check=True)


def test_the_readmes_first_command_works():
    (command,) = re.findall(r"^scripts/run (.*)", PAGES[0].read_text(), re.M)
    assert run(*shlex.split(command), cwd=ROOT, code=0).stdout.startswith("native")


def test_the_recipes_for_fleets_and_ci_work(tmp_path):
    module = fatbin(*cubins(70, 75, 80, 90))
    write(tmp_path / "image.sqsh", squashfs(write(tmp_path / "venv/k", module).parent))
    wheel(tmp_path / "dist", "demo", "1", [module])
    outputs = {
        "sinfo": inventories.ALL["sinfo"],
        "pdsh": "gpu01: NVIDIA A100-SXM4-80GB, 535.104.05\ngpu05: Tesla V100, 550.54.15\n",
        "kubectl": inventories.ALL["GKE"],
        "docker": docker_image({"k": module}),
    }
    for tool, output in outputs.items():
        script = f"#!/bin/sh\ncat {write(tmp_path / f'{tool}.out', output)}\n"
        write(tmp_path / "bin" / tool, script).chmod(0o755)
    env = {
        "PATH": f"{tmp_path}/bin:{CUVET.parent}:{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": "summary",
    }
    manual = "".join(
        (ROOT / f"docs/guides/{name}.md").read_text() for name in ("cluster", "ci-gate")
    )
    for kind, block in re.findall(r"^```(sh|toml)\n(.*?)^```", manual, re.M | re.S):
        if kind == "toml":
            write(tmp_path / "pyproject.toml", block)
            continue
        subprocess.run(["sh", "-ec", block], cwd=tmp_path, env=env, check=True)
    assert "gpu05" in (tmp_path / "upgrade.html").read_text()
    assert "H100" in (tmp_path / "gpus.md").read_text()
    headings = re.findall("^## (.*)", (tmp_path / "summary").read_text(), re.M)
    assert headings == ["cuvet diff: no GPU lost"]


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https://)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_every_command_in_the_manual_has_the_flags_that_it_is_given():
    reference = run("--generate", "markdown").stdout.split("\n## cuvet ")[1:]
    flags = {part.split()[0]: {*re.findall(r"--[a-z-]+", part), "--json"} for part in reference}
    for page in PAGES:
        pattern = rf"\bcuvet ({'|'.join(flags)})\b((?:(?! -- )[^`|#\n])*)"
        for command, rest in re.findall(pattern, page.read_text()):
            given = set(re.findall(r"--[a-z-]+", re.sub(r'"[^"]*"', "", rest))) - {"--help"}
            assert given <= flags[command], f"{page.name}: cuvet {command}{rest}"


def test_the_help_groups_the_commands_and_has_an_example_of_each():
    shown = run("--help", code=0).stdout
    commands = re.findall(r"^  ([a-z]+)  ", shown, re.M)
    assert len(commands) == 13 and "Find out why it fails:" in shown
    for command in commands:
        assert f"Example:\n  cuvet {command} " in run(command, "--help", code=0).stdout


def test_completions_and_the_man_page():
    script = run("--generate", "bash").stdout
    trial = script + 'COMP_WORDS=(cuvet check --fl); COMP_CWORD=2; _cuvet; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", trial], text=True) == "--fleet\n"
    assert ".SS cuvet repair" in run("--generate", "man").stdout
