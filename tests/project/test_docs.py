"""The Python blocks of the README and of each docs page run, top to bottom, in an empty folder."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OPTIONAL_LIBRARY = re.compile(
    r"No module named '(stable_baselines3|sb3_contrib|torchrl|tianshou|ray|moviepy)'\s*$"
)


def python_in(markdown):
    """The page's code, each line where it stands, so that a traceback names the page's own lines."""
    lines = []
    for token in MarkdownIt().parse(markdown):
        if token.type == "fence" and token.info.split()[:1] == ["python"]:
            lines += [""] * (token.map[0] + 1 - len(lines)) + token.content.splitlines()
    return "\n".join(lines)


def run_page(page, folder):
    runner = "exec(compile(open(0, encoding='utf-8').read(), __import__('sys').argv.pop(), 'exec'))"
    command = [sys.executable, "-X", "utf8", "-c", runner, str(page)]
    code = python_in(page.read_text(encoding="utf-8"))
    return subprocess.run(command, input=code, cwd=folder, capture_output=True, encoding="utf-8", check=False)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if python_in(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.name,
)
def test_the_code_on_the_page_runs(page, tmp_path):
    result = run_page(page, tmp_path)
    if missing := OPTIONAL_LIBRARY.search(result.stderr):
        pytest.skip(f"{missing[1]} is not installed; it comes with the examples extra")
    assert result.returncode == 0, result.stderr


def test_a_broken_block_fails_and_names_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\nx = 1\n```\n```sh\nnot python\n```\n1. Then:\n   ```python\n   x / 0\n   ```\n"
    )
    result = run_page(page, tmp_path)
    assert result.returncode == 1
    assert re.search(r'page\.md", line 9.*ZeroDivisionError', result.stderr, re.DOTALL)
