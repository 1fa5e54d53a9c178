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
  block(
    stroke: (y: 0.6pt + luma(150)),
    inset: (x: 5pt, y: 10pt),
    grid(
      columns: (1fr, 1fr, 1fr),
      gutter: 12pt,
      ..doc.facts.map(fact => lines(text(9.5pt, muted(fact.caption)), bold(fact.value))),
    ),
  )
  v(4mm)
  items(doc, stroke: none, padding: (x: 6pt, y: 5pt), fill: (_, y) => if calc.odd(y) { luma(240) })
  let shaded(body) = table.cell(fill: luma(228), bold(body))
  align(end, totals(doc, inset: (x: 6pt, y: 5pt), strong: shaded))
  v(3mm)
  pad(x: 5pt, notes(doc))
}
