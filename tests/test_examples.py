"""Every example, and every Python block and `aigenc` command in the docs, runs at smoke size."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import aigenc_wrappers
from aigenc_wrappers import cli, sb3

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SMOKE = {
    "quick_start.py": ("256", "success rate 100%"),
    "parallel_workers.py": ("1500", "situations"),
    "invent_a_tool.py": ("6000", "invention.png"),
    "look_inside.py": ("3", "enables"),
    "new_tools.py": ("8", "new_tools.png"),
    "your_own_objects.py": ("512", "can_take"),
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    return [line for block in blocks(page, "sh") for line in re.findall(r"\baigenc (?:train|eval|plugins).*", block)]


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_an_example_runs(script, tmp_path, monkeypatch, capsys):
    size, expected = SMOKE[script.name]
    monkeypatch.chdir(tmp_path)
    if script.name == "parallel_workers.py":  # its workers import it as the main module
        print(subprocess.run([sys.executable, script, size], stdout=subprocess.PIPE, text=True, check=True).stdout)
    else:  # a new process would spend longer on importing torch than on the example
        monkeypatch.setattr(sys, "argv", [str(script), size])
        runpy.run_path(str(script), run_name="__main__")
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda path: path.name)
def test_a_pages_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "page"}
    for block in blocks(page, "python"):
        exec(re.sub(r"(learn|StopAfterEnvSteps)\(\d[\d_]*", r"\1(256", block), namespace)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda path: path.name)
def test_a_pages_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in commands(page):
        arguments = shlex.split(line, comments=True)[1:]
        smaller = {"train": ["--steps", "200", "--episodes", "1"], "eval": ["--episodes", "1"]}.get(arguments[0], [])
        assert not cli.app([*arguments, *smaller], standalone_mode=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_covers_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text()
    assert [name for name in (*aigenc_wrappers.__all__, *sb3.__all__) if f"`{name}" not in reference] == []
