from pathlib import Path

import pytest

from tallyproof import TallyproofError, evaluate_corpus, generate_corpus

EXAMPLE = Path(__file__).parents[2] / "examples" / "custom_extractor.py"
SPEC = f"python:{EXAMPLE}:TextLayerExtractor"


@pytest.fixture(scope="module")
def pdfs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "pdfs"
    return generate_corpus(folder, count=10, format="pdf", locales="EN,DE").parent


def test_the_example_passes_english_and_fails_german_as_it_says(pdfs):
    result = evaluate_corpus(pdfs, SPEC, fields="net_amount,tax_amount,total_amount")
    assert result["metrics"]["locale_accuracy"] == {"EN": 1, "DE": 0}
    assert {verdict["outcome"] for verdict in result["verdicts"]} == {"correct", "wrong"}
    assert result["findings"][0]["cause"] != "unexplained"


def test_the_example_refuses_fields_that_it_cannot_read(pdfs):
    with pytest.raises(TallyproofError, match="cannot read invoice_date, invoice_number"):
        evaluate_corpus(pdfs, SPEC)
