"""JSON documents to load: generated support tickets, the same on every run."""

import itertools
import json
import random
import uuid
from collections.abc import Iterator

SYLLABLES = [c + v for c in "tnsrldcmpbgvfh" for v in ("e", "a", "i", "o", "er", "on", "en", "al")]
WORDS = 5000


class Author:
    """Writes text whose words follow Zipf's law, as those of a natural language do."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.vocabulary = sorted(
            ("".join(rng.choices(SYLLABLES, k=rng.randint(1, 4))) for _ in range(WORDS)), key=len
        )
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, WORDS + 1)))

    def words(self, count: int) -> list[str]:
        """Draws words from the vocabulary."""
        return self.rng.choices(self.vocabulary, cum_weights=self.weights, k=count)


def event(author: Author, people: list[dict[str, str]]) -> dict[str, object]:
    """One entry in a ticket's history."""
    rng = author.rng
    return {
        "type": rng.choice(("comment", "status_change", "assignment", "attachment")),
        "created_at": f"2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        f"T{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}Z",
        "author": rng.choice(people),
        "public": rng.random() < 0.7,
        "labels": author.words(rng.randrange(4)),
        "body": " ".join(author.words(rng.randint(5, 80))),
    }


def generate(megabytes: int) -> Iterator[str]:
    """Yields documents of 3 to 50 KB, each on one line, until they add up to the given size."""
    rng = random.Random(1)
    author = Author(rng)
    left = megabytes * 10**6
    while left > 0:
        people = [
            {"id": str(uuid.UUID(int=rng.getrandbits(128))), "name": " ".join(author.words(2))}
            for _ in range(rng.randint(2, 5))
        ]
        events = [event(author, people) for _ in range(round(8 * 15 ** rng.random()))]
        line = json.dumps({"subject": " ".join(author.words(8)), "events": events})
        left -= len(line)
        yield line
