"""What the server offers and the contract check demands."""

OCR_PATH = "/api/ocr"
HEALTH_PATH = "/health"
UPLOAD_FIELD = "image"
MAX_UPLOAD_MIB = 8
MAX_UPLOAD_BYTES = MAX_UPLOAD_MIB * 2**20
