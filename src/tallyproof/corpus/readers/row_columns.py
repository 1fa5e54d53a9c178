"""In a table with a row for each line item, which columns are the items' and which the document's.

A column's name and place decide. That its cells are the same on all of a document's rows proves
nothing, since two items may well have one quantity.
"""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from itertools import pairwise

from tallyproof.corpus.readers.context import Declared
from tallyproof.corpus.readers.raw_case import CASE_SETTINGS
from tallyproof.corpus.readers.tables import Row
from tallyproof.errors import DataError
from tallyproof.labels.notes import is_about_labelling
from tallyproof.schema.keys import field_key, name_parts
from tallyproof.schema.names import usual_roles, usual_type
from tallyproof.schema.vocabulary import ROW_LISTS, words

Groups = Sequence[Sequence[Row]]  # each document's rows

# As `field_key` spells them.
_OF_AN_ITEM = words("sku unit uom ean gtin pos position einheit artikelnummer articlenumber")
_OF_EITHER = words("""
    name title category kategorie count amount betrag montant importe importo taxrate vatrate
    vatpercent taxpercent mwstsatz steuersatz rate discount rabatt
""")
_ITEM_WORDS = set(words("item line product article artikel"))
_DOCUMENT_WORDS = set(
    words("""
        invoice receipt document order grand due merchant seller vendor supplier issuer buyer
        customer store shop company payment iban currency status address phone timestamp tip
        shipping paid rechnungsnummer rechnungsdatum währung
    """)
)


class _Kind(Enum):
    ITEM = auto()  # "quantity"
    DOCUMENT = auto()  # "invoice_no"
    EITHER = auto()  # "amount", "tax_rate"
    SUM = auto()  # "total", "tax": the document's, unless the cells show otherwise
    UNSCORED = auto()
    OTHER = auto()


def list_of(name: str, declared: Declared) -> str | None:
    """The list that a name such as "items.quantity" says its column belongs to."""
    top, dot, _ = name.partition(".")
    own = next((one for one in declared.lists if field_key(one) == field_key(top)), None)
    return (own or (top if field_key(top) in ROW_LISTS else None)) if dot else None


def _kind(name: str, declared: Declared) -> _Kind:
    key, parts = field_key(name), name_parts(name)[0]
    in_list = any(key in columns for columns in declared.lists.values())
    if list_of(name, declared) or (in_list and key not in declared.keys):
        return _Kind.ITEM
    if key in CASE_SETTINGS or (key in declared.keys and not in_list):
        return _Kind.DOCUMENT
    if key in _OF_EITHER:
        return _Kind.EITHER
    if is_about_labelling(name):
        return _Kind.DOCUMENT
    is_counted = parts[-1:] in (["qty"], ["quantity"], ["sku"]) and parts[0] != "total"
    if is_counted or (_ITEM_WORDS.intersection(parts[:1]) and parts[-1] != "count"):
        return _Kind.ITEM
    if _DOCUMENT_WORDS.intersection(parts):
        return _Kind.DOCUMENT
    if usual_roles(name, False):
        return _Kind.DOCUMENT if "currency" in usual_roles(name, False) else _Kind.SUM
    if key in _OF_AN_ITEM or usual_roles(name, True):
        return _Kind.ITEM
    return _Kind.UNSCORED if declared.is_complete else _Kind.OTHER


def names_items(names: Sequence[str], declared: Declared) -> bool:
    return any(_kind(name, declared) is _Kind.ITEM for name in names)


def is_of_a_document(name: str, declared: Declared) -> bool:
    """By its name alone: on a sheet of items, a declared "total" may be each item's as well."""
    return _kind(name, Declared(lists=declared.lists)) is _Kind.DOCUMENT


