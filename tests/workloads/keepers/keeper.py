"""Keeps 48 MiB from one function, and then maps memory along many paths; see test_languages.py."""

import asyncio
import mmap
import sys
import threading
import traceback

kept = []


def remember():
    kept.append(b"x" * (1 << 20))  # planted


def here():
    frames = reversed(traceback.extract_stack()[:-1])
    print(*(f"{frame.name}:{frame.lineno}" for frame in frames if frame.filename == __file__))
    return 4096


def visit(path):
    if path < 3:
        kept.append(mmap.mmap(-1, here()))
    else:
        [direct, by_generator, by_native][path % 3](path // 3)


def direct(path):
    visit(path)


def by_generator(path):
    def générateur():
        yield visit(path)
    for _ in générateur():
        pass


def by_native(path):
    sorted([path],
           key=visit)


async def task(path):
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
