"""JMESPath mappings from the shape of a reply to the fields that were asked for."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

import jmespath
import msgspec
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from tallyproof.errors import CallError, UsageError
from tallyproof.extractors.mapping.functions import FUNCTIONS
from tallyproof.extractors.replies import make_plain, opened
from tallyproof.model.codec import Record, digest, encode
from tallyproof.model.corpus import Field
from tallyproof.schema.keys import field_key
from tallyproof.schema.names import usual_field

_DATA = files(__package__) / "vendors"
_SYNONYMS = "synonyms"
_OPTIONS = jmespath.Options(custom_functions=FUNCTIONS)


class _Rules(Record, frozen=True, forbid_unknown_fields=True):
    fields: dict[str, str]
    root: str = "@"  # where the fields' expressions start
    requires: str = "`true`"  # false for a reply of another shape, which is then an error


class ReplyMapping:
    """A vendor's mapping answers to a field's usual names. A user's own takes names as written."""

    def __init__(self, rules: _Rules, name: str, *, vendor: bool) -> None:
        self.identity = {"map": name, "map_sha256": digest(rules)}
        self._name = name
        self._vendor = vendor
        self._root = self._compiled("root", rules.root)
        self._requires = self._compiled("requires", rules.requires)
        self._expressions = {key: self._compiled(key, text) for key, text in rules.fields.items()}
        self._sources = {key: key for key in rules.fields}
        self._columns: dict[str, dict[str, str]] = {}
        self._unmapped = {field_key("usage")}

    def prepare(self, fields: tuple[Field, ...]) -> None:
        if not self._vendor:
            mapped = {field_key(name) for name in self._sources}
            asked = {field_key(field.name) for field in fields} - mapped
            self._unmapped |= asked | {key.partition(".")[0] for key in asked}
            return
        synonyms = _shipped(_SYNONYMS)
        sources = {field.name: _usual_name(field, synonyms["fields"]) for field in fields}
        if lacking := [name for name, source in sources.items() if source not in self._expressions]:
            raise UsageError(
                f"The {self._name} mapping has no {', '.join(lacking)}. Choose --fields from what "
                f"it has ({', '.join(self._expressions)}), or give --map a file of your own."
            )
        self._sources = sources or self._sources
        self._columns = {
            field.name: {c.name: _usual_name(c, synonyms["columns"]) for c in field.columns}
            for field in fields
            if field.columns
        }

    def apply(self, reply: Any) -> dict[str, Any]:
        # JMESPath's functions take no Decimal. A double holds any amount, and `make_plain` below
        # takes the noise out again.
        data = msgspec.json.decode(encode(reply))
        if not self._search("requires", self._requires, data):
            raise CallError(
                f"The reply is unfinished, or is not what the {self._name} mapping reads.",
                "reply does not fit the mapping",
            )
        root = self._search("root", self._root, data)
        if isinstance(root, str):
            root = msgspec.json.decode(encode(opened(root, self._sources)))
        if root is None and not self._vendor:
            raise CallError(
                f"The reply has nothing at the root of the {self._name} mapping.",
                "reply does not fit the mapping",
            )
        mapped = {
            name: self._search(name, self._expressions[source], root)
            for name, source in self._sources.items()
        }
        for name, columns in self._columns.items():
            rows = mapped[name] or []
            mapped[name] = [{own: row.get(usual) for own, usual in columns.items()} for row in rows]
        # A field that is not listed is taken from the root, or else from the top of the reply.
        levels = [reply] if root is data or self._vendor else [reply, make_plain(root)]
        given = (item for level in levels if isinstance(level, dict) for item in level.items())
        kept = {key: value for key, value in given if field_key(key) in self._unmapped}
        return kept | dict(make_plain(mapped))

    def _compiled(self, key: str, text: str) -> ParsedResult:
        try:
            return jmespath.compile(text)
        except JMESPathError as error:
            reason = str(error).splitlines()[0].removesuffix(", for expression:").rstrip(":")
            raise UsageError(f'In the {self._name} mapping, "{key}": {reason}.') from None

    def _search(self, key: str, expression: ParsedResult, data: Any) -> Any:
        try:
            return expression.search(data, _OPTIONS)
        except (JMESPathError, TypeError) as error:
            # The library's message quotes the reply.
            raise CallError(
                f'"{key}" of the {self._name} mapping fails here with {type(error).__name__}.',
                "reply does not fit the mapping",
            ) from None


def load_mapping(source: str | dict[str, Any], directory: Path) -> ReplyMapping:
    """From a vendor's name, a TOML or JSON file, or a table of field -> expression."""
    vendors = sorted({entry.name.removesuffix(".toml") for entry in _DATA.iterdir()} - {_SYNONYMS})
    if isinstance(source, dict):
        return ReplyMapping(_rules(source, "map"), "inline", vendor=False)
    if source in vendors:
        return ReplyMapping(_rules(_shipped(source), source), source, vendor=True)
    path = directory / Path(source).expanduser()
    if not path.is_file():
        raise UsageError(f'--map takes {", ".join(vendors)} or a file. There is no "{source}".')
    parse = msgspec.json.decode if path.suffix.lower() == ".json" else tomllib.loads
    try:
        table = parse(path.read_text("utf-8-sig"))
    except (ValueError, msgspec.DecodeError) as error:
        raise UsageError(f"{source} cannot be read: {error}.") from None
    return ReplyMapping(_rules(table, source), path.name, vendor=False)


def _rules(table: Any, where: str) -> _Rules:
    is_long_form = isinstance(table, dict) and isinstance(table.get("fields"), dict)
    if isinstance(table, dict) and not is_long_form:
        own = {key: table[key] for key in ("root", "requires") if key in table}
        table = own | {"fields": {key: text for key, text in table.items() if key not in own}}
    try:
        return msgspec.convert(table, _Rules)
    except msgspec.ValidationError as error:
        raise UsageError(
            f'{where}: {error}. Write one line a field, such as total = "result.gross", with '
            "quotes around a name that has a dot."
        ) from None


def _shipped(name: str) -> dict[str, Any]:
    return tomllib.loads((_DATA / f"{name}.toml").read_text("utf-8"))


def _usual_name(field: Field, synonyms: dict[str, list[str]]) -> str:
    """What the vendors' mappings call a field: by its name, or else by the role that it plays."""
    if field.has_rows:
        return "items"
    role = field.role or usual_field(field.name).role
    for wanted in (f"role:{field.role}", field_key(field.name), f"role:{role}"):
        for usual, others in synonyms.items():
            if wanted in (field_key(usual), *others):
                return usual
    return field.name
