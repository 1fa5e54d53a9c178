"""Open whatever the user calls a corpus."""

from pathlib import Path

from tallyproof.corpus.manifest import MANIFEST, read_manifest
from tallyproof.errors import DataError
from tallyproof.model.corpus import Corpus
from tallyproof.model.settings import Settings


def open_corpus(path: str | Path, settings: Settings = Settings()) -> Corpus:
    path = Path(path)
    if not path.exists():
        raise DataError(f"{path} does not exist.")
    if path.is_dir() and not (path / MANIFEST).exists():
        raise DataError(f"{path} holds no documents.")
    return read_manifest(path)
