"""Every command and Python entry point at 90, 900 and 9,000 documents: `make bench-scale`."""

import argparse
import csv
import random
import shutil
import tempfile
from pathlib import Path

import tallyproof
from benchmarks.timing import TALLYPROOF, machine, python, time_command


def steps(count: int, seed: int) -> dict[str, list]:
    """In an order in which each finds what it needs."""
    size = ["--count", count, "--seed", seed]
    run = [*TALLYPROOF, "run", "corpus", "--extractor", "regex"]
    return {
        "--help": [*TALLYPROOF, "--help"],
        "generate": [*TALLYPROOF, "generate", "corpus", *size],
        "inspect": [*TALLYPROOF, "inspect", "corpus"],
        "run": [*run, "--name", "first"],
        "resume": [*TALLYPROOF, "resume", "first"],
        "rescore": [*TALLYPROOF, "rescore", "first"],
        "compare": [*TALLYPROOF, "compare", "first", "latest"],
        "explain": [*TALLYPROOF, "explain", "first"],
        "baseline add": [*TALLYPROOF, "baseline", "add", "first", "--reason", "benchmark"],
        "baseline list": [*TALLYPROOF, "baseline", "list"],
        "run --baseline": [*run, "--baseline", "tallyproof-baseline.json"],
        "run --fields all": [*run, "--fields", "all"],
        "probe": [*TALLYPROOF, "probe", "--extractor", "regex", "--seed", seed],
        "demo": [*TALLYPROOF, "demo", *size],
        "generate_corpus": python(f"t.generate_corpus('again', count={count}, seed={seed})"),
        "load_corpus": python("t.load_corpus('corpus')"),
        "evaluate_corpus": python("t.evaluate_corpus('corpus', t.RegexBaselineExtractor())"),
    }


def own_steps(count: int, seed: int, folder: Path) -> dict[str, list]:
    """On PDFs with a sheet of labels, and saved answers with a tenth of the totals wrong."""
    made = tallyproof.generate_corpus(folder / "pdfs", count=count, seed=seed, format="pdf")
    root, manifest = tallyproof.load_corpus(made)
    (folder / "own").mkdir()
    labels = []
    for case in manifest["cases"]:
        for document in case["documents"]:
            name = f"{len(labels)}.pdf"
            shutil.copy(root / document["path"], folder / "own" / name)
            labels.append({"file": name} | {f: case["expected"][f] for f in tallyproof.FIELDS})
    answers = [
        row | {"total_amount": row["net_amount"]} if number % 10 == 0 else row
        for number, row in enumerate(labels)
    ]
    for name, rows in (("own/labels.csv", labels), ("answers.csv", answers)):
        with open(folder / name, "w", newline="", encoding="utf-8") as file:
            sheet = csv.DictWriter(file, list(rows[0]))
            sheet.writeheader()
            sheet.writerows(rows)
    return {
        "inspect own": [*TALLYPROOF, "inspect", "own"],
        "run own": [*TALLYPROOF, "run", "own", "--extractor", "saved:answers.csv"],
        "label own --list": [*TALLYPROOF, "label", "own", "--list"],
        "twins own --limit 20": [*TALLYPROOF, "twins", "own", "twins", "--limit", 20],
        "init own": [*TALLYPROOF, "init", "own"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[30, 300, 3000], help="cases")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    table: dict[str, list[str]] = {}
    for count in options.counts:
        with tempfile.TemporaryDirectory() as folder:
            own = own_steps(count, options.seed, Path(folder))
            for name, command in (steps(count, options.seed) | own).items():
                timed = time_command(command, Path(folder), (0, 1) if "-m" in command else (0,))
                table.setdefault(name, []).append(f"{timed.seconds:.2f} s, {timed.peak_mb:.0f} MB")
    print(f"{machine()}, seed {options.seed}\n")
    print(f"| documents | {' | '.join(f'{3 * count:,}' for count in options.counts)} |")
    print("|---" * (len(options.counts) + 1) + "|")
    for name, cells in table.items():
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
