"""What is compared, in which order, and how the results are summed up."""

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


def quartiles(values: Sequence[float]) -> list[float]:
    """The lower quartile, the median and the upper quartile."""
    if len(values) == 1:
        return [values[0]] * 3
    return statistics.quantiles(values, n=4, method="inclusive")


def spread(values: Iterable[float], digits: int) -> str:
    """The median ± half the distance between the quartiles."""
    low, median, high = quartiles(list(values))
    return f"{median:.{digits}f} ± {(high - low) / 2:.{digits}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table whose columns after the first hold numbers."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])
