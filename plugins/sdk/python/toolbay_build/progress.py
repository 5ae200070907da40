"""Tells the author what the build is doing."""

import contextlib
import sys
import time
from collections.abc import Iterator


@contextlib.contextmanager
def step(description: str) -> Iterator[None]:
    print(f"{description}...", file=sys.stderr, flush=True)
    start = time.monotonic()
    yield
    print(f"  done in {time.monotonic() - start:.1f} s", file=sys.stderr, flush=True)
