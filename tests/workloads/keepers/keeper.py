"""Keeps 48 MiB from one function, and then maps memory along many paths; see test_languages.py."""

import asyncio
import mmap
import sys
import threading
import traceback
from collections.abc import Iterator

kept: list[object] = []


def remember() -> None:
    kept.append(b"x" * (1 << 20))  # planted


def here() -> int:
    frames = reversed(traceback.extract_stack()[:-1])
    print(*(f"{frame.name}:{frame.lineno}" for frame in frames if frame.filename == __file__))
    return 4096


def visit(path: int) -> None:
    if path < 3:
        kept.append(mmap.mmap(-1, here()))
    else:
        [direct, by_generator, by_native][path % 3](path // 3)


def direct(path: int) -> None:
    visit(path)


def by_generator(path: int) -> None:
    def générateur() -> Iterator[None]:
        visit(path)
        yield
    for _ in générateur():
        pass


def by_native(path: int) -> None:
    sorted([path],
           key=visit)  # type: ignore[arg-type]


async def task(path: int) -> None:
    await asyncio.sleep(0)
    visit(path)


print("ready", flush=True)
sys.stdin.readline()
for _ in range(48):
    remember()
for number in range(243, 323):
    visit(number)
for number in range(323, 343):
    asyncio.run(task(number))
    thread = threading.Thread(target=visit, args=[number])
    thread.start()
    thread.join()
print("done", flush=True)
sys.stdin.readline()
