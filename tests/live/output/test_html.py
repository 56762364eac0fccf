"""--format html: reports of real runs, in a real browser."""

import os
import re
import signal
from mmap import MADV_DONTNEED
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import procfs
from harness.chromium import Chromium
from harness.environment import MIB, PAGE
from harness.firefox import Firefox
from harness.vmbpf import replay, run

pytestmark = pytest.mark.host_only

PR_SET_NAME = 15
HOSTILE_FILE = os.fsdecode(b"script><img src=x onerror=alert(1)>\"'&lt;\n\x1b[2J\xff")
HOSTILE_FILE_SHOWN = r"""script><img src=x onerror=alert(1)>"'&lt;\n\x1b[2J\xff"""
HOSTILE_COMM = "<i>x</title>"
UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


def sizes_in(text):
    return [float(number) * UNITS[unit]
            for number, unit in re.findall(r"([\d.]+) (B|KiB|MiB|GiB)\b", text)]


def shown(*sizes):
    """The page has three digits."""
    return pytest.approx(list(sizes), rel=0.005)


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def browser(module_lab, request):
    return request.param(module_lab)


@pytest.fixture
def show(browser, lab):
    """Opens what a vmbpf command writes. The page must neither complain nor fetch anything."""
    def open_report(*arguments, **looks):
        page = lab.path("report").with_suffix(".html")
        end = arguments.index("--") if "--" in arguments else len(arguments)
        run(*arguments[:end], "--format", "html", "--report", page, *arguments[end:])
        browser.open(page, **looks)
        return browser

    yield open_report
    assert browser.complaints() == []
    assert [url for url in browser.requests() if url != "data:,"] == []


@pytest.fixture(scope="module")
def story(module_lab):
    """A process fills 48 of 64 MiB, gives 32 back, and reads a file with a hostile name."""
    (module_lab.disk / "<").mkdir()
    file = module_lab.file("</" + HOSTILE_FILE, 4 * MIB)
    puppet = module_lab.puppet()
    puppet.step("prctl", PR_SET_NAME, HOSTILE_COMM)
    before = sum(procfs.smaps(puppet.pid).values())
    tracer = module_lab.attach(puppet, "--view", "summary,maps,growth", "--stacks", "all")
    tracer.settle()
    start = puppet.region(64 * MIB)
    puppet.write(start, 48 * MIB)
    tracer.settle()
    puppet.step("madvise", start, 32 * MIB, MADV_DONTNEED)
    puppet.read(puppet.map_file(file), 4 * MIB)
    tracer.settle()
    report = tracer.stop()
    return SimpleNamespace(log=tracer.log, pid=puppet.pid, start=start, before=before,
                           resident=procfs.smaps(puppet.pid), summary=report.row("summary"))


@pytest.fixture
def peak_page(show, story):
    return show("replay", story.log)


@pytest.fixture
def page(peak_page):
    peak_page.click("#focus button", "End")
    return peak_page


def test_it_opens_with_the_findings_and_main_figures(page, story):
    figures = dict(zip(page.texts(".figures dt"), page.texts(".figures dd")))
    assert sizes_in(figures["Peak resident"]) == shown(story.summary["peak_rss_bytes"])
    assert figures["Minor faults"] == f"{story.summary['minor_faults']:,}"
    assert figures["VMAs, at the end"] == str(len(story.resident))
    assert "none lost" in page.text("#health")
    assert page.texts(".ranked li")[0].startswith("Memory peaked at")
    assert not {"0", "0 B"} & set(figures.values())


def test_it_opens_at_the_peak_and_offers_the_end_and_the_change(peak_page, story):
    page, peak, end = peak_page, story.summary["peak_rss_bytes"], sum(story.resident.values())
    assert page.cells("#holders")[0][0] == "48 MiB"
    for figure in "#focus-status", "#frame-detail", "#treemap .crumbs output", "#picture-status":
        assert sizes_in(page.text(figure))[:1] == shown(peak)
    page.click("#focus button", "End")
    assert sizes_in(page.text("#frame-detail")) == shown(end)
    page.click("#focus button", "Change")
    assert sizes_in(page.text("#frame-detail")) == shown(end - story.before)


