// An 80 mm roll in a fixed-width face, with two lines to a row.
#import "/parts.typ": *

#let roll(doc) = {
  set text(font: mono, size: 10pt, tracking: 0pt)
  set block(spacing: 9pt)
  let dashed = line(length: 100%, stroke: (thickness: 0.6pt, dash: "dashed"))
  align(center, {
    block(bold(doc.seller.name))
    lines(..doc.seller.address, doc.tax_id.caption + h(6pt) + doc.tax_id.value)
    block(above: 14pt, text(12pt, bold(doc.title)))
  })
  lines(..doc.facts.map(fact => fact.caption + h(8pt) + h(1fr) + box(fact.value)))
  dashed
  for row in doc.pages.first().rows {
    if row.section != none { block(above: 12pt, bold(row.section)) }
    grid(
      columns: (1fr, auto),
      row-gutter: 6pt,
      column-gutter: 8pt,
      align: (start, right),
      row.name, row.tax_rate,
      h(6pt) + (row.quantity, doc.times, row.unit_price).join(h(6pt)), row.line_total,
    )
  }
  dashed
  totals(doc, gap: 10pt, columns: (1fr, auto), inset: (x: 0pt, y: 4pt))
  dashed
  align(center, for note in doc.notes {
    block((note.caption, note.value).filter(part => part != none).join(h(6pt)))
  })
}

#let draw(doc) = {
  set page(width: 80mm, height: auto, margin: (x: 4mm, y: 8mm))
  // A till's letters are narrow: forty to a line.
  scale(x: 85%, reflow: true, block(width: 72mm / 0.85, roll(doc)))
}
