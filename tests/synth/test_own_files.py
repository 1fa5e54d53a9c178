"""A user's own profiles and layouts."""

from pathlib import Path

import pytest

from tallyproof import TallyproofError, evaluate_corpus, generate_corpus
from tallyproof.imaging.opening import count_pages
from tests.oracle import oracle
from tests.synth.manifests import displayed, documents, generated

DANISH = """
tag = "da-DK"
extends = "de-DE"
currency = "DKK"
[style]
symbol = "kr."
date = "{dd}-{mm}-{yyyy}"
[captions]
invoice = "%s"
"""
LAYOUT = """
#import "/parts.typ": *
#let draw(doc) = {
  lines(doc.title, doc.seller.name, doc.buyer.name, doc.tax_id.value)
  pairs(doc.facts)
  items(doc)
  %s
}
"""


def profile(title="Faktura", encoding="utf-8"):
    Path("dansk.toml").write_text(DANISH % title, encoding)
    return "dansk.toml"


def layout(ending="totals(doc)"):
    Path("mine.typ").write_text(LAYOUT % ending, "utf-8")
    return "mine.typ"


def test_the_corpus_stands_alone_without_the_users_profile_and_layout():
    manifest = generated(count=2, locales=f"EN,{profile()}", layouts=layout(), traps="none")
    Path("dansk.toml").unlink()
    Path("mine.typ").unlink()
    assert manifest["locales"] == ["EN", "dansk"]
    assert [case["currency"] for case in manifest["cases"]] == ["EUR", "DKK"]
    assert displayed(Path("corpus", documents(manifest)[1][1]["path"])).startswith("Faktura\n")

    def as_printed(answer, case, document):
        answer |= {name: document["printed"][name]["text"] for name in answer}

    assert evaluate_corpus("corpus", oracle("corpus", as_printed))["passed"]


def test_a_profile_saved_with_a_byte_order_mark_is_the_same():
    marked = generated("marked", count=1, locales=[Path(profile(encoding="utf-8-sig"))])
    assert marked == generated("plain", count=1, locales=profile())


def test_a_caption_that_looks_like_markup_is_printed_as_it_is():
    title = "#panic() *x* $y$ <z>"
    manifest = generated(count=1, locales=profile(title), layouts=layout(), traps="none")
    assert displayed(Path("corpus", documents(manifest)[0][1]["path"])).startswith(title)


def test_a_missing_glyph_is_an_error():
    with pytest.raises(TallyproofError, match=r"glyph that da-DK needs.*ப"):
        generate_corpus("corpus", count=1, locales=profile("ப"), traps="none")


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("", "is not printed"),
        ("move(dx: 180mm, totals(doc))", "runs off the page"),
        ("totals(doc, columns: (2pt, 2pt))", "overlaps|broken over two lines"),
        ("totals(doc); place(top, doc.buyer.name)", "overlaps"),
        ("totals(doc); box(width: 30pt, doc.seller.name)", "broken over two lines"),
        ("v(260mm); totals(doc)", "takes 2 pages"),
        ("totals(dok)", r"(?s)unknown variable: dok.*─ layouts.mine\.typ:7"),
        ('import "@preview/cetz:0.3.0"', "must stand alone"),
    ],
)
def test_a_layout_that_would_spoil_a_page_is_an_error(ending, message):
    with pytest.raises(TallyproofError, match=message):
        generate_corpus("corpus", count=1, locales="EN", layouts=layout(ending))
    assert not list(Path().glob("corpus/**/*.*"))


def test_all_traps_are_those_that_the_chosen_layouts_can_print():
    manifest = generated(count=2, locales="EN", layouts=layout(), traps="all")
    assert manifest["layouts"] == ["mine"]
    assert "prepayment" in manifest["traps"] and "stamp" not in manifest["traps"]
    with pytest.raises(TallyproofError, match="stamp needs a full layout"):
        generate_corpus("other", layouts=layout(), traps="stamp")


def test_a_users_full_layout_prints_a_stamp_in_english_for_a_language_without_words():
    Path("full.typ").write_text(
        '#import "/full/invoice.typ": *\n'
        "#let draw(doc) = invoice(doc, facts: facts(doc), totals: sums(doc))"
    )
    manifest = generated(count=1, locales=profile(), layouts="full.typ", traps="stamp")
    text = displayed(Path("corpus", documents(manifest)[0][1]["path"]))
    assert "Faktura" in text and "RECEIVED" in text


@pytest.mark.parametrize("format", ["png", "pdf"])
def test_a_full_page_that_would_run_over_is_shrunk_and_its_neighbour_is_not(format):
    for name, room in {"roomy": "0mm", "crowded": "200mm"}.items():
        Path(f"{name}.typ").write_text(
            '#import "/full/invoice.typ": *\n#let draw(doc) = '
            f"invoice(doc, facts: facts(doc) + block(height: {room}), totals: sums(doc))"
        )

    def heights(layouts):
        manifest = generated(count=2, locales="EN", layouts=layouts, traps="none", format=format)
        found = [document for _, document in documents(manifest)]
        assert [count_pages(Path("corpus", document["path"])) for document in found] == [1, 1]
        return [document["printed"]["invoice_number"]["box"][3] for document in found]

    shrunk, whole = sorted(heights("roomy.typ,crowded.typ"))
    assert heights("roomy.typ") == [whole, whole]
    assert shrunk < 0.9 * whole