def test_a_window_or_a_moment_drives_the_code_the_mappings_and_the_files(show, lab):
    puppet, early, late = lab.puppet(), lab.file("early", MIB), lab.file("late", 2 * MIB)
    buffer = puppet.region(2 * MIB)
    tracer = lab.attach(puppet)
    for file, size in (early, 64 * MIB), (late, 24 * MIB):
        puppet.step("pread64", puppet.open(file), buffer, 2 * MIB, 0)
        start = puppet.region(size)
        puppet.write(start, size)
        tracer.wait_intervals(6)
        puppet.step("munmap", start, size)
        tracer.wait_intervals(6)
    tracer.stop()

    def sizes():
        figures = "#frame-detail", "#treemap .crumbs output", "#picture-status"
        return [round(sizes_in(page.text(each))[0] / (8 * MIB)) * 8 for each in figures]

    page, chart = show("replay", tracer.log), "[data-chart='Resident size'] .u-over"
    assert [size - sizes()[0] for size in sizes()] == [0, 0, 0] and sizes()[0] >= 64
    assert [row[0] for row in page.cells("#files")][:2] == [str(late), str(early)]
    page.drag(chart, 0.4, 0.99)
    assert all(24 <= size <= 32 for size in sizes())
    assert [row[:2] for row in page.cells("#files")] == [[str(late), "2 MiB"]]
    page.click(chart, across=0.95)
    assert all(size <= 8 for size in sizes())


def test_tables_have_titles_units_and_the_column_that_names_a_row(page, story):
    page.evaluate("document.querySelectorAll('.table > summary').forEach(each => each.click())")
    assert not [title for title in page.texts("#tables h3, .table > summary") if "_" in title]
    peaks = {row[0]: row[1] for row in page.cells("#table-peaks")}
    assert sizes_in(peaks["peak-rss"]) == shown(story.summary["peak_rss_bytes"])
    assert any(re.fullmatch(r"20\d\d-.* UTC", cell) for cell in page.cells("#table-meta")[0])
    assert page.cells("#table-summary")[0][0] == HOSTILE_COMM


def test_dragging_across_one_timeline_zooms_them_all(page, story):
    resident, faults = "[data-chart='Resident size']", "[data-chart='Fault rate']"
    whole = page.text("#time-window")
    totals = page.texts(f"{faults} b")
    assert totals[0] == f"{story.summary['minor_faults']:,}"
    assert sizes_in(page.text(f"{resident} b")) == shown(story.summary["peak_rss_bytes"])

    page.drag(f"{resident} .u-over", 0.94, 0.99)
    page.mouse("Moved", "#timelines h2")
    assert page.text("#time-window") != whole
    assert sizes_in(page.text(f"{resident} b")) == shown(sum(story.resident.values()))
    assert page.texts(f"{faults} b")[0] == "0"

    page.focus("#timelines button")
    page.press("Escape")
    assert (page.text("#time-window"), page.texts(f"{faults} b")) == (whole, totals)
    page.press("+")
    assert page.text("#time-window") != whole


def test_the_slider_moves_through_the_address_space(page, story):
    def pixels():
        return page.evaluate("document.querySelector('#address-space canvas').toDataURL()")

    virtual = sum(vma.end - vma.start for vma in story.resident)
    assert sizes_in(page.text("#picture-status")) == shown(sum(story.resident.values()), virtual)
    page.focus("#address-space canvas")
    for _ in range(1 + [vma.start for vma in story.resident].index(story.start)):
        page.press("ArrowRight")
    assert f"{story.start:#x}" in page.text("#region-detail")
    assert "16 MiB resident of 64 MiB" in page.text("#region-detail")

    last = pixels()
    page.click("#address-space button", "Fullest")
    assert "48 MiB resident of 64 MiB" in page.text("#region-detail")
    assert pixels() != last
    page.focus("#address-space input")
    page.press("Home")
    assert sizes_in(page.text("#picture-status"))[:1] == shown(story.before)


