"""How close `run --extractor llm` comes to the ideal rate against a slow service.

    python benchmarks/throughput.py [--count 100] [--repeats 5] [--jobs 32] [--latency 0.2]

The service is a loopback server in this process, which answers after a fixed latency. The ideal
rate is jobs / latency. The second run has a tenth of its requests refused with 429 or 503.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tallyproof import FIELDS, generate_corpus

TARGET = 0.85
CONTENT = json.dumps(dict.fromkeys(FIELDS))
REPLY = json.dumps({"choices": [{"message": {"content": CONTENT}, "finish_reason": "stop"}]})


class Service(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, latency: float, refused_share: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.latency = latency
        self.refused_share = refused_share
        self.random = random.Random(1)
        self.statuses: list[int] = []


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Service

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(self.server.latency)
        refused = self.server.random.random() < self.server.refused_share
        status = self.server.random.choice((429, 503)) if refused else 200
        self.server.statuses.append(status)
        body = b"{}" if refused else REPLY.encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def measure(corpus: Path, flags: argparse.Namespace, refused_share: float) -> tuple[bool, float]:
    """Whether the run was complete, and its share of the ideal rate while it made calls."""
    with Service(flags.latency, refused_share) as service, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{service.server_port}/v1"
        command = [sys.executable, "-m", "tallyproof", "run", str(corpus), "--json"]
        command += ["--extractor=llm:bench", f"--jobs={flags.jobs}", f"--repeats={flags.repeats}"]
        environment = os.environ | {"VISION_API_KEY": "none", "VISION_BASE_URL": address}
        started = time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
        whole = time.perf_counter() - started
        service.shutdown()
        if not done.stdout:
            sys.exit(done.stderr.decode(errors="replace"))
        record = json.loads(next(Path(folder).glob(".tallyproof/runs/*/run.json")).read_bytes())
    complete = json.loads(done.stdout)["complete"]
    calls = service.statuses.count(200)
    ideal = calls * flags.latency / flags.jobs
    share = ideal / record["wall_seconds"]
    print(
        f"{calls} calls, {len(service.statuses) - calls} refusals, "
        f"{'complete' if complete else 'INCOMPLETE'}: "
        f"{calls / record['wall_seconds']:.0f} calls/s, {share:.0%} of the ideal rate; "
        f"{ideal / whole:.0%} with start-up, scoring and reports ({whole:.1f} s)"
    )
    return complete, share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=100, help="cases, each in three locales")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0.2, help="seconds")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        corpus = generate_corpus(Path(folder, "corpus"), count=flags.count, seed=7).parent
        complete, share = measure(corpus, flags, 0.0)
        survived, _ = measure(corpus, flags, 0.1)
    met = complete and survived and share >= TARGET
    print(
        f"Target ({TARGET:.0%} of the ideal rate, and both complete): {'met' if met else 'MISSED'}"
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
