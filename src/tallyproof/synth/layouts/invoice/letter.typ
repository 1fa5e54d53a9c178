// A business letter for a window envelope, with the seller's details at the foot.
#import "/parts.typ": *

#let draw(doc) = {
  set page(margin: (x: 20mm, top: 17mm, bottom: 30mm))
  place(bottom, dy: 19mm, block(stroke: (top: 0.5pt + luma(130)), inset: (top: 8pt), grid(
    columns: (1fr, auto),
    muted(doc.seller.address.join(h(14pt))),
    muted(doc.tax_id.caption + h(5pt) + doc.tax_id.value),
  )))
  let name = text(17pt, bold(doc.seller.name))
  align(end, block(stroke: (bottom: 2.5pt), inset: (bottom: 8pt), name))
  v(9mm)
  grid(
    columns: (1fr, auto),
    stack(spacing: 8pt, muted(doc.buyer.caption), doc.buyer.name, ..doc.buyer.address),
    pairs(doc.facts, caption: muted),
  )
  v(8mm)
  block(below: 12pt, text(15pt, bold(doc.title)))
  items(doc, padding: (x: 0pt, y: 5.5pt), gap: 20pt, stroke: (_, y) => (
    bottom: if y == 0 { 1pt } else { 0.4pt + luma(190) },
  ))
  totals(
    doc,
    columns: (1fr, auto),
    inset: (x: 0pt, y: 5pt),
    strong: body => table.cell(stroke: (top: 1pt), bold(body)),
  )
  v(2mm)
  notes(doc)
}
