"""Published libraries, fetched and set up as a new user would. They were chosen before any proposal."""

import shutil
import subprocess
import sys
from dataclasses import dataclass

from benchmarks.project import Project

FETCH = {
    "Rust": "cargo new -q --vcs none fetch && cd fetch && cargo add -q $0@=$1"
    " && cargo vendor -q && mv vendor/$0 ../source && cd ../source && cargo fetch -q",
    "Python": f"{sys.executable} -m pip download -q --no-deps --no-binary $0 $0==$1"
    " && mkdir source && tar -xf *.tar.gz -C source --strip-components=1",
    "C": "mkdir -p lists/partial source && apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main'"
    " 'Origin: Debian' | sort -u > sources.list"
    ' && apt="apt-get -qq -o Dir::Etc::SourceList=$PWD/sources.list -o Dir::Etc::SourceParts=-'
    ' -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD" && $apt update && $apt source --download-only $0'
    " && tar -xf $0_$1.orig.tar.gz -C source --strip-components=1",
}
WORD = '"".join(random.choices("aeioulnrstcdhmpxyfz", k=random.randint(3, 12)))'
MIXED = '"".join(random.choices("etaoin shrdlu" * 4 + "éüñßжы漢字かな", k=n))'


@dataclass(frozen=True)
class Library:
    """`arguments` replaces what `init` guesses of a call, and `test_tools` are what its tests import."""

    language: str
    version: str
    function: str
    types: str | None = None
    arguments: str | None = None
    test_tools: str = ""


LIBRARIES = {
    "strsim": Library("Rust", "0.11.1", "damerau_levenshtein"),
    "urlencoding": Library("Rust", "2.1.3", "encode"),
    "inflection": Library("Python", "0.5.1", "pluralize", arguments=f"[{WORD}]"),
    "base58": Library(
        "Python",
        "2.1.1",
        "b58encode",
        "bytes",
        test_tools="PyHamcrest pytest-benchmark",
    ),
    "wcwidth": Library(
        "Python", "0.2.13", "wcswidth", "str", f"[{MIXED}]", test_tools="pytest-cov"
    ),
    "Unidecode": Library(
        "Python", "1.3.8", "unidecode_expect_ascii", arguments=f"[{MIXED}]"
    ),
    # The needle has to occur in the haystack.
    "fzy": Library(
        "C",
        "1.0",
        "match",
        arguments=f'[(path := "/".join(several(6, lambda: {WORD})))[n % 5 :: 9], path]',
    ),
}


def set_up(project: Project, name: str) -> None:
    """Fetches the library, and has `init` write the task, the driver and the generator."""
    library = LIBRARIES[name]
    fetch = ["sh", "-c", FETCH[library.language], name, library.version]
    subprocess.run(fetch, cwd=project.folder, check=True)
    shutil.copytree(project.folder / "source", project.root, dirs_exist_ok=True)
    if library.language == "Python":
        install = f"{sys.executable} -m venv .venv && .venv/bin/pip install -q pytest {library.test_tools}"
        subprocess.run(install, shell=True, cwd=project.root, check=True)
    types = ["--types", library.types] if library.types else []
    project.hardwon("init", "--function", library.function, *types)
    if library.arguments:
        before, _, rest = project.read(".hardwon/cases.py").partition("    return [")
        after = rest.partition("\n\n")[2]
        project.write(
            ".hardwon/cases.py", f"{before}    return {library.arguments}\n\n{after}"
        )
