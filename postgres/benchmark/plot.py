"""Draws the steadiness runs as SVG: a row for each contender, a column for each flush setting."""

import math

from .steady import FLUSH_AFTER, Series

WIDTH, HEIGHT = 600, 80
LEFT, TOP, BOTTOM, GAP = 170, 56, 44, 20


def text(x: float, y: float, anchor: str, content: str) -> str:
    """A label."""
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{content}</text>'


def panel(series: Series, left: int, top: int, ceiling: int) -> list[str]:
    """One run: its frame, a line at the start of each checkpoint, and the TPS."""
    step = WIDTH / len(series["tps"])
    points = " ".join(
        f"{left + (second + 0.5) * step:.1f},{top + HEIGHT * (1 - tps / ceiling):.1f}"
        for second, tps in enumerate(series["tps"])
    )
    starts = "".join(f"M{left + at * step:.1f} {top}v{HEIGHT}" for at in series["checkpoints"])
    return [
        f'<rect x="{left}" y="{top}" width="{WIDTH}" height="{HEIGHT}" fill="#f3f4f6"/>',
        f'<path d="{starts}" stroke="#e69f00"/>',
        f'<polyline points="{points}" fill="none" stroke="#0072b2" stroke-width="2"/>',
    ]


def draw(all_series: list[Series]) -> str:
    """The whole picture. All panels share one scale, which starts at zero."""
    rows = list(dict.fromkeys(series["name"] for series in all_series))
    columns = dict.fromkeys(series["flush_after"] for series in all_series)
    tops = {name: TOP + i * (HEIGHT + GAP) for i, name in enumerate(rows)}
    lefts = {flush: LEFT + i * (WIDTH + GAP) for i, flush in enumerate(columns)}
    width = LEFT + len(lefts) * (WIDTH + GAP)
    bottom = tops[rows[-1]] + HEIGHT
    ceiling = 1000 * math.ceil(max(1, *(max(series["tps"]) for series in all_series)) / 1000)

    size = f'width="{width}" height="{bottom + BOTTOM}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(width / 2, 20, "middle", "TPS in each second; a vertical line starts a checkpoint"),
    ]
    for flush, left in lefts.items():
        title = f"checkpoint_flush_after = {FLUSH_AFTER[flush]}"
        parts.append(text(left + WIDTH / 2, TOP - 10, "middle", title))
        parts.append(text(left, bottom + 16, "start", "0"))
        parts.append(text(left + WIDTH, bottom + 16, "end", f"{len(all_series[0]['tps'])} s"))
    for name, top in tops.items():
        parts.append(text(10, top + HEIGHT / 2 + 4, "start", name))
        parts.append(text(LEFT - 6, top + 9, "end", str(ceiling)))
        parts.append(text(LEFT - 6, top + HEIGHT, "end", "0"))
    for series in all_series:
        parts += panel(series, lefts[series["flush_after"]], tops[series["name"]], ceiling)
    return "\n".join([*parts, "</svg>\n"])
