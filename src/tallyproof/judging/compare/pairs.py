"""The places that two entries share, with the marks of both."""

from collections.abc import Iterator

import numpy as np

from tallyproof.judging.compare.marks import Flags, Marks, MarkTable, Numbers
from tallyproof.judging.pairing import Place

Varied = dict[Place, tuple[Marks, Marks]]


class Pairs:
    """`places` are numbers in the table, whose first side is the reference.

    `spot`, `topic`, `before` and `after` have an item for each place, the last two its mean mark.
    Each row that either side invented is a place, which is right where there is no row in it.
    """

    def __init__(self, table: MarkTable, places: Numbers) -> None:
        old, new = table.sides
        least, most = np.minimum(old.least, new.least), np.maximum(old.most, new.most)
        is_count = table.at_topics(topic.row == -1 for topic in table.topics)
        varies = np.where(is_count, most > 0, least < most)
        varied = places[varies[places]]
        marks = zip(old.marks(varied), new.marks(varied), strict=True)
        # Only these take a closer look: anywhere else, every call of both sides did alike.
        self.varied: Varied = dict(_by_invented_row(zip(table.named(varied), marks, strict=True)))
        # The share of right repeats, or their mean CER.
        self.means = {p: (sum(a) / len(a), sum(b) / len(b)) for p, (a, b) in self.varied.items()}
        self.repeats = [int(side.repeats[place]) for place in places[:1] for side in (old, new)]

        places = places.repeat(np.where(is_count, most.clip(1), 1).astype(int)[places])
        self.spots, self.topics = table.spots, table.topics
        self.spot, self.topic = table.spot[places], table.topic[places]
        means = np.where(is_count[places], 1.0, [old.means[places], new.means[places]])
        invented = [pair for place, pair in self.means.items() if place.invented]
        means[:, (is_count & varies)[places]] = np.reshape(invented, (-1, 2)).T
        self.before, self.after = means

    def __len__(self) -> int:
        return len(self.spot)

    @property
    def is_cer(self) -> Flags:
        return np.array([topic.field is None for topic in self.topics])[self.topic]

    @property
    def is_invented(self) -> Flags:
        return np.array([topic.row == -1 for topic in self.topics])[self.topic]


def _by_invented_row(
    pairs: Iterator[tuple[Place, tuple[Marks, Marks]]],
) -> Iterator[tuple[Place, tuple[Marks, Marks]]]:
    for place, (before, after) in pairs:
        if not place.invented:
            yield place, (before, after)
            continue
        for number in range(1, int(max(*before, *after)) + 1):
            old, new = ([float(count < number) for count in side] for side in (before, after))
            yield place._replace(row=-number), (old, new)
