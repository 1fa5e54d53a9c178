"""A Kaggle CPU kernel: the demo, with its files left in the working folder."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

RELAXED = ["--min-field-accuracy", "0", "--max-locale-delta", "1", "--max-money-error-rate", "1"]
FILES = ["--output", "result.json", "--html", "report.html", "--review-output", "review-queue.json"]

if find_spec("tallyproof") is None:
    wheel = max(Path("/kaggle/input").rglob("tallyproof-*.whl"), default=None)
    if wheel is None:
        sys.exit("Attach the dataset that holds the tallyproof wheel: see README.md.")
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", wheel], check=True)

print(
    "The gates are relaxed so that the planted bug is shown and the kernel still succeeds.\n"
    "They are not production thresholds.\n",
    flush=True,
)
subprocess.run([sys.executable, "-m", "tallyproof", "demo", *RELAXED, *FILES], check=True)
