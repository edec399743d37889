"""The sizes of the prompts that runs send, on a small program and a large repository."""

import json
import sys
from pathlib import Path
from statistics import median

from benchmarks.project import Project, new_project, print_header, print_row

SMALL_BYTES = 3700
PROPOSALS = 24
FILES, FUNCTIONS_IN_A_FILE, LINES_IN_A_FUNCTION = 100, 20, 25
TASK = """\
[speed]
edit = ["src/*.rs"]
{focus}
bottleneck = "f0 takes most of the time"
build = "rustc -Awarnings src/main.rs -o program"
run = "./program"
public = "public"
[budget]
proposals = {proposals}
[proposer]
kind = "command"
command = {command}
"""
MAIN = """\
fn main() {
    let case = std::io::read_to_string(std::io::stdin()).unwrap();
    let rounds = 0..case.trim().parse().unwrap();
    println!("{}", LAST(rounds.fold(0, |x, round: u64| m0::f0(x ^ round))));
}
"""
STEP = "    let x = x.rotate_left(3) ^ 5;\n"


def function(number: int, last_line: str = "x") -> str:
    """One of the program's functions."""
    steps = STEP * (LINES_IN_A_FUNCTION - 3)
    return f"pub fn f{number}(x: u64) -> u64 {{\n{steps}    {last_line}\n}}\n"


def reply(turn: int) -> str:
    """In turn: a change with no gain, one that doesn't build, and a wrong one."""
    endings = [f"x ^ {turn + 1} ^ {turn + 1}", f"x ^ y{turn}", f"x ^ {turn}"]
    why = "The loop's state stays in one register this way, which should save a load."
    return f"{why}\n\nsrc/m0.rs\n```rust\n{function(0, endings[turn % 3])}```\n"


def main_file(modules: list[str]) -> str:
    """It calls the first function of the first module, and of the last."""
    last = len(modules) - 1
    declarations = "".join(f"mod m{number};\n" for number in range(len(modules)))
    return declarations + MAIN.replace(
        "LAST", f"m{last}::f{last * FUNCTIONS_IN_A_FILE}"
    )


def write_program(project: Project, modules: list[str]) -> None:
    """Writes the source and the cases."""
    project.write("src/main.rs", main_file(modules))
    for number, text in enumerate(modules):
        project.write(f"src/m{number}.rs", text)
    for number in range(3):
        project.write(f"public/{number}", f"{50_000 + number}\n")


def small_program() -> list[str]:
    """One module that brings the source to 3.7 KB."""
    room = SMALL_BYTES - len(main_file([""]))
    functions = "".join(map(function, range(room // len(function(0)))))
    return ["//".ljust(room - len(functions) - 1, "-") + "\n" + functions]


def large_repository() -> list[str]:
    """Modules of 50,000 lines in all."""
    count = FUNCTIONS_IN_A_FILE
    starts = range(0, FILES * count, count)
    return ["".join(map(function, range(start, start + count))) for start in starts]


def prompts(modules: list[str], focus: str | None, proposals: int) -> list[str]:
    """Every prompt of a run with scripted replies."""
    with new_project() as project:
        write_program(project, modules)
        recorder = Path(__file__).with_name("recorder.py")
        command = json.dumps(f"'{sys.executable}' '{recorder}' '{project.folder}'")
        line = f'focus = ["{focus}"]' if focus else ""
        task = TASK.format(focus=line, proposals=proposals, command=command)
        project.write("hardwon.toml", task)
        for turn in range(proposals):
            (project.folder / f"{turn}.reply").write_text(reply(turn))
        project.hardwon("run", "--consent")
        files = [project.folder / f"{turn}.prompt" for turn in range(proposals)]
        return [file.read_text() for file in files]


def main() -> None:
    """Prints a Markdown table."""
    last = (FILES - 1) * FUNCTIONS_IN_A_FILE
    rows = [
        ("3.7 KB", small_program(), None, PROPOSALS),
        ("50,000 lines", large_repository(), None, 3),
        ("50,000 lines, a focus in the last file", large_repository(), f"f{last}", 3),
    ]
    sizes = ["First, KB", "Median, KB", "Largest, KB"]
    print_header("Source", "Prompts", *sizes, "Focus shown", "Names what is left out")
    for name, modules, focus, proposals in rows:
        sent = prompts(modules, focus, proposals)
        kilobytes = [len(prompt.encode()) / 1e3 for prompt in sent]
        figures = [kilobytes[0], median(kilobytes), max(kilobytes)]
        whole = function(last)
        shown = sum(whole.strip() in prompt for prompt in sent) if focus else "–"
        named = sum("Left out" in prompt for prompt in sent)
        print_row(name, len(sent), *(f"{size:.1f}" for size in figures), shown, named)


if __name__ == "__main__":
    main()
