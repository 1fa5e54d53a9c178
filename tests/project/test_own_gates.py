"""The project's own use of its stability gates and baselines, on a real OCR engine."""

from tests.command_line import tallyproof
from tests.oracle import gate

STABILITY = ("max_rotation_cer", "max_noise_cer_drop", "max_upscale_cer_rise", "max_bad_box_rate")


def test_tesseract_holds_the_stability_gates_and_then_its_baseline(missing_program):
    tallyproof("generate", "receipts", "--kind", "receipt", "--count", "3", "--locales", "EN")
    run = ("run", "receipts", "--extractor", "tesseract", "--degrade", "standard", "--json")
    first = tallyproof(*run, "--baseline", "baseline.json")
    if "language data" in first.err:
        missing_program("Tesseract's English language data is not installed")
    assert (first.code, "ENV-DELTA" in first.err) == (2, True)
    assert [gate(first.json, name)["passed"] for name in STABILITY] == [True] * 4

    tallyproof("baseline", "add", "latest", "--reason", "first", "--file", "baseline.json")
    second = tallyproof(*run, "--baseline", "baseline.json")
    assert second.code == 0, second.json["gates"]
    assert gate(second.json, "baseline_cer")["passed"] is True
