import openpyxl
import pytest
from PIL import Image

from tallyproof import load_corpus
from tallyproof.errors import DataError


def label(column, value, number_format, *, file="a.png", stem="a"):
    """The one label of a sheet that starts at B3, with every cell in the format."""
    Image.new("L", (8, 8)).save(f"{stem}.png")
    book = openpyxl.Workbook()
    book.active["B3"], book.active["C3"] = "file", column
    for place, content in (("B4", file), ("C4", value)):
        book.active[place] = content
        book.active[place].number_format = number_format
    book.save("labels.xlsx")
    (case,) = load_corpus(".", labels="labels.xlsx")[1]["cases"]
    return case["expected"][column]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (123, "00000", "00123"),
        (0, "000", "000"),
        (1234567, "00000", "1234567"),
        (123, "[Blue]00000_);[Red]\\-00000", "00123"),
        (123, '"INV-"00000', "INV-00123"),
        (123, '"RE 2026/"0', "RE 2026/123"),
        (1234567, "000\\-00\\-0000", "001-23-4567"),
        (1234567, "###-####", "123-4567"),
        (123, "0", "123"),
        (123, "General", "123"),
        ("0123", "00000", "0123"),
    ],
)
def test_an_id_is_what_the_sheet_shows(value, number_format, shown):
    assert label("invoice_number", value, number_format) == shown


@pytest.mark.parametrize(
    ("value", "number_format", "amount"),
    [
        (123, "00000", "123.00"),
        (12.5, "00000", "12.50"),
        (1234, '#,##0.00\\ "€"', "1234.00"),
        (1234, '"RM"0', "1234.00"),
        (-1234, "00000", "-1234.00"),
    ],
)
def test_an_amount_keeps_its_value_in_any_format(value, number_format, amount):
    assert label("total", value, number_format) == amount


def test_padded_numbers_name_files_and_make_an_unknown_column_one_of_ids():
    assert label("branch", 7, "000", file=12, stem="012") == "007"


def test_a_format_that_depends_on_the_value_is_refused_with_its_cell():
    with pytest.raises(DataError, match=r"cell C4: .* Enter the column as text"):
        label("postcode", 1067, "[<=99999]00000;00000\\-0000")
