"""Has a model behind a private Ollama drive two runs, and checks the ledger's tokens."""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from benchmarks.project import new_project, print_header, print_row

HOST, MODEL = "127.0.0.1", "local"
START_SECONDS = 30
TABLES = """
[proposer]
kind = "api"
provider = "ollama"
model = "{model}"
base_url = "http://{host}:{port}"
max_output_tokens = {cap}
seconds = 600

[budget]
proposals = {proposals}
"""


@contextmanager
def ollama(program: str, weights: Path) -> Iterator[int]:
    """Serves the model from a throwaway folder, and gives the port."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        settings = {"OLLAMA_HOST": f"{HOST}:{port}", "OLLAMA_NO_CLOUD": "1"}
        environment = {"PATH": os.environ["PATH"], "HOME": home, **settings}
        recipe = Path(home, "Modelfile")
        recipe.write_text(f"FROM {weights.resolve()}\nPARAMETER num_thread 1\n")
        quiet = subprocess.DEVNULL
        server = subprocess.Popen(
            [program, "serve"], env=environment, stderr=quiet, stdout=quiet
        )
        try:
            wait_for(port)
            create = [program, "create", MODEL, "--file", str(recipe)]
            subprocess.run(create, env=environment, check=True, capture_output=True)
            yield port
        finally:
            server.terminate()
            server.wait()


def wait_for(port: int) -> None:
    """Returns once the server listens."""
    for _ in range(10 * START_SECONDS):
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError("Ollama did not start")


@contextmanager
def counting_relay(upstream: int, counts: list[tuple[int, int]]) -> Iterator[int]:
    """Passes calls on unchanged, notes the server's token counts, and gives its port."""

    class Relay(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["Content-Length"]))
            connection = HTTPConnection(HOST, upstream)
            connection.request("POST", self.path, request)
            response = connection.getresponse()
            body = response.read()
            if response.status == 200:
                reply = json.loads(body)
                counts.append((reply["prompt_eval_count"], reply["eval_count"]))
            self.send_response_only(response.status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer((HOST, 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield relay.server_port
        relay.shutdown()


def run(example: str, upstream: int, proposals: int, cap: int) -> bool:
    """Prints one run's row, and says whether the ledger agrees with the server."""
    counts: list[tuple[int, int]] = []
    with new_project(example) as project, counting_relay(upstream, counts) as port:
        task = project.read("hardwon.toml").split("\n[proposer]")[0]
        tables = TABLES.format(
            model=MODEL, host=HOST, port=port, cap=cap, proposals=proposals
        )
        project.write("hardwon.toml", task + tables)
        verdict = project.hardwon("run", "--consent")["verdict"]
        status = project.hardwon("status")
    attempts = status["attempts"]
    for attempt in attempts:
        print(example, attempt.get("detail", "")[:200], file=sys.stderr)
    outcomes = ", ".join(each.get("reason") or each["outcome"] for each in attempts)
    read, written = map(sum, zip(*counts))
    charged = status["ledger"]["charged"]["tokens"]
    served = f"{read} + {written} = {read + written}"
    print_row(f"`{example}`", outcomes, verdict, served, f"{charged:.0f}")
    return bool(charged == read + written)


def main() -> None:
    """Prints a Markdown table, and fails if any count differs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="the model, as a GGUF file")
    parser.add_argument("--ollama", default="ollama", help="Ollama's executable")
    parser.add_argument("--proposals", type=int, default=3)
    parser.add_argument("--cap", type=int, default=400, help="tokens in a reply")
    options = parser.parse_args()

    print_header("Example", "Proposals", "Verdict", "Server's tokens", "Ledger's")
    with ollama(options.ollama, options.weights) as port:
        examples = ("rust", "knapsack")
        agree = [run(name, port, options.proposals, options.cap) for name in examples]
    sys.exit(not all(agree))


if __name__ == "__main__":
    main()
