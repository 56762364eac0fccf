"""Usage: open_log.py LOG. Prints a log in the form that log_fuzzer takes."""

import struct
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

LOG_HEADER_BYTES = 12
CHUNK_HEADER = struct.Struct("<20x4I8x")
LARGEST_CHUNK = 0xffff


def open_chunks(log: bytes) -> Iterator[bytes]:
    at = LOG_HEADER_BYTES
    while at < len(log):
        records, texts, packed, timings = CHUNK_HEADER.unpack_from(log, at)
        body = log[at + CHUNK_HEADER.size:][:packed + timings]
        at += CHUNK_HEADER.size + len(body)
        if records + texts + timings <= LARGEST_CHUNK:
            plain = zlib.decompress(body[:packed], -zlib.MAX_WBITS)
            yield struct.pack("<3H", records, texts, timings) + plain + body[packed:]


if __name__ == "__main__":
    sys.stdout.buffer.writelines(open_chunks(Path(sys.argv[1]).read_bytes()))
