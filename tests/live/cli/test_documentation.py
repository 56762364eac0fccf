"""The page of tables has every table and key that vmbpf prints, and no other; links work."""

import re

import pytest

from harness.environment import MIB, REPOSITORY
from harness.vmbpf import replay, run

pytestmark = pytest.mark.host_only

FUNCTION_GRAPH = REPOSITORY / "tests/fuzz/seeds/function_graph.txt"
GOLDEN_LOG = REPOSITORY / "tests/golden/v1.vmb"
CALLS = "--per-cpu", "--reference", "vfs_read"


def documented_keys():
    page = (REPOSITORY / "docs/reference/tables.md").read_text()
    sections = re.findall(r"^## `(\w+)`: `(\w+)`\n(.*?)(?=^## |\Z)", page, re.MULTILINE | re.DOTALL)
    return {(view, table): {key for cell in re.findall(r"^\|(.*?)\|", text, re.MULTILINE)
                            for key in re.findall(r"`(\w+)`", cell)}
            for view, table, text in sections}


def every_view():
    listing = run("--help-all").stdout.decode().partition("\nViews\n")[2]
    return ",".join(re.findall(r"^  (\w+)", listing, re.MULTILINE))


def csv_keys(log, view, table):
    """For a table that has no row to show them."""
    text = run("replay", log, "--format", "csv", "--view", view, "--table", table, "-i", 0).stdout
    return set(text.splitlines()[0].decode().split(","))


def test_the_tables_page_is_true(lab):
    puppet = lab.puppet()
    views = "--view", every_view(), "--tlb-entries", 64
    tracer = lab.attach(puppet, "--snapshot", *views)
    puppet.write(puppet.region(MIB), MIB)
    puppet.step("pread64", puppet.open(lab.file("data", MIB)), puppet.region(MIB), MIB, 0)
    reports = [tracer.stop(), replay(GOLDEN_LOG, *views), replay(FUNCTION_GRAPH, *CALLS),
               run("doctor", "--json"),
               run("diff", GOLDEN_LOG, tracer.log, "--json"),
               run("diff", tracer.log, tracer.log, "--json", "--fail-if", "peak_rss>+1T"),
               run("diff", FUNCTION_GRAPH, FUNCTION_GRAPH, "--json")]

    printed = {}
    for table in (table for report in reports for table in report.tables):
        printed.setdefault((table["view"], table["table"]), set()).update(*table["rows"])
    printed = {name: keys or csv_keys(tracer.log, *name) for name, keys in printed.items()}
    assert printed == documented_keys()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [(page, *link) for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md")]
             for link in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())]
    assert len(links) > 20
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), \
            f"{page.name} links to {path}#{anchor}"
