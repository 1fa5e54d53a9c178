"""Generating a corpus and reading it back as a user's script would."""

import json
from pathlib import Path

from PIL import Image

from tallyproof import generate_corpus

AMOUNTS = ("net_amount", "tax_amount", "total_amount")


def manifest_of(folder):
    return json.loads((Path(folder) / "manifest.json").read_text("utf-8"))


def generated(folder="corpus", **options):
    generate_corpus(folder, **options)
    return manifest_of(folder)


def documents(manifest):
    return [(case, document) for case in manifest["cases"] for document in case["documents"]]


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def displayed(path):
    with Image.open(path) as image:
        return image.info["rendered_text"]
