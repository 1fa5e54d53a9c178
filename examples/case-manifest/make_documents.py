"""Write the example's two receipts to documents/, as PDFs with the same bytes on every machine."""

from itertools import accumulate
from pathlib import Path

GROCERY = """\
EXAMPLE STORE
2026-03-04 17:42

MILK                 10.00
BTTR UNSLTD           4.90
ECO FEE               0.05
ECO FEE               0.05
COUPON               -5.00
SUBTOTAL             10.00
GST                   0.50
PST                   0.80
TOTAL                11.30

POINTS EARNED           20"""
COVER = "EXPENSE CLAIM\n\nOne receipt follows."
CAFE = """\
SAMPLE CAFE
2026-03-25 08:10

ESPRESSO              3.20
CROISSANT             2.80
TOTAL                 6.00"""


def pdf(*pages: str) -> bytes:
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 230 260]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
    ]
    for page in pages:
        lines = " ".join(f"({line}) '" for line in page.splitlines())
        text = f"BT /F 12 Tf 15 TL 20 245 Td {lines} ET"
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>{contents}>>")
        objects.append(f"<</Length {len(text)}>>\nstream\n{text}\nendstream")
    parts = ["%PDF-1.4\n", *(f"{n} 0 obj\n{body}\nendobj\n" for n, body in enumerate(objects, 1))]
    *offsets, table = accumulate(map(len, parts))
    size = len(objects) + 1
    parts += [f"xref\n0 {size}\n0000000000 65535 f \n", *(f"{o:010} 00000 n \n" for o in offsets)]
    parts.append(f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{table}\n%%EOF\n")
    return "".join(parts).encode("ascii")


if __name__ == "__main__":
    folder = Path(__file__).with_name("documents")
    folder.mkdir(exist_ok=True)
    (folder / "grocery.pdf").write_bytes(pdf(GROCERY))
    (folder / "claim.pdf").write_bytes(pdf(COVER, CAFE))
