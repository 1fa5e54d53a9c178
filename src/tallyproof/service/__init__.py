"""An OCR service with its page, and the check that holds any such service to its contract."""
