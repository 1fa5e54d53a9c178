"""What a run took."""

from tallyproof.model.codec import Record


class Latency(Record, frozen=True):
    calls: int
    median: float
    p95: float


class Spending(Record, frozen=True, kw_only=True):
    """Seconds, tokens and money. A server may cache, so repeats are timed apart."""

    first_sight: Latency | None = None
    repeated: Latency | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
