"""Single pages made to order, each with the traps, locale and notations that the caller names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from random import Random

import msgspec
from msgspec.structs import replace

from tallyproof.errors import DataError, UsageError
from tallyproof.locales import Notation, currency_decimals
from tallyproof.model.codec import Record
from tallyproof.model.corpus import CONTROL, DEFAULT_FIELDS, Case, Corpus, Field
from tallyproof.synth.batches import write_cases
from tallyproof.synth.cases import DrawnCase, Page
from tallyproof.synth.content.bill import Kind
from tallyproof.synth.content.drawing import SPARE_CURRENCIES, Order, allowed_decimals, draw_bill
from tallyproof.synth.content.traps import TRAP_NAMED, TRAPS, Trap
from tallyproof.synth.labels import fields_of
from tallyproof.synth.recipe import Format, Names, Recipe, make_recipe, shipped_layouts
from tallyproof.synth.render.files import Rendered
from tallyproof.synth.render.printer import CONVENTIONS
from tallyproof.synth.render.typesetter import Typesetter, open_typesetter, renderer_versions
from tallyproof.synth.writer import CorpusWriter, open_writer

# Beside its traps, notations and conventions, a page can be made without these.
PDF = "pdf"
FULL_LAYOUT = "full-layout"
PLAIN_LAYOUTS = {"invoice": "classic", "receipt": "till"}
_SEEDS_APART = 1_000_003


class Design(Record, frozen=True, kw_only=True):
    """All that decides one page. `Press.design` makes one; it can be saved as JSON."""

    seed: int
    kind: Kind
    format: Format
    traps: tuple[str, ...]
    locale: str
    notations: tuple[str, ...]
    currency: str
    layout: str
    left_out: tuple[str, ...] = ()  # of `traps`: drawn, so that the rest stays put, and not set
    conventions: tuple[str, ...] = CONVENTIONS  # of its locale; the others are the control's
    month: int | None = None  # None leaves it to the seed

    @property
    def set_traps(self) -> tuple[str, ...]:
        return tuple(name for name in self.traps if name not in self.left_out)

    @property
    def features(self) -> tuple[str, ...]:
        """All that `without` takes, and that a plain page in the control locale lacks."""
        return (
            *self.notations,
            *self.set_traps,
            *(self.conventions if self.locale != CONTROL else ()),
            *[PDF] * (self.format == "pdf"),
            *[FULL_LAYOUT] * (self.layout != PLAIN_LAYOUTS[self.kind]),
        )

    def without(self, *names: str) -> "Design":
        """The twin that lacks these features, and those that need them."""
        if unknown := set(names) - {*self.features, *self.left_out}:
            raise UsageError(f'The page has no trap or notation "{min(unknown)}" to leave out.')
        gone = {*names, *self.left_out}
        gone |= {name for name in self.traps if PDF in names and TRAP_NAMED[name].needs_pdf}
        # A plain layout has a bill of its own, so nothing is kept in place by drawing these.
        needless = {trap.name for trap in TRAPS if FULL_LAYOUT in names and trap.needs_full_layout}
        traps = tuple(name for name in self.traps if name not in needless)
        twin = replace(
            self,
            traps=traps,
            left_out=tuple(name for name in traps if name in gone),
            notations=tuple(name for name in self.notations if name not in gone),
            conventions=tuple(name for name in self.conventions if name not in gone),
            format="png" if PDF in names else self.format,
            layout=PLAIN_LAYOUTS[self.kind] if FULL_LAYOUT in names else self.layout,
        )
        return twin if twin.conventions else twin.in_locale(CONTROL)

    def with_other_values(self, number: int) -> "Design":
        """Another bill with the same features, in the same month."""
        return replace(self, seed=self.seed + number * _SEEDS_APART, month=_month(self))

    def in_locale(self, locale: str) -> "Design":
        """The same bill in another locale's main style."""
        return replace(self, locale=locale, notations=(), conventions=CONVENTIONS)


def designs_of(corpus: Corpus) -> dict[str, Design]:
    """By case. Empty for a corpus that was not made to order."""
    try:
        designs = msgspec.convert((corpus.recipe or {}).get("designs", []), list[Design])
    except msgspec.ValidationError as error:
        raise DataError(f"{corpus.root} has no usable designs: {error}.") from error
    return {case.id: design for case, design in zip(corpus.cases, designs, strict=False)}


def draw_design(recipe: Recipe, design: Design, case_id: str) -> DrawnCase:
    seed = f"{design.seed} {design.kind}"
    is_full = design.layout in recipe.full_layouts
    order = Order(seed, design.kind, _traps(design.traps), design.currency, _month(design), is_full)
    return DrawnCase(
        case_id,
        order,
        design.layout,
        design.format,
        draw_bill(order, design.left_out),
        {design.locale: _notations(recipe, design)},
        frozenset(design.left_out),
    )


def _month(design: Design) -> int:
    return design.month or Random(f"{design.seed} {design.kind}").randint(1, 12)


def traps_showing(notation: Notation) -> list[Trap]:
    """Where one of these fits the page's kind, the notation may show only with it."""
    return [trap for trap in TRAPS if trap.shows in notation.changes]


