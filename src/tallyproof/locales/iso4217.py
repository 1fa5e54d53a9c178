"""The table of currencies: codes, decimals and signs."""

import tomllib
from importlib.resources import files

_TABLE = tomllib.loads((files("tallyproof.locales") / "currencies.toml").read_text("utf-8"))
_DECIMALS = dict.fromkeys(_TABLE["no_decimals"].split(), 0) | dict.fromkeys(
    _TABLE["three_decimals"].split(), 3
)

CODES = frozenset(_TABLE["codes"].split())
SIGNS: dict[str, list[str]] = {code: signs.split() for code, signs in _TABLE["signs"].items()}
ABROAD: dict[str, str] = _TABLE["abroad"]
FILLERS: list[str] = _TABLE["fillers"]


def currency_decimals(code: str | None) -> int:
    """How many decimals invoices give a currency; two for an unknown one."""
    return _DECIMALS.get(code.upper(), 2) if code else 2
