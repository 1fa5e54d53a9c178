// A boxed form, as accounting packages print it.
#import "/parts.typ": *

#let draw(doc) = {
  set page(margin: (x: 14mm, y: 14mm))
  set text(font: humanist)
  let rule = 0.6pt + luma(60)
  let shade = luma(230)
  grid(
    columns: (1fr, auto),
    align: (start + horizon, end),
    text(20pt, bold(doc.title)),
    pairs(
      doc.facts,
      align: start,
      column-gutter: 0pt,
      row-gutter: 0pt,
      inset: (x: 8pt, y: 6pt),
      stroke: rule,
      fill: (x, _) => if x == 0 { shade },
    ),
  )
  v(2mm)
  table(
    columns: (1fr, 1fr),
    inset: (x: 6pt, y: 7pt),
    stroke: rule,
    fill: (_, y) => if y == 0 { shade },
    bold(doc.seller.caption), bold(doc.buyer.caption),
    lines(doc.seller.name, ..doc.seller.address, doc.tax_id.caption + h(5pt) + doc.tax_id.value),
    lines(doc.buyer.name, ..doc.buyer.address),
  )
  v(2mm)
  items(doc, padding: (x: 7pt, y: 5pt), gap: 4pt, stroke: rule, fill: (_, y) => if y == 0 { shade })
  align(end, totals(
    doc,
    inset: (x: 7pt, y: 5pt),
    stroke: rule,
    strong: body => table.cell(fill: shade, bold(body)),
  ))
  v(2mm)
  block(width: 100%, stroke: rule, inset: 8pt, notes(doc))
}