class RowColumns:
    """`headers` has the title of each column but the documents', by its name."""

    def __init__(
        self, headers: Mapping[str, str], groups: Groups, where: str, declared: Declared
    ) -> None:
        self._headers, self._where, self._declared = headers, where, declared
        self._names = list(headers)
        self._kinds = {name: _kind(name, declared) for name in headers}
        # A bare "name" is the item's where nothing else names it, and its figures follow.
        worded = [name for name in headers if "name" in usual_roles(name, True)]
        for name, following in pairwise(headers):
            is_open = worded == [name] and self._kinds[name] is _Kind.EITHER
            is_figure = usual_roles(following, True) and self._kinds[following] is not _Kind.SUM
            if is_open and is_figure and "category" not in usual_roles(following, True):
                self._kinds[name] = _Kind.ITEM
        self._long = [group for group in groups if len(group) > 1]
        # The share of the documents with several rows in which a column's cells differ.
        self._varies = {name: self._share_varying(name) for name in headers}

    def _share_varying(self, name: str) -> float:
        cells = ({repr(row.values[name]) for row in group} - {"''"} for group in self._long)
        return sum(len(own) > 1 for own in cells) / max(len(self._long), 1)

    def choose(self) -> list[str]:
        """The items' columns. None where the table has one row for each document."""
        sure = [name for name in self._names if self._kinds[name] is _Kind.ITEM]
        varying = [
            n for n in self._names if self._varies[n] and self._kinds[n] is not _Kind.DOCUMENT
        ]
        # A document that is listed twice by mistake does not turn a table into one of items.
        unnamed = [name for name in varying if self._kinds[name] is _Kind.OTHER]
        if not self._says_items(sure) and not (sure and varying):
            is_repeated = len(varying) < len(self._names) or len(self._long) > 1
            if not (unnamed and len(varying) > 1 and is_repeated):
                return []
        first, *_ = places = [self._names.index(name) for name in sure or unnamed]
        either = [name for name in self._names if self._kinds[name] is _Kind.EITHER]
        last = max([*places, *map(self._names.index, varying + either)])
        return [
            name
            for place, name in enumerate(self._names)
            if self._is_of_items(name, is_before=place < first, is_after=place > last)
        ]

    def _says_items(self, sure: list[str]) -> bool:
        """Whether the titles alone do. An expense list has a description and an amount too."""
        if any(list_of(n, self._declared) or self._declared.list_for([n]) for n in sure):
            return True
        roles = {role for name in sure for role in usual_roles(name, True)}
        has_two_amounts = self._has_row_amount() and any(
            self._kinds[name] in (_Kind.SUM, _Kind.DOCUMENT) and "total" in usual_roles(name, False)
            for name in self._names
        )
        return "name" in roles and (len(roles) > 1 or has_two_amounts)

    def _has_row_amount(self) -> bool:
        """Whether a column other than a "total" is the item's amount."""
        roles = [
            usual_roles(name.rpartition(".")[2], True)
            for name in self._names
            if self._kinds[name] in (_Kind.ITEM, _Kind.EITHER)
        ]
        has_quantity = any("quantity" in own for own in roles)
        return any("amount" in own and not (has_quantity and "price" in own) for own in roles)

    def _is_of_items(self, name: str, *, is_before: bool, is_after: bool) -> bool:
        kind, varies = self._kinds[name], self._varies[name]
        if kind in (_Kind.ITEM, _Kind.DOCUMENT):
            return kind is _Kind.ITEM
        if kind is _Kind.UNSCORED:
            return bool(varies)
        if is_before:
            # Left of the items, a date or a total that differs is a slip, and is refused as one.
            is_typed = kind is not _Kind.EITHER and usual_type(name, in_rows=False) is not None
            return varies > 0.5 and not is_typed
        if kind is _Kind.SUM:
            return self._is_sum_of_items(name, is_after=is_after)
        if not varies and self._stands_once(name) and kind is _Kind.OTHER:
            return False
        if varies or kind is _Kind.EITHER or not is_after:
            return True
        if usual_type(name, in_rows=False) == "date":
            return False
        raise self._doubt(name)

    def _is_sum_of_items(self, name: str, *, is_after: bool) -> bool:
        varies, has_amount = self._varies[name], self._has_row_amount()
        is_tax = "tax" in usual_roles(name, False)
        if varies:
            return is_tax or not has_amount or varies > 0.5
        if self._stands_once(name) or (has_amount and not is_tax):
            return False
        if not is_after:
            return True
        sums = [other for other in self._names if self._kinds[other] is _Kind.SUM]
        # Before the document's total a tax is the document's, and so is a sum after the item's.
        if is_tax:
            later = self._names[self._names.index(name) + 1 :]
            is_sure = any("total" in usual_roles(n, False) and not self._varies[n] for n in later)
        else:
            is_sure = any(self._varies[other] for other in sums)
        if is_sure:
            return False
        raise self._doubt(name)

    def _stands_once(self, name: str) -> bool:
        """Whether it is left blank below each document's first row."""
        below = (row.values[name] for group in self._long for row in group[1:])
        return bool(self._long) and all(value == "" for value in below)

    def _doubt(self, name: str) -> DataError:
        title = self._headers[name]
        return DataError(
            f'{self._where}: the column "{title}" may belong to each line item or to the whole '
            f'document. Rename it "items.{name}", or move it to the left of the items\' columns.'
        )
