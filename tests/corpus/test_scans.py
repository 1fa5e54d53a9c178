"""The resolution at which a PDF's pages are drawn."""

import io
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
import typst
from PIL import Image

from tallyproof.imaging.decoding import page_size, read_pages
from tallyproof.imaging.opening import count_pages


def scan(size, dpi):
    file = io.BytesIO()
    Image.new("L", size, 200).save(file, "PDF", resolution=dpi)
    return file.getvalue()


def typeset(body, width, height):
    Image.new("L", (500, 1000), 200).save("scan.png")
    page = f"#set page(width: {width}pt, height: {height}pt, margin: 0pt)\n"
    Path("page.typ").write_text(page + body)
    return typst.compile("page.typ", ignore_system_fonts=True)


@pytest.mark.parametrize(
    ("dpi", "size"), [(72, (900, 1200)), (96, (900, 1200)), (150, (900, 1200)), (400, (450, 600))]
)
def test_a_scan_is_drawn_at_its_own_resolution_up_to_200_dpi(dpi, size):
    pdf = scan((900, 1200), dpi)
    assert page_size(pdf) == read_pages(pdf)[0].shape[1::-1]
    assert page_size(pdf) == (size if dpi < 200 else pytest.approx(size, abs=1))


def test_a_scan_that_would_pass_the_pixel_limit_at_200_dpi_is_read():
    assert count_pages(scan((500, 700), 7)) == 1


def test_a_scan_is_found_within_a_form_and_on_a_turned_page():
    pdf = pdfium.PdfDocument.new()
    form = pdfium.PdfDocument(scan((300, 400), 72)).page_as_xobject(0, pdf).as_pageobject()
    form.transform(pdfium.PdfMatrix().scale(0.5, 0.5))
    page = pdf.new_page(150, 200)
    page.insert_obj(form)
    page.gen_content()
    page.set_rotation(90)
    pdf.save("a.pdf")
    assert page_size(Path("a.pdf")) == (400, 300)


def test_a_searchable_scan_is_a_scan():
    ocr = b" BT 3 Tr /F 9 Tf (Total) Tj ET"
    pdf = scan((300, 400), 72).replace(b"/image Do Q", b"/image Do Q" + ocr)
    Path("a.pdf").write_bytes(pdf)
    assert len(list(pdfium.PdfDocument(pdf)[0].get_objects())) == 2
    assert page_size(Path("a.pdf")) == (300, 400)


def test_print_on_a_coarse_letterhead_keeps_its_pixels():
    pdf = typeset('#place(image("scan.png", width: 100%)) Total 12,50', 500, 1000)
    usual = pdfium.PdfDocument(pdf)[0].render(scale=200 / 72, force_bitmap_format=2).to_numpy()
    assert np.array_equal(read_pages(pdf)[0], usual)


def test_a_stamp_on_an_outsize_scan_does_not_enlarge_it():
    assert page_size(typeset('#place(image("scan.png", width: 100%)) PAID', 4000, 8000))[1] < 4700
