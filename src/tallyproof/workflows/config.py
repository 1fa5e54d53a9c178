"""Filling the settings from tallyproof.toml, flags and Python keywords."""

import difflib
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from tallyproof.errors import UsageError
from tallyproof.model.codec import exact
from tallyproof.model.options import ExtractorOptions
from tallyproof.model.settings import Settings

CONFIG = Path("tallyproof.toml")

_LISTS = ("fields", "degrade")
_UNKNOWN = re.compile(r"unknown field `(.*?)`")
_PLACE = re.compile(r" - at `\$\.(.*)`$")


def load_settings(
    given: Mapping[str, Any],
    saved: Settings | None = None,
    configured: Collection[str] = (),
    *,
    config: bool = True,
) -> Settings:
    """`given` wins over a run's `saved` settings, and those over the file. None is "not given".

    What the run itself took from the file, its `configured` keys, follows the file's edits.
    """
    from_file = _from_file() if config else {}
    edited = {key: from_file[key] for key in (*configured, "field") if key in from_file}
    return Settings(**from_file | _set_in(saved) | edited | given_settings(given))


def configured_keys(settings: Settings) -> tuple[str, ...]:
    """The settings that are as the file has them."""
    with suppress(UsageError):  # the demo runs beside any file
        return tuple(key for key, value in _from_file().items() if getattr(settings, key) == value)
    return ()


def _from_file() -> dict[str, Any]:
    return _checked(_read_config(), f"{CONFIG}: {{}}")


def given_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """The flags or keywords that were given, validated."""
    return _checked({key: value for key, value in given.items() if value is not None}, "--{}")


def _read_config() -> dict[str, Any]:
    if not CONFIG.is_file():
        return {}
    try:
        table = tomllib.loads(CONFIG.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError(f"{CONFIG} is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{CONFIG} is not valid TOML: {error}.") from None
    gates = table.pop("gates") if isinstance(table.get("gates"), dict) else {}
    settings = _underscored(table | gates)
    if isinstance(named := settings.get("extractors"), dict):
        settings["extractors"] = {
            name: _underscored(options) if isinstance(options, dict) else {"spec": options}
            for name, options in named.items()
        }
    return settings


def _underscored(table: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def _set_in(settings: Settings | None) -> dict[str, Any]:
    defaults = asdict(Settings())
    return {k: v for k, v in asdict(settings).items() if v != defaults[k]} if settings else {}


def _checked(values: Mapping[str, Any], place: str) -> dict[str, Any]:
    """The same keys with validated values. `place` formats a key for a message."""
    try:
        plain = {key: _plain(key, value) for key, value in values.items()}
        settings = msgspec.convert(plain, Settings, strict=False)
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, UsageError):
            raise error.__cause__ from None
        raise UsageError(_explained(str(error), place)) from None
    tolerance = settings.amount_tolerance
    if not tolerance.is_finite() or tolerance < 0:
        raise UsageError(f"{_named('amount_tolerance', place)} must be an amount of 0 or more.")
    if settings.name == "latest":
        raise UsageError(f'{_named("name", place)}: "latest" always means the newest run.')
    return {key: getattr(settings, key) for key in values}


def _plain(key: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if key == "amount_tolerance" and isinstance(value, float):
        return exact(value)
    if key == "extractor" and isinstance(value, str):
        return [value]
    if key in _LISTS and isinstance(value, str | list | tuple):
        parts = [value] if isinstance(value, str) else value
        return [name.strip() for part in parts for name in str(part).split(",") if name.strip()]
    return value


def _explained(message: str, place: str) -> str:
    if unknown := _UNKNOWN.search(message):
        known = Settings.__struct_fields__ + ExtractorOptions.__struct_fields__
        close = [n for n in difflib.get_close_matches(unknown[1], known, 1) if n != unknown[1]]
        inside = f" of {found[1].partition('[')[0]}" if (found := _PLACE.search(message)) else ""
        hint = f" Did you mean {close[0]}?" if close else ""
        return f"{_named(unknown[1], place)} is not a setting{inside}.{hint}"
    found = _PLACE.search(message)
    problem = _PLACE.sub("", message).replace(" | null", "").replace("`", "")
    problem = problem.replace("Expected float, got str", "Expected a number, such as 0.95")
    problem = problem.replace("Expected int, got str", "Expected a whole number")
    problem = problem.replace("Expected str of length >= 1", "Expected a path, got nothing")
    return f"{_named(found[1] if found else 'settings', place)}: {problem}."


def _named(key: str, place: str) -> str:
    return place.format(key.replace("_", "-") if place.startswith("--") else key)
