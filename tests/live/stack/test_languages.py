"""Stacks name the user's own line in each language, and agree with the runtime's own account.

Each program in tests/workloads/keepers/ keeps 48 MiB from the line that is marked "planted". It then
maps memory along 120 different paths, and prints each path as it sees it. The runtimes under
VMBPF_RUNTIMES, which scripts/runtimes installs, are tested beside the system's.
"""

import os
import platform
import shutil
import socket
import subprocess
import zipfile
from pathlib import Path
from subprocess import DEVNULL, PIPE

import pytest

from harness.environment import MIB, PAGE, REPOSITORY, wait_for
from harness.vmbpf import functions, replay, run

pytestmark = pytest.mark.host_only

KEEPERS = REPOSITORY / "tests/workloads/keepers"
MORE = Path(os.environ.get("VMBPF_RUNTIMES", "/nonexistent"))
IS_X86 = platform.machine() == "x86_64"


def versions(program, system=None):
    found = [pytest.param(path, id=path.parents[1].name) for path in MORE.glob(f"*/bin/{program}")]
    return [pytest.param(system or shutil.which(program), id="system"), *found]


def build(*command, **options):
    subprocess.run([*map(str, command)], check=True, **options)


def read_paths(output):
    """Each as (function, line), innermost first."""
    lines = iter(lambda: output.readline().decode().strip(), "done")
    return {tuple((name, int(line)) for name, line in (at.split(":") for at in text.split()))
            for text in lines}


def record(lab, command, how, *options):
    """The log of a keeper that is attached to or launched, and the paths that it printed."""
    if how == "attach":
        keeper = lab.spawn(*command, stdin=PIPE, stdout=PIPE, bufsize=0)
        assert keeper.stdout.readline() == b"ready\n"
        tracer = lab.trace("-p", keeper.pid, *options)
        keeper.stdin.write(b"\n")
        paths = read_paths(keeper.stdout)
    else:
        there, back = lab.path("there"), lab.path("back")
        os.mkfifo(there)
        os.mkfifo(back)
        lab.enter_context(open(os.open(there, os.O_RDWR), "wb", 0)).write(b"\n")
        output = lab.enter_context(open(os.open(back, os.O_RDWR), "rb", 0))
        tracer = lab.trace(*options, "--", "sh", "-c", f'exec "$@" <{there} >{back}', "sh", *command)
        assert output.readline() == b"ready\n"
        paths = read_paths(output)
    tracer.settle()
    tracer.stop()
    return tracer.log, paths


def own_path(row, source):
    return tuple((name, line) for name, file, line in zip(functions(row), row["files"], row["lines"])
                 if file and Path(file).name == source)


def check(lab, command, how, source, function, language, *options):
    log, paths = record(lab, command, how, *options)
    report = replay(log, "--view", "findings,growth,limits,maps", "--top", "all")
    planted = 1 + next(number for number, text in enumerate(open(KEEPERS / source))
                       if "planted" in text)

    def charged(table, key):
        return sum(row[key] for row in report.rows(table)
                   if own_path(row, source)[:1] == ((function, planted),))

    assert max(charged("stacks", "resident_bytes"), charged("fault_stacks", "bytes")) >= 0.95 * 48 * MIB
    assert f"{function} ({source}:{planted})" in report.row("findings", kind="peak")["text"]
    assert len(paths) >= 100
    missing = paths - {own_path(row, source) for row in report.rows("stacks")}
    assert not missing, f"{len(missing)} paths were not seen, such as {min(missing)}"
    assert language in {each for row in report.rows("stacks") for each in row["languages"]}
    return report


each_way = pytest.mark.parametrize("how", ["attach", "launch"])
x86_only = pytest.mark.skipif(not IS_X86, reason="this runtime's frames are read on x86-64 alone")


@each_way
@x86_only
@pytest.mark.parametrize("python", versions("python3", "/usr/bin/python3"))
def test_python(lab, how, python):
    report = check(lab, [python, KEEPERS / "keeper.py"], how, "keeper.py", "remember", "python")
    assert report.row("health")["named_share"] >= (0.95 if how == "attach" else 0.8)


@x86_only
def test_numpy_shows_both_kinds_of_frame_though_the_process_is_gone_at_once(lab):
    script = "import numpy, os\ndef fill(): return numpy.ones(6 << 20)\nkept = fill()\nos._exit(0)"
    row = run("--json", "--view", "peak", "--", "/usr/bin/python3", "-c", script).rows("peak_stacks")[0]
    names = functions(row)
    assert names.index("malloc") < [("_multiarray" in each) for each in row["frames"]].index(True) \
        < names.index("ones") < names.index("fill") < names.index("<module>")


@each_way
@x86_only
@pytest.mark.parametrize("node", versions("node"))
def test_javascript(lab, how, node):
    check(lab, [node, KEEPERS / "keeper.js"], how, "keeper.js", "remember", "javascript")


@pytest.fixture(scope="module")
def classes(module_lab):
    build("javac", "--release", 17, "-d", module_lab.disk, KEEPERS / "App.java")
    return module_lab.disk


@each_way
@x86_only
@pytest.mark.parametrize("java", versions("java"))
def test_java(lab, how, java, classes):
    command = [java, "-XX:+UseG1GC", "-Xmx512m", "-cp", classes, "App"]
    report = check(lab, command, how, "App.java", "App.remember", "java")
    assert {"java_heap", "metaspace", "code_cache", "thread_stack"} <= {
        row["guess"] for row in report.rows("vmas")}


