// A dark band, captions above their values, and striped rows.
#import "/parts.typ": *

#let draw(doc) = {
  set page(margin: (x: 17mm, y: 16mm))
  block(fill: luma(45), width: 100%, inset: (x: 14pt, y: 17pt), {
    set text(fill: white)
    grid(
      columns: (auto, 1fr),
      column-gutter: 12pt,
      align: (start + horizon, end + horizon),
      text(15pt, bold(doc.seller.name)), text(15pt, doc.title),
    )
  })
  v(3mm)
  pad(x: 5pt, grid(
    columns: (1fr, 1fr),
    align: (start, end),
    lines(muted(doc.buyer.caption), bold(doc.buyer.name), ..doc.buyer.address),
    lines(..doc.seller.address, muted(doc.tax_id.caption) + h(5pt) + doc.tax_id.value),
  ))
  v(4mm)
  block(width: 100%, stroke: (y: 0.6pt + luma(150)), inset: (x: 5pt, y: 10pt), grid(
    columns: (auto, 1fr) * (doc.facts.len() - 1) + (auto, if doc.facts.len() > 3 { 0fr } else { 1fr }),
    row-gutter: 8pt,
    ..doc.facts.map(fact => (text(9.5pt, muted(fact.caption)), none)).flatten(),
    ..doc.facts.map(fact => (bold(fact.value), h(10pt))).flatten(),
  ))
  v(4mm)
  items(doc, stroke: none, padding: (x: 6pt, y: 6pt), fill: (_, y) => if calc.odd(y) { luma(240) })
  align(end, totals(doc, inset: (x: 6pt, y: 6pt), strong: body => table.cell(fill: luma(228), bold(body))))
  v(3mm)
  pad(x: 5pt, notes(doc))
}
