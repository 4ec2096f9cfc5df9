"""Runs the manual's commands and examples on the real presets, and follows its links.

Each `sh` and `python` block is run, in its page's order. A comment on the line before a block changes that:

    <!-- test: skip, REASON -->     it is only parsed
    <!-- test: add --limit 3 -->    for each of its commands that takes the option, to keep the test short
    <!-- test: file model.py -->    it is saved under that name
    <!-- test: status 1 -->         the exit status to expect
"""

import json
import shlex
import shutil
import sys
import tomllib
from contextlib import redirect_stdout
from pathlib import Path
from urllib.parse import unquote

import pytest
import regex
from markdown_it import MarkdownIt

from mmice import Explainer
from mmice.cli import build_parser, main
from mmice.presets import preset_folders
from mmice.ui import launch, startup

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CARDS = [ROOT / "CHANGELOG.md", ROOT / "sample_data" / "README.md", *sorted((ROOT / "models").rglob("*.md"))]
PARSERS = {"python": lambda code: compile(code, "example", "exec"), "toml": tomllib.loads, "json": json.loads}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    """Each with its line, its language, and what its comment says."""
    comment = ""
    for token in parsed(page):
        if token.type == "fence":
            said = dict(regex.findall(r"<!-- test: (\w+),? (.*?) -->", comment))
            assert said.keys() <= {"skip", "add", "file", "status"}
            yield token.map[0] + 1, token.info, token.content, said
        comment = token.content if token.type == "html_block" else ""


def commands(block):
    """Each as its words, and the file that its output goes to."""
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words:
            yield (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)


@pytest.fixture(scope="module")
def loaded():
    return {}


@pytest.fixture
def reader(loaded, tmp_path, monkeypatch):
    """A reader's folder, with the samples in it. Each bundled preset is loaded once for all pages."""
    load, bundled = Explainer.load, {None, *preset_folders()}

    def load_once(preset=None, *, on_download=None, **more):
        if preset not in bundled or any(value is not None for value in more.values()):
            return load(preset, **more)
        name = preset or "reviews"
        if name not in loaded:
            loaded[name] = load(name)
        return loaded[name]

    monkeypatch.setattr(Explainer, "load", load_once)
    monkeypatch.setattr(launch, "serve", lambda *_: None)
    monkeypatch.setattr(startup, "_models", startup.models())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_its_commands_and_examples_run(page, reader):
    names = {"__name__": "__main__"}
    for line, language, content, said in blocks(page):
        place = f"{name_of(page)}, line {line}"
        assert language, f"{place}: name the block's language, or `text`"
        code = PARSERS.get(language, str)(content)
        if "file" in said:
            Path(said["file"]).write_text(content, encoding="utf-8")
        elif language == "python" and "skip" not in said:
            exec(code, names)
        elif language == "sh":
            for words, output in commands(content):
                if Path(words[0]).name == "mmice":
                    run(words[1:], output, said, place)
                else:
                    assert "skip" in said, f"{place}: only mmice commands can be run"


def run(arguments, output, said, place):
    parser = build_parser()
    parser.parse_args(arguments)
    if "skip" not in said:
        added = arguments + shlex.split(said.get("add", ""))
        arguments = arguments if parser.parse_known_args(added)[1] else added
        with Path(output or ".printed").open("w", encoding="utf-8") as printed, redirect_stdout(printed):
            assert main(arguments) == int(said.get("status", 0)), place


def anchors(page):
    tokens = parsed(page)
    headings = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {regex.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and anchor of each link within the project."""
    for child in (child for token in parsed(page) for child in token.children or ()):
        address = child.attrs.get("href") or child.attrs.get("src")
        if address and not regex.match(r"\w+:", address):
            file, _, anchor = unquote(address).partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", PAGES + CARDS, ids=name_of)
def test_its_links_lead_somewhere(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links(PAGES[0])} == set()


def test_the_manual_names_every_command():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    listed = regex.findall(r"^    ([a-z-]+)\b", build_parser().format_help(), regex.MULTILINE)
    assert "explain" in listed
    assert [command for command in listed if f"mmice {command}" not in manual] == []
