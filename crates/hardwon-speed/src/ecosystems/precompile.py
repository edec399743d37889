"""Compiles the project's changed files, each with the hash of its source."""

import os
import sys
from importlib.util import cache_from_source
from pathlib import Path
from py_compile import PycInvalidationMode, PyCompileError, compile

FILES_WORTH_A_PROCESS = 50


def is_stale(source: Path) -> bool:
    cache = Path(cache_from_source(source))
    return source.is_file() and not (
        cache.exists() and cache.stat().st_mtime > source.stat().st_mtime
    )


def fails(source: Path) -> bool:
    compiled_before = Path(cache_from_source(source)).exists()
    mode = PycInvalidationMode.CHECKED_HASH
    try:
        compile(str(source), doraise=True, invalidation_mode=mode)
    except PyCompileError as error:
        # A project may hold files that were never meant to be imported.
        if compiled_before and isinstance(cause := error.exc_value, SyntaxError):
            print(f"{source}:{cause.lineno}:{cause.offset or 1}: error: {cause.msg}")
            return True
    return False


sources = [source for source in Path().rglob("*.py") if is_stale(source)]
count = min(len(os.sched_getaffinity(0)), 16, 1 + len(sources) // FILES_WORTH_A_PROCESS)
# The standard pools need semaphores, which a job doesn't have.
for share in range(1, count):
    if os.fork() == 0:
        sys.exit(sum(map(fails, sources[share::count])) > 0)
failures = sum(map(fails, sources[::count]))
sys.exit(failures + sum(os.wait()[1] for _ in range(1, count)) > 0)
