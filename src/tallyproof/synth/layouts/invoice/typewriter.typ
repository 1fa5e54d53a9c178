// A print-out from an old system: one fixed-width face and dashed lines.
#import "/parts.typ": *

#let draw(doc) = {
  set page(margin: (x: 12mm, y: 16mm))
  set text(font: mono, size: 10pt, tracking: 0pt)
  let dashed = (thickness: 0.6pt, dash: "dashed")
  let tax-id = doc.tax_id.caption + h(6pt) + doc.tax_id.value
  pad(x: 4pt, {
    grid(
      columns: (1fr, auto),
      lines(bold(doc.seller.name), ..doc.seller.address, tax-id),
      block(stroke: 0.8pt, inset: 10pt, text(13pt, bold(doc.title))),
    )
    v(4mm)
    pairs(doc.facts, column-gutter: 24pt)
    v(4mm)
    lines(doc.buyer.caption, bold(doc.buyer.name), ..doc.buyer.address)
  })
  v(3mm)
  items(doc, heading: it => it, padding: (x: 4pt, y: 5pt), gap: 8pt, stroke: (_, y) => (
    top: if y <= 1 { dashed } else { 0pt },
    bottom: dashed,
  ))
  let ruled(body) = table.cell(stroke: (y: dashed), bold(body))
  align(end, totals(doc, inset: (x: 4pt, y: 5pt), strong: ruled))
  v(3mm)
  pad(x: 4pt, notes(doc))
}
