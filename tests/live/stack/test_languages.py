"""Stacks name the user's own line in each language, and agree with the runtime's own account.

Each program in tests/workloads/keepers/ keeps 48 MiB from the line that is marked "planted". It
then maps memory along 120 different paths, and prints each path as it sees it. The runtimes under
VMBPF_RUNTIMES, which scripts/runtimes installs, are tested beside the system's.
"""

import os
import platform
import re
import shutil
import socket
import subprocess
import sys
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
    return {tuple((name, int(line)) for name, line in re.findall(r"(\S.*?):(\d+)", text))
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
        go_on = lab.enter_context(open(os.open(there, os.O_RDWR), "wb", 0))
        output = lab.enter_context(open(os.open(back, os.O_RDWR), "rb", 0))
        redirected = ("sh", "-c", f'exec "$@" <{there} >{back}', "sh")
        tracer = lab.trace(*options, "--", *redirected, *command)
        assert output.readline() == b"ready\n"
        tracer.settle()  # a runtime's start can fill the ring with stacks, and crowd out the next
        go_on.write(b"\n")
        paths = read_paths(output)
    tracer.settle()
    tracer.stop()
    return tracer.log, paths


def own_path(row, source):
    frames = zip(functions(row), row["files"], row["lines"])
    return tuple((name, line) for name, file, line in frames if file and Path(file).name == source)


def is_part_of(path, whole):
    """Functions may be missing, but none is wrong."""
    rest = (name for name, _ in whole)
    return all(name in rest for name, _ in path)


def check(lab, command, how, source, function, language, *options):
    log, paths = record(lab, command, how, *options)
    report = replay(log, "--view", "findings,growth,limits,maps", "--top", "all")
    planted = 1 + next(number for number, text in enumerate(open(KEEPERS / source))
                       if "planted" in text)

    def charged(table, key):
        return sum(row[key] for row in report.rows(table)
                   if own_path(row, source)[:1] == ((function, planted),))

    most = max(charged("stacks", "resident_bytes"), charged("fault_stacks", "bytes"))
    assert most >= 0.95 * 48 * MIB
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
    if how == "attach":  # a launch also counts the interpreter's own start
        assert report.row("health")["named_share"] >= 0.95


@each_way
@x86_only
def test_python_in_a_container(lab, how):
    """Its interpreter and its script are at paths that only it has."""
    inside = lab.path("inside")
    inside.mkdir()
    script = (f"mount -t tmpfs none {inside} && cd {inside} && cp /usr/bin/python3 server && "
              f"cp {KEEPERS}/keeper.py . && PYTHONHOME=/usr exec ./server {inside}/keeper.py")
    check(lab, ["unshare", "--mount", "sh", "-c", script], how, "keeper.py", "remember", "python")


EMBEDDER = b"""int Py_BytesMain(int, char **);
int main(int count, char **words) { return Py_BytesMain(count, words); }"""


@x86_only
def test_python_as_a_shared_library(lab):
    library = f"-l:libpython3.{sys.version_info.minor}.so.1.0"
    build("gcc", "-xc", "-", library, "-o", lab.disk / "host", input=EMBEDDER)
    command = [lab.disk / "host", KEEPERS / "keeper.py"]
    check(lab, command, "attach", "keeper.py", "remember", "python")


@x86_only
def test_numpy_shows_both_kinds_of_frame_though_the_process_is_gone_at_once(lab):
    script = "import numpy, os\ndef fill(): return numpy.ones(6 << 20)\nkept = fill()\nos._exit(0)"
    report = run("--json", "--view", "peak", "--", "/usr/bin/python3", "-c", script)
    row = report.rows("peak_stacks")[0]
    names = functions(row)
    assert names.index("malloc") < [("_multiarray" in each) for each in row["frames"]].index(True) \
        < names.index("ones") < names.index("fill") < names.index("<module>")


@each_way
@x86_only
@pytest.mark.parametrize("node", versions("node"))
def test_javascript(lab, how, node):
    """Code that the collector moves before vmbpf has read it loses its lines; see the next test."""
    command = [node, "--no-compact", KEEPERS / "keeper.js"]
    check(lab, command, how, "keeper.js", "remember", "javascript")


@x86_only
@pytest.mark.parametrize("node", versions("node"))
def test_javascript_that_keeps_moving_has_no_wrong_function(lab, node):
    command = [node, "--compact-on-every-full-gc", "--gc-global", KEEPERS / "keeper.js"]
    log, paths = record(lab, command, "attach")
    rows = replay(log, "--view", "growth", "--top", "all").rows("stacks")
    seen = {own_path(row, "keeper.js") for row in rows
            if "ArrayBufferConstructor" in " ".join(row["frames"])
            and "remember" not in functions(row)}
    assert seen & paths
    assert not [path for path in seen if not any(is_part_of(path, whole) for whole in paths)]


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
        **os.environ, "CGO_ENABLED": "1", "CC": "cc",
        "GOCACHE": str(REPOSITORY / "build/go-cache")})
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
    program = compiled(lab, *flags, compiler=compiler)
    report = check(lab, [program], how, "keeper.c", "remember", "c")
    frames = report.rows("stacks")[0]["frames"]
    assert any("guessed" in frame for frame in frames) == (compiler == "musl-gcc")


def rust_compilers():
    """Rust is too large a package to ask for, so only scripts/runtimes tests it."""
    return [pytest.param([path, "-O"], "keeper.rs", "keeper::Cache::remember", "rust", id="rustc")
            for path in MORE.glob("*/bin/rustc")]


@each_way
@pytest.mark.parametrize("compiler, source, function, language", [
    *(pytest.param([name, "-O2"], "keeper.cc", "store::Cache::remember", "c++", id=name)
      for name in ("g++", "clang++")), *rust_compilers()])
def test_inlined_functions_have_their_whole_names(lab, how, compiler, source, function, language):
    build(*compiler, "-g", KEEPERS / source, "-o", lab.disk / "keeper")
    check(lab, [lab.disk / "keeper"], how, source, function, language)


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
    assert not cache.exists()
    assert b"or add --debuginfod" in run("replay", log).stdout.replace(b"\n ", b"")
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
    assert row["lines"][row["frames"].index("inside (libinside.so)")] == 2
    assert row["resident_bytes"] >= 0.95 * 64 * MIB and not row["truncated"]
