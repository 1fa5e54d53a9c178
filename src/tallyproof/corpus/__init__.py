"""Cases and their documents on disk: one reader per label format, pages and conditions."""
