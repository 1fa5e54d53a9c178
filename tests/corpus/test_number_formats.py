import zipfile

import openpyxl
import pytest
import xlwt
from PIL import Image

from tallyproof import load_corpus
from tallyproof.errors import DataError


def save_xlsx(cells, number_format):
    book = openpyxl.Workbook()
    for (row, column), value in cells.items():
        book.active.cell(row + 1, column + 1, value).number_format = number_format
    book.save("labels.xlsx")
    return "labels.xlsx"


def save_xls(cells, number_format):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Labels")
    for place, value in cells.items():
        sheet.write(*place, value, xlwt.easyxf(num_format_str=number_format))
    book.save("labels.xls")
    return "labels.xls"


def only_label(labels, stem="a"):
    Image.new("L", (8, 8)).save(f"{stem}.png")
    (case,) = load_corpus(".", labels=labels)[1]["cases"]
    (value,) = case["expected"].values()
    return value


@pytest.fixture(params=[save_xlsx, save_xls])
def label(request):
    """The one label of a sheet that starts at B3, with every cell in the format."""

    def read(column, value, number_format, *, file="a.png", stem="a"):
        cells = {(2, 1): "file", (2, 2): column, (3, 1): file, (3, 2): value}
        return only_label(request.param(cells, number_format), stem)

    return read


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
def test_an_id_is_what_the_sheet_shows(label, value, number_format, shown):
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
def test_an_amount_keeps_its_value_in_any_format(label, value, number_format, amount):
    assert label("total", value, number_format) == amount


def test_padded_numbers_name_files_and_make_an_unknown_column_one_of_ids(label):
    assert label("branch", 7, "000", file=12, stem="012") == "007"


def test_a_format_that_depends_on_the_value_is_refused_with_its_row(label):
    with pytest.raises(DataError, match=r"row 4: .* Enter the column as text"):
        label("postcode", 1067, "[<=99999]00000;00000\\-0000")


def save_ods(shown):
    def cell(text, kind='office:value-type="string"'):
        return f"<table:table-cell {kind}><text:p>{text}</text:p></table:table-cell>"

    number = cell(shown, 'office:value-type="float" office:value="123"')
    rows = [cell("file") + cell("invoice_number"), cell("a.png") + number]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile("labels.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<table:table table:name="Labels">{table}</table:table>')
    return "labels.ods"


def test_an_ods_number_is_refused_only_if_it_is_shown_with_leading_zeros():
    assert only_label(save_ods("123")) == "123"
    with pytest.raises(DataError, match=r"labels\.ods shows a number as 00123"):
        only_label(save_ods("00123"))
