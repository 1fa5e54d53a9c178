"""`python:pkg.mod:name` and `python:file.py:name`: the user's own function, object or class."""

from pathlib import Path
from typing import Any

from tallyproof.extractors.failures import users_code
from tallyproof.extractors.kind import Kind, register
from tallyproof.importing import import_name, module_file, split_reference


def public_name(reference: str) -> str:
    source, name = split_reference(reference)
    return f"python:{Path(source).name}:{name}"


def import_target(reference: str, directory: Path) -> Any:
    source, name = split_reference(reference)
    with users_code(f"module {Path(source).name}"):
        return import_name(source, name, directory)


register(
    Kind(
        forms=("python:FILE.py:NAME",),
        build=lambda options, directory: import_target(options.argument, directory),
        public_name=public_name,
        module_file=module_file,
        process=True,
    )
)
