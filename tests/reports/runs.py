"""Runs made through the command line, from answers written beforehand."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from PIL import Image

OUTPUTS = {
    "--html": "report.html",
    "--junit": "junit.xml",
    "--summary": "summary.md",
    "--review-output": "queue.json",
}


def tallyproof(*arguments, cwd=None):
    return subprocess.run(
        [sys.executable, "-m", "tallyproof", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"COLUMNS": "80", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


class Reports(NamedTuple):
    folder: Path
    exit_code: int
    terminal: str

    def text(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    @property
    def markdown(self):
        return self.text(max(self.folder.glob(".tallyproof/runs/*/report.md")))

    @property
    def url(self):
        return (self.folder / "report.html").as_uri()


def reported(folder, *arguments, outputs=OUTPUTS):
    done = tallyproof(*arguments, *(word for pair in outputs.items() for word in pair), cwd=folder)
    assert done.stdout, done.stderr
    return Reports(folder, done.returncode, done.stdout)


def saved(folder, answers, name="answers"):
    """The spec of an extractor that gives these answers, by the stem of the document's name."""
    (folder / name).mkdir()
    for stem, answer in answers.items():
        (folder / name / f"{stem}.json").write_text(json.dumps(answer))
    return f"saved:{name}"


def own_documents(folder, labels):
    """A different small picture for each set of labels."""
    (folder / "documents").mkdir()
    for number, (stem, label) in enumerate(labels.items()):
        size = (120 + number % 50, 160 + number // 50)
        Image.new("L", size, 240).save(folder / "documents" / f"{stem}.png")
        (folder / "documents" / f"{stem}.json").write_text(json.dumps(label))
    return "documents"


def true_answers(corpus):
    """For a generated corpus: each document's locale and labels, by the stem of its name."""
    cases = json.loads((corpus / "manifest.json").read_text(encoding="utf-8"))["cases"]
    return {
        Path(document["path"]).stem: (document["locale"], case["expected"])
        for case in cases
        for document in case["documents"]
    }
