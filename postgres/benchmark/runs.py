"""What is compared, in which order, and how the results are summed up."""

import math
import re
import statistics
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from cluster import READY, Cluster, Failure, Settings

Run = dict[str, float]
Runs = dict[str, list[Run]]

OFF = "off"
STOCK_PGLZ = "stock pglz"
UNCLEAR = "unclear"


@dataclass(frozen=True)
class Contender:
    """A server and the settings that choose its compression."""

    name: str
    prefix: Path
    settings: Settings

    def running(
        self, cluster: Cluster, settings: Settings, until: str = READY
    ) -> AbstractContextManager[None]:
        """Runs this contender's server on the cluster's data."""
        cluster.programs = self.prefix / "bin"
        return cluster.running({**settings, **self.settings}, until)


def alternate(
    title: str,
    contenders: Sequence[Contender],
    rounds: int,
    measure: Callable[[Contender, int], Run],
) -> Runs:
    """Measures each contender once a round. The order turns, so that drift favours nobody."""
    runs: Runs = {contender.name: [] for contender in contenders}
    for number in range(rounds):
        print(f"{title}: round {number + 1} of {rounds}", file=sys.stderr)
        first = number % len(contenders)
        for contender in [*contenders[first:], *contenders[:first]]:
            runs[contender.name].append(measure(contender, number))
    return runs


def figure(pattern: str, text: str) -> float:
    """The number that the pattern's group finds in a program's output."""
    match = re.search(pattern, text, re.MULTILINE)
    if not match:
        raise Failure(f"expected /{pattern}/ in:\n{text}")
    return float(match[1])


def column(runs: Iterable[Run], key: str) -> list[float]:
    """One measurement of each run, in the order of the rounds."""
    return [run[key] for run in runs]


def spread(values: Sequence[float], digits: int) -> str:
    """The median ± half the distance between the quartiles. One value has no known spread."""
    if len(values) == 1:
        return f"{values[0]:.{digits}f}"
    low, median, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{median:.{digits}f} ± {(high - low) / 2:.{digits}f}"


def ratio(values: Sequence[float], base: Sequence[float]) -> str:
    """The ratio of the medians, if the rounds agree on which is larger: a sign test at 5%.

    That takes six rounds at least. Of seven, all must agree.

    >>> ratio([1] * 7, [2] * 7), ratio([3] * 7, [2] * 7), ratio([1] * 16 + [3] * 5, [2] * 21)
    ('0.50', '1.50', '0.50')
    >>> ratio([1] * 6 + [3], [2] * 7), ratio([1] * 5, [2] * 5), ratio([2] * 7, [2] * 7)
    ('unclear', 'unclear', 'unclear')

    Nor is there a ratio when most rounds go one way and the medians the other:

    >>> ratio([1] * 9 + [9] * 12, [2] * 11 + [10] * 10)
    'unclear'
    """
    ours, theirs = statistics.median(values), statistics.median(base)
    agree = sum((a - b) * (ours - theirs) > 0 for a, b in zip(values, base, strict=True))
    rounds = len(values)
    by_chance = 2 * sum(math.comb(rounds, k) for k in range(agree, rounds + 1)) / 2**rounds
    return f"{ours / theirs:.2f}" if by_chance < 0.05 and theirs > 0 else UNCLEAR


def beside_stock(runs: Runs, name: str, key: str, digits: int) -> list[str]:
    """Two cells: a contender's measurement, and its ratio to stock pglz's."""
    ours, theirs = column(runs[name], key), column(runs[STOCK_PGLZ], key)
    return [spread(ours, digits), "" if name == STOCK_PGLZ else ratio(ours, theirs)]


def paired(runs: Runs, name: str, base: str, key: str) -> str:
    """The spread of a contender's ratio to another in each round, in which drift cancels out.

    >>> runs = {"a": [{"s": 1}, {"s": 5}, {"s": 9}], "b": [{"s": 2}, {"s": 10}, {"s": 18}]}
    >>> paired(runs, "a", "b", "s"), paired(runs, "b", "b", "s")
    ('0.50 ± 0.00', '')
    """
    pairs = zip(column(runs[name], key), column(runs[base], key), strict=True)
    return "" if name == base else spread([ours / theirs for ours, theirs in pairs], 2)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table whose columns after the first hold numbers."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])
