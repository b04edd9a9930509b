"""The docs' examples run, their `skat` command lines parse, and their links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

from skat_env.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "checkpoints/README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
OPTIONAL_LIBRARY = re.compile(
    r"No module named '(stable_baselines3|sb3_contrib|torchrl|tianshou|ray|moviepy)'\s*$"
)
SCALED_DOWN = {"train": "smoke --out runs/default", "eval": "--deals 20", "ladder": "--deals 10"}


def name_of(page):
    return str(page.relative_to(ROOT))


def tokens_of(page):
    tokens = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [each for token in tokens for each in (token, *(token.children or ()))]


def blocks_of(page, language):
    return [token for token in tokens_of(page) if token.type == "fence" and token.info == language]


def run_python(page, folder):
    """Each line of code stays where it stands, so that a traceback names the page's own lines."""
    lines = []
    for block in blocks_of(page, "python"):
        lines += [""] * (block.map[0] + 1 - len(lines)) + block.content.splitlines()
    runner = "exec(compile(open(0, encoding='utf-8').read(), __import__('sys').argv.pop(), 'exec'))"
    command = [sys.executable, "-X", "utf8", "-c", runner, str(page)]
    code = "\n".join(lines)
    return subprocess.run(command, input=code, cwd=folder, capture_output=True, encoding="utf-8", check=False)


def skat_arguments(lines):
    found = (re.search(r"(?:^skat|-m skat_env) (.*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


def shell_lines(page):
    return [line for block in blocks_of(page, "sh") for line in block.content.splitlines()]


def command_lines(page):
    """The arguments of each `skat` command in a shell block, in the text, or in a table under `skat eval`."""
    text = page.read_text(encoding="utf-8")
    tables = re.findall(r"^\| `skat eval` .*\n((?:\|.*\n)+)", text, re.MULTILINE)
    rows = re.findall(r"^\| `(.*?)`", "".join(tables), re.MULTILINE)
    spans = [token.content for token in tokens_of(page) if token.type == "code_inline"]
    return skat_arguments([*shell_lines(page), *spans, *(f"skat eval {row}" for row in rows)])


def parse(arguments):
    name, *rest = arguments
    if "--help" not in arguments:
        command = typer.main.get_command(app).commands[name]
        if rest:  # Otherwise the text only names the command.
            command.make_context(name, rest)


def anchors_of(page):
    tokens = tokens_of(page)
    headings = [
        tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    links = [token.attrs.get("href") or token.attrs.get("src") for token in tokens_of(page)]
    links += re.findall(r'<img src="(.*?)"', page.read_text(encoding="utf-8"))
    broken = []
    for link in links:
        if link and "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(link)
    return broken


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != TUTORIAL and blocks_of(page, "python")], ids=name_of
)
def test_the_code_on_the_page_runs(page, tmp_path):
    result = run_python(page, tmp_path)
    if missing := OPTIONAL_LIBRARY.search(result.stderr):
        pytest.skip(f"{missing[1]} is not installed; it comes with the examples extra")
    assert result.returncode == 0, result.stderr


def test_the_tutorial_runs(tmp_path):
    """`serve` never ends, so test_main_job.py runs that command."""
    for name, *rest in skat_arguments(shell_lines(TUTORIAL)):
        if name != "serve":
            command = [sys.executable, "-m", "skat_env", name, *rest, *SCALED_DOWN.get(name, "").split()]
            result = subprocess.run(
                command,
                input="hint\nquit\n",
                cwd=tmp_path,
                capture_output=True,
                encoding="utf-8",
                check=False,
            )
            assert result.returncode == 0, result.stderr
    assert (tmp_path / "ladder.html").exists()
    result = run_python(TUTORIAL, tmp_path)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if command_lines(page)], ids=name_of)
def test_the_command_lines_on_the_page_parse(page):
    for arguments in command_lines(page):
        parse(arguments)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_the_links_on_the_page_lead_somewhere(page):
    assert broken_links(page) == []


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_a_broken_block_fails_and_names_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\nx = 1\n```\n```sh\nnot python\n```\n1. Then:\n   ```python\n   x / 0\n   ```\n"
    )
    result = run_python(page, tmp_path)
    assert result.returncode == 1
    assert re.search(r'page\.md", line 9.*ZeroDivisionError', result.stderr, re.DOTALL)


@pytest.mark.parametrize(
    "text",
    [
        "```sh\nskat eval a b --dealz 3  # A comment\n```",
        "Run `skat eval a b\n--dealz 3`.",
        "| `skat eval` | Edge |\n|---|---|\n| `a b --dealz 3` | 0 |\n",
    ],
)
def test_an_unknown_flag_is_found(text, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(text)
    with pytest.raises(Exception, match="--dealz"):
        parse(command_lines(page)[-1])


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b.c`\n[1](#a-bc) [2](page.md#d) ![3](e.png) [4](https://example.org)")
    assert broken_links(page) == ["page.md#d", "e.png"]
