// A centred letterhead in a serif face, with ruled lines.
#import "/parts.typ": *

#let draw(doc) = {
  set page(margin: (x: 19mm, y: 16mm))
  set text(font: serif, size: 11.5pt)
  align(center, {
    block(below: 10pt, text(21pt, doc.seller.name))
    lines(doc.seller.address.join(h(14pt)), doc.tax_id.caption + h(5pt) + doc.tax_id.value)
  })
  line(length: 100%, stroke: 0.5pt)
  v(2mm)
  block(below: 14pt, text(17pt, bold(doc.title)))
  grid(
    columns: (1fr, auto),
    stack(spacing: 8pt, muted(doc.buyer.caption), bold(doc.buyer.name), ..doc.buyer.address),
    pairs(doc.facts, align: (start, end)),
  )
  v(4mm)
  items(doc, padding: (x: 0pt, y: 5.5pt), gap: 18pt, stroke: (_, y) => (
    top: if y == 0 { 1pt } else if y == 1 { 0.5pt } else { 0pt },
    bottom: 1pt,
  ))
  let ruled(body) = table.cell(stroke: (top: 0.5pt), bold(body))
  align(end, totals(doc, inset: (x: 0pt, y: 5pt), strong: ruled))
  v(2mm)
  notes(doc)
}
