"""The examples in fenced sh and python blocks run as written."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from rangescope_app.cli.main import app

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [
    pytest.param(language, code, id=f"{page.stem}-{language}")
    for page in PAGES
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    if language == "python" or code.startswith("rangescope ")
]


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_examples(tmp_path, language, code):
    given = {path.name for path in shutil.copytree(ROOT / "docs/examples", tmp_path, dirs_exist_ok=True).iterdir()}
    commands = (
        [["-m", "rangescope_app", *shlex.split(line)[1:]] for line in code.splitlines()]
        if language == "sh"
        else [["-c", code]]
    )
    for command in commands:
        result = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        assert result.stdout or {path.name for path in tmp_path.iterdir()} - given


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_command_line_page_names_every_command():
    page, groups = (ROOT / "docs/commands.md").read_text("utf-8"), typer.main.get_command(app).commands
    names = [f"{name} {inner}".strip() for name, group in groups.items() for inner in getattr(group, "commands", [""])]
    assert [name for name in names if f"`{name}" not in page] == []
