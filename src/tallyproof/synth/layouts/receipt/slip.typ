// A wide slip in a sans-serif face, with the rows in columns and the number and date at the foot.
#import "/parts.typ": *

#let draw(doc) = {
  set page(width: 140mm, height: auto, margin: (x: 5mm, y: 9mm))
  set text(font: humanist, size: 10pt)
  let keys = doc.columns.keys().filter(key => doc.columns.at(key) != none)
  block(text(15pt, bold(doc.seller.name)))
  lines(doc.seller.address.join(h(12pt)), doc.tax_id.caption + h(5pt) + doc.tax_id.value)
  block(above: 16pt, below: 8pt, text(13pt, bold(doc.title)))
  table(
    columns: keys.len(),
    column-gutter: 1fr,
    align: (start, ..(right,) * (keys.len() - 1)),
    inset: (x, _) => (x: if x in (0, keys.len() - 1) { 0pt } else { 5pt }, y: 5pt),
    stroke: none,
    table.hline(stroke: 0.8pt),
    ..keys.map(key => text(9pt, doc.columns.at(key))),
    table.hline(stroke: 0.4pt),
    ..doc.pages.first().rows.map(row => (
      if row.section == none { () } else { table.cell(colspan: keys.len(), bold(row.section)) },
      keys.map(key => row.at(key)),
    )).flatten(),
    table.hline(stroke: 0.8pt),
  )
  totals(
    doc,
    gap: 12pt,
    columns: (1fr, auto),
    inset: (x: 0pt, y: 4.5pt),
    strong: body => table.cell(text(12pt, bold(body))),
  )
  line(length: 100%, stroke: 0.4pt)
  pairs(doc.facts + doc.notes.filter(note => note.caption != none))
  v(2mm)
  align(center, doc.notes.last().value)
}
