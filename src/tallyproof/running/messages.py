"""What a worker process and its parent say to each other, as one line of JSON each."""

from tallyproof.model.answers import Answer, Description
from tallyproof.model.codec import Record
from tallyproof.running.jobs import Job, Setup


class Start(Record, frozen=True):
    setup: Setup
    scratch: str


class Request(Record, frozen=True):
    job: Job | None = None  # None asks for the description


class Reply(Record, frozen=True, omit_defaults=True):
    answer: Answer | None = None
    description: Description | None = None
    refusal: str | None = None  # the extractor cannot work at all
