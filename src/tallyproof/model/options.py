"""The settings of one extractor: an `[extractors.NAME]` table, or a spec with its flags."""

from typing import Any, Literal

from tallyproof.model.codec import Record


class ExtractorOptions(
    Record, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True
):
    spec: str
    map: str | dict[str, str] | None = None  # a shipped mapping, a file, or field -> JMESPath
    timeout: float | None = None
    deterministic: bool | None = None
    language: str | None = None  # tesseract
    upload_field: str = "image"  # http
    headers_env: dict[str, str] = {}  # header -> the environment variable that holds its value
    base_url: str | None = None
    api_key_env: str = "VISION_API_KEY"
    prompt: str | None = None
    temperature: float | Literal["omit"] = 0.0
    token_limit_field: str | None = None
    schema_mode: Literal["json_schema", "json_object", "prompt"] = "json_schema"
    extra_body: dict[str, Any] = {}
    context_tokens: int = 32768
    output_tokens: int = 8192
    input_price: float | None = None  # per million tokens
    output_price: float | None = None
