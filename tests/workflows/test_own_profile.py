from pathlib import Path

import pytest

from tallyproof import RegexBaselineExtractor, evaluate_corpus, generate_corpus
from tests.command_line import tallyproof

# No shipped profile has these words or months.
PROFILE = """
tag = "fi-FI"
extends = "EN"
currency = "EUR"

[style]
decimal = "{decimal}"
group = " "
date = "{{d}} {{month}} {{yyyy}}"

[calendar]
months = ["tammikuuta", "helmikuuta", "maaliskuuta", "huhtikuuta", "toukokuuta", "kesäkuuta",
  "heinäkuuta", "elokuuta", "syyskuuta", "lokakuuta", "marraskuuta", "joulukuuta"]

[captions]
invoice_number = "Laskun numero"
credit_note_number = "Hyvityksen numero"
invoice_date = "Laskun päivä"
due_date = "Eräpäivä"
net_amount = "Veroton summa"
tax_amount = "Vero yhteensä"
total_amount = "Loppusumma"
"""


def finnish(decimal, count=3):
    Path("fi-FI.toml").write_text(PROFILE.format(decimal=decimal), "utf-8")
    corpus = generate_corpus("corpus", count=count, locales="EN,fi-FI.toml").parent
    Path("fi-FI.toml").unlink()
    return corpus


@pytest.mark.parametrize("extractor", ["regex", RegexBaselineExtractor()], ids=["spec", "object"])
def test_the_finder_knows_the_captions_and_months_of_a_corpuss_own_profile(extractor):
    result = evaluate_corpus(finnish("."), extractor)
    assert result["metrics"]["locale_accuracy"] == {"EN": 1, "fi-FI": 1}


def test_ocr_reads_an_own_profiles_pages():
    result = evaluate_corpus(finnish(",", count=1), "ocr", jobs=1)
    assert result["metrics"]["locale_accuracy"] == {"EN": 1, "fi-FI": 1}


def test_explain_blames_an_own_profiles_numbers_and_not_its_captions():
    assert tallyproof("run", finnish(","), "--extractor", "regex").code == 1
    explanations = tallyproof("explain", "latest", "--json").json["explanations"]
    assert {(*e["conventions"], *e["alternatives"]) for e in explanations} == {("numbers",)}
