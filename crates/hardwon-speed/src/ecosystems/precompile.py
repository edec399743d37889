"""Compiles the project's changed files, each with the hash of its source."""

import sys
from importlib.util import cache_from_source
from pathlib import Path
from py_compile import PycInvalidationMode, PyCompileError, compile

failed = False
for source in Path().rglob("*.py"):
    cache = Path(cache_from_source(source))
    compiled_before = cache.exists()
    if not source.is_file() or (
        compiled_before and cache.stat().st_mtime > source.stat().st_mtime
    ):
        continue
    try:
        compile(
            str(source),
            doraise=True,
            invalidation_mode=PycInvalidationMode.CHECKED_HASH,
        )
    except PyCompileError as error:
        # A project may hold files that were never meant to be imported.
        if compiled_before and isinstance(cause := error.exc_value, SyntaxError):
            print(f"{source}:{cause.lineno}:{cause.offset or 1}: error: {cause.msg}")
            failed = True
sys.exit(failed)
