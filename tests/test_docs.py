"""The pages' links and benchmark commands lead to something."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    spans = [span for block in blocks(page) for span in block.children or ()]
    return [span.attrs[key] for span in spans for key in ("href", "src") if key in span.attrs]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = blocks(page)
    titles = [found[at + 1].content for at, block in enumerate(found) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def is_broken(link, page):
    url = urlsplit(link)
    if url.scheme:
        return False
    target = page.parent / unquote(url.path) if url.path else page
    if not target.exists():
        return True
    return bool(url.fragment) and unquote(url.fragment) not in anchors(target)


def is_runnable(module):
    file = ROOT / f"{module.replace('.', '/')}.py"
    return file.exists() and 'if __name__ == "__main__":' in file.read_text("utf-8")


@each_page
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in links(page) if is_broken(link, page)] == []


@each_page
def test_every_benchmark_that_a_page_names_exists(page):
    text = page.read_text("utf-8")
    modules = re.findall(r"python\s+-m\s+(benchmarks[\w.]*)", text)
    specs = re.findall(r"\bbenchmarks/[\w/-]+\.yaml", text)
    assert [module for module in modules if not is_runnable(module)] == []
    assert [spec for spec in specs if not (ROOT / spec).exists()] == []


def test_the_manuals_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.parent / urlsplit(link).path for link in links(index)}
    assert listed == set(ROOT.glob("docs/**/*.md")) - {index}


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `bag`'s size\n\n```sh\n# comment\n```\n\n"
        "[a](#the-bags-size) [b](page.md#comment) ![c](gone.png) [d](https://example.com/#e) `[f](code)`\n"
    )
    assert [link for link in links(page) if is_broken(link, page)] == ["page.md#comment", "gone.png"]
