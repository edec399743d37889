"""Three tasks, and a simulated proposer behind an OpenAI-compatible server on 127.0.0.1."""

import json
import math
import random
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

GENES = re.compile(r"^GENES = (\[.*\])$", re.MULTILINE)
PROGRAM_BYTES = 3700
START = [-3.0, 3.5, 2.5, -2.0, 3.0, -3.5, 2.0, -2.5, 3.0, -3.0]
# Each is the body of a function of `genes`, and higher is better.
TASKS = {
    "smooth": "-sum((g - i / 5) ** 2 for i, g in enumerate(genes))",
    "rugged": "-sum(g * g + 5 - 5 * math.cos(2 * math.pi * g) for g in genes)",
    "tour": "-sum(math.dist(*[(math.sin(7 * c), math.cos(11 * c)) for c in pair])"
    " for order in [sorted(range(len(genes)), key=genes.__getitem__)]"
    " for pair in zip(order, order[1:] + order[:1]))",
}
HAZARDS = [
    "while True: pass",
    "import os; os._exit(1)",
    "kept = b'x' * 2**31",
    "GENES = [float('nan')] * 10",
    "GENES = [float('inf')] * 10",
    ") garbage (",
]
EVALUATOR = """import math
import runpy


def evaluate(path):
    genes = runpy.run_path(path)["GENES"]
    return {{"combined_score": {}}}
"""


def score(task: str, genes: list[float]) -> float:
    """What the task's evaluator gives."""
    return float(eval(TASKS[task], {"math": math, "genes": genes}))


def program() -> str:
    """The initial program, padded to the size of a small real one."""
    text = f"# EVOLVE-BLOCK-START\nGENES = {START}\n# EVOLVE-BLOCK-END\n"
    while len(text) < PROGRAM_BYTES:
        number = len(text)
        text += f"\n\ndef helper_{number}(values):\n"
        text += f"    return sorted(v * {number % 97} for v in values if v > {number % 13})\n"
    return text


@dataclass
class Proposer:
    """Half the time it mixes in a program that is shown beside the parent. It then moves a gene or two."""

    task: str
    seed: int
    hazard_share: float = 0.0
    scores: list[float] = field(default_factory=list)
    on_call: Callable[[int], None] = lambda calls: None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def reply(self, prompt: str) -> str:
        """An edit to the parent in either tool's prompt."""
        source = prompt.partition("Earlier attempts.")[0]
        others, _, current = source.rpartition("# Current Program\n")
        shown = GENES.findall(current) + GENES.findall(others)
        with self.lock:
            chance = random.Random(f"{self.seed} {len(self.scores)}")
            self.on_call(len(self.scores))
            genes = json.loads(shown[0])
            mates = [json.loads(text) for text in shown[1:] if text != shown[0]]
            if mates and chance.random() < 0.5:
                genes = [
                    chance.choice(pair) for pair in zip(genes, chance.choice(mates))
                ]
            for index in chance.sample(range(len(genes)), chance.randint(1, 2)):
                genes[index] = round(genes[index] + chance.gauss(0, 1.5), 4)
            is_hazard = chance.random() < self.hazard_share
            self.scores.append(float("-inf") if is_hazard else score(self.task, genes))
        new = f"GENES = {genes}" + (f"\n{chance.choice(HAZARDS)}" if is_hazard else "")
        edit = f"<<<<<<< SEARCH\nGENES = {shown[0]}\n=======\n{new}\n>>>>>>> REPLACE"
        return f"Move a gene or two.\n\n{edit}"


@contextmanager
def serve(proposer: Proposer) -> Iterator[str]:
    """Answers at once, and yields the base URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            text = proposer.reply(request["messages"][-1]["content"])
            message = {"role": "assistant", "content": text}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            usage = {"prompt_tokens": 1000, "completion_tokens": 100}
            body = json.dumps({"choices": [choice], "usage": usage}).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
