"""For each line of input, serves that many requests from a cache that it fills and empties."""

import json
import sys

SESSIONS = 20_000
cache: dict[int, list[object]] = {}


def handle(number: int) -> int:
    request = json.dumps({"user": number, "items": [f"item {number + i}" for i in range(20)]})
    if len(cache) == SESSIONS:
        cache.clear()
    cache[number] = sorted(json.loads(request)["items"])
    return len(json.dumps(cache[number]))


for line in sys.stdin:
    print(sum(map(handle, range(int(line)))), flush=True)
    cache.clear()
