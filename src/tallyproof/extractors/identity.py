"""An extractor's description: what it says of itself, over what can be seen from its code."""

import functools
import inspect
import sys
from pathlib import Path
from typing import Any

import msgspec

from tallyproof.corpus.files import file_sha256
from tallyproof.credentials import scrubbed
from tallyproof.errors import UsageError
from tallyproof.extractors.own_code import code_digest
from tallyproof.extractors.replies import make_plain
from tallyproof.model.answers import Description


def default_description(target: Any, name: str | None, module: Path | None = None) -> Description:
    """A name and the hashes of the source, which together tell extractors apart.

    `module` is the file that the target was taken from, which need not be the one that defines it.
    """
    while isinstance(target, functools.partial):
        target = target.func
    code = inspect.unwrap(target) if inspect.isroutine(target) else type(target)
    try:
        file = Path(inspect.getfile(code))
        digest = file_sha256(file)
    except (TypeError, OSError):  # typed at a prompt, or compiled
        file, digest = None, None
    own_name = f"python:{code.__module__}:{code.__qualname__}"
    if code.__name__ == "<lambda>":
        own_name += f":{code.__code__.co_firstlineno}"
    own_code = code_digest(filter(None, (file, module)), sys.path)
    return Description(name=name or own_name, digest=digest, source_digest=own_code)


def own_description(given: Any, default: Description) -> Description:
    """What `describe()` returned. Keys that a description does not have count as settings."""
    if isinstance(given, Description):
        return given
    said = make_plain(given)
    if not isinstance(said, dict) or not isinstance(said.get("settings", {}), dict):
        raise UsageError("The extractor's describe() must return a dict, with a dict as settings.")
    known = {key: said.pop(key) for key in Description.__struct_fields__ if key in said}
    known = scrubbed(known | {"settings": said | known.get("settings", {})})
    try:
        return msgspec.convert(msgspec.to_builtins(default) | known, Description)
    except msgspec.ValidationError as error:
        raise UsageError(f"The extractor's describe() cannot be used: {error}.") from None
