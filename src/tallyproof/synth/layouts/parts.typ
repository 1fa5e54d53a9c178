// Fonts and building blocks for layouts. Use `start` and `end`, not `left` and `right`, so that a
// layout mirrors itself on a right-to-left page. Only figures align right everywhere.

// A family, followed by fonts for the scripts and signs that it lacks.
#let family(name) = (name, "FiraGO", "Noto Sans", "DejaVu Sans Mono", "Noto Sans CJK JP")
#let sans = family("FiraGO")
#let humanist = family("Noto Sans")
#let serif = family("Libertinus Serif")
#let mono = family("Fira Mono")

#let bold = text.with(weight: "bold")
#let muted = text.with(fill: luma(80))
#let lines(..parts) = parts.pos().join(linebreak())

// Captions with their values beside them.
#let pairs(list, caption: it => it, value: it => it, ..style) = grid(
  columns: 2,
  column-gutter: 14pt,
  row-gutter: 8pt,
  ..style,
  ..list.map(pair => (caption(pair.caption), value(pair.value))).flatten(),
)

// The rows as a table, over as many pages as the document has. `style` goes to `table`.
#let items(doc, heading: bold, padding: (x: 5pt, y: 6pt), gap: 10pt, ..style) = {
  let leading = if doc.rtl { "right" } else { "left" }
  let keys = doc.columns.keys().filter(key => doc.columns.at(key) != none)
  let carry(pair) = if pair == none { () } else {
    (table.cell(colspan: keys.len() - 1, bold(pair.caption)), bold(pair.value))
  }
  // Taller rows fill the first of two pages.
  if doc.pages.len() > 1 { padding.y += 3pt }
  for part in doc.pages {
    if part.brought != none {
      pagebreak()
      block(below: 9mm, grid(columns: (1fr, auto), bold(doc.seller.name), doc.facts.first().value))
    }
    table(
      columns: (1fr, ..(auto,) * (keys.len() - 1)),
      align: (start, ..(right,) * (keys.len() - 1)),
      // Room before each figure, so that neighbours never read as one number.
      inset: (padding, ..(padding + ((leading): padding.x + gap),) * (keys.len() - 1)),
      ..style,
      ..keys.map(key => heading(doc.columns.at(key))),
      ..carry(part.brought),
      ..part.rows.map(row => keys.map(key => row.at(key))).flatten(),
      ..carry(part.carried),
    )
    if part.number != none { place(bottom + end, dy: 8mm, muted(part.number)) }
  }
}

// A line of the totals without its amount: "VAT 19% × 100.00".
#let total-caption(doc, line) = {
  let base = if line.base != none { (doc.times, line.base) } else { () }
  line.caption
  if line.rate != none { h(0.45em) + box((line.rate, ..base).join(h(0.45em))) }
}

// The totals as a table. `strong` dresses the gross total and the amount due.
#let totals(doc, strong: body => table.cell(bold(body)), gap: 24pt, ..style) = table(
  columns: 2,
  align: (start, right),
  inset: (x: 5pt, y: 5pt),
  stroke: none,
  ..style,
  ..doc.totals.map(line => {
    let cells = (total-caption(doc, line) + h(gap), line.value)
    if line.strong { cells.map(strong) } else { cells }
  }).flatten(),
)

#let notes(doc, caption: bold) = for note in doc.notes {
  block(above: 12pt, if note.caption == none { note.value } else {
    lines(caption(note.caption), note.value)
  })
}
