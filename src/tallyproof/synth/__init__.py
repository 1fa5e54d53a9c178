"""Generated corpora: invented invoices and receipts, each rendered once per locale."""