class Press:
    """Draws and writes designs. It holds the fonts, so keep one open for many pages."""

    def __init__(self, recipe: Recipe, typesetter: Typesetter) -> None:
        self.recipe, self._typesetter = recipe, typesetter
        self.locales = recipe.locales

    def design(
        self,
        seed: int,
        *,
        kind: Kind = "invoice",
        traps: Sequence[str] = (),
        locale: str = CONTROL,
        notations: Sequence[str] = (),
        currency: str | None = None,
        layout: str | None = None,
        format: Format | None = None,
    ) -> Design:
        """UsageError if the choices do not go together.

        What is not given is the locale's currency if the traps allow it, a full layout picked by
        the seed, and PNG unless a trap needs a PDF.
        """
        chosen = _traps(traps)
        allowed, own = allowed_decimals(chosen), self.recipe.profile(locale).currency
        if not allowed:
            raise UsageError(f"No currency suits all of the traps {', '.join(traps)}.")
        usual = own if currency_decimals(own) in allowed else SPARE_CURRENCIES[allowed[0]]
        full = [name for name in shipped_layouts(kind) if name in self.recipe.full_layouts]
        design = Design(
            seed=seed,
            kind=kind,
            format=format or ("pdf" if any(trap.needs_pdf for trap in chosen) else "png"),
            traps=tuple(trap.name for trap in chosen),
            locale=locale,
            notations=tuple(notations),
            currency=currency or usual,
            layout=layout or full[seed % len(full)],
        )
        self._check(design)
        return design

    def page(self, design: Design, case_id: str = "0001") -> Page:
        """Nothing is typeset, so this is a cheap way to learn a page's `sheet().values`."""
        self._check(design)
        drawn = draw_design(self.recipe, design, case_id)
        return drawn.page(self.recipe, design.locale, design.conventions)

    def write(self, directory: Path, designs: Sequence[Design], *, first_id: int = 1) -> Corpus:
        """A corpus that `run` takes: a case for each design, with its one document."""
        if not designs:
            raise UsageError("A corpus needs at least one page.")
        pages = (self.page(one, f"{number:04}") for number, one in enumerate(designs, first_id))
        with open_writer(directory) as writer:
            return self._publish(writer, designs, write_cases(pages, self._typesetter, writer))

    def copy(
        self, directory: Path, cases: Mapping[Design, Case], root: Path, asking: Sequence[Field]
    ) -> Corpus:
        """Pages that were written under `root`, byte for byte. A run of them asks for `asking`."""
        with open_writer(directory) as writer:
            copies = []
            for design, case in cases.items():
                (old,) = case.documents
                file = Rendered((root / old.path).read_bytes(), old.page_count, old.printed)
                new = writer.add(case.id, old.locale, file, design.format)
                copies.append(replace(case, documents=(new,)))
            return self._publish(writer, list(cases), copies, asking)

    def _publish(
        self,
        writer: CorpusWriter,
        designs: Sequence[Design],
        cases: Iterable[Case],
        asking: Sequence[Field] = (),
    ) -> Corpus:
        has_invoices = any(design.kind == "invoice" for design in designs)
        fields = fields_of("invoice" if has_invoices else "receipt", full=True)
        asked = {field.name: field for field in asking}
        corpus = Corpus(
            root=writer.root,
            cases=tuple(cases),
            fields=tuple(asked.get(field.name, field) for field in fields),
            recipe={
                "locales": list(dict.fromkeys(design.locale for design in designs)),
                "designs": msgspec.to_builtins(list(designs)),
                **({DEFAULT_FIELDS: list(asked)} if asked else {}),
                "renderer": renderer_versions(self.recipe),
                "drawn_from": self.recipe.manifest_keys(),
            },
            profiles=self.recipe.profiles,
        )
        writer.publish(corpus)
        return corpus

    def _check(self, design: Design) -> None:
        if design.locale not in (*self.locales, CONTROL):
            raise UsageError(
                f'"{design.locale}" is not among the locales {", ".join(self.locales)}.'
            )
        if design.layout not in shipped_layouts(design.kind):
            raise UsageError(f'There is no {design.kind} layout "{design.layout}".')
        for trap in _traps(design.set_traps):
            if not trap.fits(design.kind, design.format):
                raise UsageError(f"{trap.name} cannot be on a {design.format} {design.kind}.")
            if trap.needs_full_layout and design.layout not in self.recipe.full_layouts:
                raise UsageError(
                    f'{trap.name} needs a full layout, which "{design.layout}" is not.'
                )
            if currency_decimals(design.currency) not in trap.decimals:
                raise UsageError(f"{trap.name} cannot be in {design.currency}.")
        for one, other in combinations(_notations(self.recipe, design), 2):
            if one.clashes(other):
                raise UsageError(f"The notations {one.name} and {other.name} cannot share a page.")


def press_recipe(locales: Names) -> Recipe:
    """`locales` are as for `generate_corpus`: all that the designs will use."""
    recipe = make_recipe(
        seed=0, count=1, kind="invoice", format="png", locales=locales, traps="none", layouts=()
    )
    return replace(recipe, layouts=(*shipped_layouts("invoice"), *shipped_layouts("receipt")))


@contextmanager
def open_press(locales: Names | Recipe = "all") -> Iterator[Press]:
    recipe = locales if isinstance(locales, Recipe) else press_recipe(locales)
    with open_typesetter(recipe) as typesetter:
        yield Press(recipe, typesetter)


def _notations(recipe: Recipe, design: Design) -> tuple[Notation, ...]:
    known = {n.name: n for n in recipe.profile(design.locale).notations}
    if unknown := set(design.notations) - known.keys():
        raise UsageError(f'{design.locale} has no notation "{min(unknown)}".')
    return tuple(known[name] for name in design.notations)


def _traps(names: Sequence[str]) -> list[Trap]:
    if unknown := set(names) - TRAP_NAMED.keys():
        raise UsageError(f'There is no trap "{min(unknown)}".')
    traps = [trap for trap in TRAPS if trap.name in names]
    for one, other in combinations(traps, 2):
        if not one.suits(other):
            raise UsageError(f"The traps {one.name} and {other.name} cannot share a page.")
    return traps