def test_the_treemap_zooms_by_mouse_and_by_keyboard(page, story):
    anonymous = sum(size for vma, size in story.resident.items() if not vma.name)
    page.click("#treemap .tile", "[anonymous]")
    assert page.texts("#treemap .crumbs button")[1:] == ["[anonymous]"]
    assert sizes_in(page.text("#treemap .crumbs output")) == shown(anonymous)
    assert page.cells("#treemap")[0][:2] == [f"rw-p {story.start:#x}", "16 MiB"]

    page.press("Escape")
    assert sizes_in(page.text("#treemap .crumbs output")) == shown(sum(story.resident.values()))
    page.focus("#treemap td button", "[anonymous]")
    page.press("Enter")
    assert page.texts("#treemap .crumbs button")[1:] == ["[anonymous]"]


def test_flame_graphs_weigh_and_search_stacks(page, story):
    assert sizes_in(page.text("#frame-detail")) == shown(sum(story.resident.values()))
    page.click("#flame .switcher button", "Faults")
    page.focus("#flame input")
    page.press(*"write_pages")
    faults = int(re.search(r"([\d,]+) faults", page.text("#frame-detail"))[1].replace(",", ""))
    assert faults == pytest.approx(48 * MIB // PAGE, abs=3)
    page.press("Enter")
    assert page.text("#frame-detail").startswith("write_pages")
    page.click("#flame .switcher button", "Mapped bytes")
    assert page.text("#frame-detail").startswith("Matching stacks")

    page.focus(".flame")
    page.press("ArrowDown", "ArrowDown", "Enter")
    assert len(page.texts(".frame.caller")) == 2


def test_bars_show_the_figures_of_the_json(page, story):
    rows = replay(story.log, "--view", "pages").rows("page_sizes")
    cells = page.cells("[data-chart='Translation entries against page size']")
    assert [each[1] for each in cells] == [f"{row['pages']:,}" for row in rows]


def test_tables_sort_and_filter(page, story):
    page.click("#table-vmas > summary")
    column = page.texts("#table-vmas th").index("resident")
    page.click("#table-vmas th button", "resident")
    sizes = [sizes_in(row[column])[0] for row in page.cells("#table-vmas")]
    assert sizes == shown(*sorted(story.resident.values(), reverse=True)[:25])

    page.focus("#table-vmas input")
    page.press(*"LIBC r-xp")
    assert len(page.cells("#table-vmas")) == 1


def test_hostile_names_stay_text(page, story):
    page.evaluate("document.querySelectorAll('summary').forEach(each => each.click())")
    assert page.text("h1") == f"{HOSTILE_COMM} (pid {story.pid})"
    assert [HOSTILE_FILE_SHOWN, "4 MiB"] in [row[:2] for row in page.cells("#treemap")]
    assert any(name.endswith("/</" + HOSTILE_FILE_SHOWN) for name in page.texts("td"))
    assert page.texts("img, i") == []


def test_the_theme_follows_the_system_and_the_button(show, story):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    page = show("replay", story.log, scheme="dark")
    assert brightness() < 50
    page.click("#theme")
    assert brightness() > 200
    page.reload()
    assert brightness() > 200


def test_a_live_report_equals_its_replay(show, lab):
    log, live = lab.path("log"), lab.path("live")
    run("--format", "html", "--report", live, "-o", log, "--", "sh", "-c", "ls /usr | sort; :")
    assert live.read_bytes() == run("replay", log, "--format", "html").stdout
    page = show("replay", log)
    assert sorted(name.split()[0] for name in page.texts("#address-space option")) == [
        "ls", "sh", "sort"]


def test_losses_come_first(show, lab):
    puppet = lab.puppet()
    tracer = lab.attach(puppet, "--buffer", "64K")
    start = puppet.region(64 * MIB)
    tracer.process.send_signal(signal.SIGSTOP)
    puppet.write(start, 64 * MIB)
    tracer.process.send_signal(signal.SIGCONT)
    tracer.settle()
    assert tracer.stop().row("health")["lost_events"] > 0
    page = show("replay", tracer.log)
    assert "--buffer" in page.texts(".ranked .grave")[0]
    assert page.texts("[data-chart='Lost events'] b") != []


def test_a_trace_with_a_snapshot_counts_its_process_once(show):
    assert re.fullmatch(r"sleep \(pid \d+\)", show("--snapshot", "--", "sleep", "0.1").text("h1"))


def test_maps_text_has_a_picture_without_residency(show, lab):
    puppet = lab.puppet()
    page = show("replay", f"/proc/{puppet.pid}/maps")
    vmas = procfs.maps(puppet.pid)
    assert sizes_in(page.text("#picture-status")) == shown(sum(v.end - v.start for v in vmas))
    assert "residency unknown" in page.text("#address-space .legend")
    assert page.texts("#timelines") == []


def test_a_snapshot_drills_down_to_symbols(show, lab):
    puppet, saved = lab.puppet(), lab.path("snapshot")
    page = show("snapshot", "-p", puppet.pid, "-o", saved)
    tables = replay(saved)
    assert sizes_in(page.texts(".figures dd")[0]) == shown(sum(procfs.smaps(puppet.pid).values()))

    page.click("#treemap .switcher button", "Processes")
    assert page.texts("#treemap .crumbs button")[-1] == f"puppet ({puppet.pid})"
    for name in "puppet", ".text":
        page.click("#treemap td button", name)
    symbol = tables.row("symbols", pid=puppet.pid, name="serve_steps")
    sizes = {row[0]: row[1] for row in page.cells("#treemap")}
    assert sizes_in(sizes["serve_steps"]) == shown(symbol["pss_bytes"])

    page.click("#treemap .switcher button", "Physical memory")
    total = tables.row("tree", id="physmem")["bytes"]
    assert sizes_in(page.text("#treemap .crumbs output")) == shown(total)


def test_calls_have_a_flame_graph_and_bars_for_each_cpu(show, lab):
    trace = lab.path("graph")
    trace.write_text("""# tracer: function_graph
 0)               |  outer() {
 0) + 30.000 us   |    inner();
 0) ! 100.000 us  |  }
 1) + 50.000 us   |  inner();
""")
    page = show("replay", trace)
    assert page.text("#frame-detail") == "all 150 µs, 100%"
    page.click(".frame", "outer")
    page.press("ArrowDown")
    assert page.text("#frame-detail") == "inner 30 µs, 20.0%"
    assert [row[:2] for row in page.cells("[data-chart='inner, by CPU']")] == [
        ["0", "30 µs"], ["1", "50 µs"]]


def test_a_diff_shows_what_grew_and_why(show, lab):
    puppet = lab.puppet()
    start = puppet.region(32 * MIB)
    old, new = lab.path("old"), lab.path("new")
    old.write_text(Path(f"/proc/{puppet.pid}/smaps").read_text())
    puppet.write(start, 24 * MIB)
    new.write_text(Path(f"/proc/{puppet.pid}/smaps").read_text())

    page = show("diff", old, new, width=520)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert "Memory got worse" in page.text(".findings dd")
    metrics = {row[0]: row for row in page.cells(".metrics")}
    assert sizes_in(metrics["final rss *"][2]) == shown(sum(procfs.smaps(puppet.pid).values()))
    page.click(".metrics button", "final rss")
    assert page.text(".causes h3") == "What accounts for final rss"
    assert page.cells(".causes")[0][3] == "+24 MiB"
