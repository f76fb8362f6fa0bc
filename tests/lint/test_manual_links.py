"""Every link in the manual leads somewhere, and every source file that it names exists."""
import pathlib
import re

import pytest

PROJECT = pathlib.Path(__file__).resolve().parents[2]
INDEX = PROJECT / "docs/README.md"
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]

# A path in `code` counts as a source's if it has a source's ending, or starts in the project's own
# folders. Other paths are those of a host or of a user's repository. NAME marks a pattern.
SOURCE_PATH = re.compile(r"[\w/-]+\.(c|h|\[ch\])|[\w/-]*test_\w+\.py|harness/\w+\.py"
                         r"|(reconciler|tests|examples|schema|hooks)/[\w./-]*")
SOURCE_ROOTS = ["", "reconciler", "tests", "tests/e2e"]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """Gives the file and the anchor of each relative link."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """Gives the anchor of each heading, as GitHub and Gitea make it."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_every_link_leads_to_a_file_and_to_one_heading(page):
    assert [f"{file}#{anchor}" for file, anchor in links(page)
            if not file.exists() or (anchor and anchors(file).count(anchor) != 1)] == []


@each_page
def test_every_source_file_that_is_named_exists(page):
    paths = [code for code in re.findall(r"`([^`]+)`", prose(page))
             if SOURCE_PATH.fullmatch(code) and "NAME" not in code]
    assert [path for path in paths
            if not any(any((PROJECT / root).glob(path)) for root in SOURCE_ROOTS)] == []


@pytest.mark.parametrize("table", [PROJECT / "README.md", INDEX], ids=["README", "index"])
def test_every_page_is_listed(table):
    assert set(PAGES[1:]) - {table} <= {file for file, _anchor in links(table)}


def test_every_page_that_the_sources_name_exists():
    sources = [PROJECT / "Makefile", *PROJECT.glob("reconciler/**/*.[ch]"),
               *PROJECT.glob("examples/proxy/*"), *PROJECT.glob("hooks/*")]
    named = {page for file in sources for page in re.findall(r"docs/\w+\.md", file.read_text())}
    assert named
    assert [page for page in named if not (PROJECT / page).exists()] == []