@pytest.fixture(scope="module", params=versions("go"))
def go_keeper(module_lab, request):
    directory = module_lab.path("go")
    directory.mkdir()
    for name in "keeper.go", "keeper_cgo.c":
        shutil.copy(KEEPERS / name, directory)
    (directory / "go.mod").write_text("module keeper\ngo 1.18\n")
    build(request.param, "build", "-ldflags=-s", "-o", "keeper", cwd=directory, env={
        **os.environ, "CGO_ENABLED": "1", "CC": "cc", "GOCACHE": str(REPOSITORY / "build/go-cache")})
    return directory / "keeper"


@each_way
def test_stripped_go(lab, how, go_keeper):
    report = check(lab, [go_keeper], how, "keeper.go", "main.remember", "go")
    stacks = [" ".join(functions(row)) + " " for row in report.rows("stacks")]
    assert any("runtime.systemstack " in each and "main.remember " in each for each in stacks)
    assert any(each.startswith("mmap") and "runtime.asmcgocall " in each and "main.visit " in each
               for each in stacks)
    assert any("through_c" in each.partition("main.backInGo ")[2].partition("main.visit")[0]
               for each in stacks) or not IS_X86


def compiled(lab, *flags, compiler="gcc"):
    program = lab.disk / "keeper"
    build(compiler, "-O2", "-g", *flags, KEEPERS / "keeper.c", "-o", program)
    return program


@each_way
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ()), ("clang", ()), ("gcc", ("-gz",)), ("musl-gcc", ()), ("musl-gcc", ("-static",)),
    pytest.param("gcc", ("-m32",), marks=x86_only)], ids=str)
def test_c_has_inlined_functions_and_lines(lab, how, compiler, flags):
    report = check(lab, [compiled(lab, *flags, compiler=compiler)], how, "keeper.c", "remember", "c")
    frames = report.rows("stacks")[0]["frames"]
    assert any("guessed" in frame for frame in frames) == (compiler == "musl-gcc")


def split_off_debug_file(program):
    debug = program.with_suffix(".debug")
    build("objcopy", "--only-keep-debug", program, debug)
    build("strip", program)
    return debug


def test_a_debug_file_whose_common_parts_dwz_has_moved(lab):
    program = compiled(lab)
    twin = shutil.copy(program, lab.disk / "twin")
    build("dwz", "-m", lab.disk / "common", program, twin)
    debug = split_off_debug_file(program)
    build("objcopy", f"--add-gnu-debuglink={debug}", program)
    check(lab, [program], "attach", "keeper.c", "remember", "c")


def test_symbols_that_are_compressed_into_a_stripped_program(lab):
    program = compiled(lab, "-g0")
    build("xz", split_off_debug_file(program))
    build("objcopy", "--add-section", f".gnu_debugdata={program}.debug.xz", program)
    log, _ = record(lab, [program], "attach")
    assert "main" in functions(replay(log, "--view", "peak").rows("peak_stacks")[0])


def test_debug_files_are_fetched_when_asked_for_and_never_otherwise(lab, monkeypatch):
    program = compiled(lab)
    served = lab.path("served")
    served.mkdir()
    shutil.move(split_off_debug_file(program), served)
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    lab.spawn("debuginfod", "-F", "-p", port, "-d", ":memory:", served, stderr=DEVNULL,
              stdout=DEVNULL, env={"PATH": os.environ["PATH"]})
    monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def has_it():
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(lab.path("cache")))
        return subprocess.run(["debuginfod-find", "debuginfo", program],
                              capture_output=True).returncode == 0

    wait_for(has_it, "the server to index its file")
    cache = lab.path("cache")
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(cache))
    log, _ = record(lab, [program], "launch")
    assert not cache.exists() and b"or add --debuginfod" in run("replay", log).stdout.replace(b"\n ", b"")
    check(lab, [program], "launch", "keeper.c", "remember", "c", "--debuginfod")


LOADER = """
import ctypes, mmap, sys
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
archive, offset, size, function = open(sys.argv[1]), *map(int, sys.argv[2:])
start = libc.mmap(None, size, mmap.PROT_READ | mmap.PROT_EXEC, mmap.MAP_PRIVATE, archive.fileno(),
                  ctypes.c_long(offset))
ctypes.CFUNCTYPE(None, ctypes.c_void_p)(start + function)(ctypes.cast(libc.malloc, ctypes.c_void_p))
"""


def test_a_library_that_is_mapped_from_a_zip_file(lab):
    library, archive = lab.disk / "libinside.so", lab.disk / "app.apk"
    build("gcc", "-O1", "-g", "-shared", "-fPIC", "-xc", "-", "-o", library, input=b"""
        void inside(char *(*get)(long)) { volatile char *kept = get(64 << 20);
        for (long i = 0; i < 64 << 20; i += 4096) kept[i] = 1; }""")
    entry = zipfile.ZipInfo("lib/libinside.so")
    entry.extra = bytes(PAGE - 30 - len(entry.filename))
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr(entry, library.read_bytes())
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    function = int(symbols.partition(" T inside")[0].split()[-1], 16)
    row = run("--json", "--view", "peak", "--", "/usr/bin/python3", "-c", LOADER, archive, PAGE,
              library.stat().st_size, function).rows("peak_stacks")[0]
    assert "inside (libinside.so)" in row["frames"] and not row["truncated"]
