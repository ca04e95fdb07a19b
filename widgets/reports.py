"""What /context and /usage draw."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from itertools import cycle

from rich.cells import cell_len

from ..engine.data import counted
from ..engine.report_data import ContextReport, SessionUsage, Spent, TotalUsage
from .dialogs.dialog import paragraph
from .lines import Line, Span, fill, fit, spread
from .numbers import clock_time, short_count
from .viewport import Block, Drawn

SHARE_TOKENS = (
    *("inactive", "planMode", "claude", "autoAccept", "suggestion"),
    *("warning", "fastMode", "success", "bashBorder"),
)
# The marks tell neighbours apart where there is no colour.
SHARE_LOOKS = list(zip(cycle("█▓"), SHARE_TOKENS))
FREE, RESERVED = ("·", "subtle"), ("╳", "subtle")
GRID_ROWS, WIDEST = 4, 76
EXACT_FROM = 90  # columns; in fewer, counts are rounded
FEW_PARTS, FEW_MISSES, DAYS = 3, 20, 14
LEVELS = "▁▂▃▄▅▆▇█"
HEADINGS = ("input", "output", "cache write", "cache read", "hits", "cost")
SHORT_HEADINGS = ("in", "out", "write", "read", "hits", "cost")


def context_blocks(report: ContextReport, cwd: str, *, whole: bool) -> list[Block]:
    used = sum(share.tokens for share in report.shares)
    window = max(report.window or 0, used, 1)
    reserved = window - max(report.compacts_at or window, used) if report.window else 0
    of = f" of {short_count(report.window)} tokens ({used / report.window:.1%})" if report.window else " tokens"
    rows = [
        (look, share.name, share.tokens, share.parts) for look, share in zip(SHARE_LOOKS, report.shares, strict=True)
    ]
    rows += [(FREE, "Free", window - used - reserved, ()), (RESERVED, "Kept back for compaction", reserved, ())]
    rows = [row for row in rows if row[2] > 0]
    blocks = [
        paragraph((f"{short_count(used)}{of}", "bold"), (f" · {report.model} · {report.basis}", "inactive"), gap=False),
        Drawn(partial(_grid, [(look, tokens / window) for look, _, tokens, _ in rows]), gap=True),
    ]
    for at, ((mark, style), name, tokens, parts) in enumerate(rows):
        figures = [(f"{short_count(tokens):>7}", ""), (f"{tokens / window:7.1%}", "inactive")]
        blocks.append(_row([(f"{mark} ", style), (name, "")], figures, gap=not at))
        for part, size in parts if whole else parts[: FEW_PARTS * (name != "Tools")]:
            label = part.replace(f"{cwd}/", "")
            blocks.append(_row([(f"    {label}", "inactive")], [(f"{short_count(size):>7}{'':7}", "inactive")]))
    return blocks


def session_blocks(usage: SessionUsage) -> list[Block]:
    blocks = _table("This session", usage.by_model, gap=False)
    if usage.hit_rates:
        blocks.append(Drawn(partial(_sparkline, usage.hit_rates), gap=True))
        more = f", the last {FEW_MISSES}" * (len(usage.misses) > FEW_MISSES)
        blocks.append(paragraph((counted(len(usage.misses), "cache miss", "cache misses") + more, "bold")))
    for miss in usage.misses[-FEW_MISSES:]:
        when = (f"{clock_time(miss.timestamp)}  ", "inactive")
        blocks.append(paragraph(when, (f"{short_count(miss.tokens):>6} tokens: {miss.cause}", ""), gap=False))
    return blocks


def total_blocks(usage: TotalUsage) -> list[Block]:
    days = {day: spent for day, spent in usage.by_day.items() if day > date.today() - timedelta(DAYS)}
    return [
        *(_table(f"Last {DAYS} days", {f"{day:%a %d %b}": spent for day, spent in days.items()}) if days else []),
        *_table("All sessions", usage.by_model),
    ]


def _row(left: Line, right: Line, gap: bool = False) -> Block:
    return Drawn(lambda width: [spread(fit(left, min(width, WIDEST) - 16), right, min(width, WIDEST))], gap=gap)


def _grid(shares: Sequence[tuple[Span, float]], width: int) -> list[Line]:
    """A share that is there at all gets a cell, at the cost of the largest."""
    width = min(width, WIDEST)
    counts = [max(round(fraction * width * GRID_ROWS), 1) for _, fraction in shares]
    counts[counts.index(max(counts))] -= sum(counts) - width * GRID_ROWS
    cells = [look for (look, _), count in zip(shares, counts, strict=True) for _ in range(count)]
    return [cells[row * width : (row + 1) * width] for row in range(GRID_ROWS)]


def _sparkline(rates: Sequence[float], width: int) -> list[Line]:
    label = "Cache hits, by request  "
    shown = rates[-max(width - len(label), 1) :]
    marks = [(LEVELS[round(rate * (len(LEVELS) - 1))], "success" if rate >= 0.5 else "warning") for rate in shown]
    return [fit([(label, "bold"), *marks], width)]


def _table(title: str, rows: Mapping[str, Spent], gap: bool = True) -> list[Block]:
    if not rows:
        return [paragraph((title, "bold"), ("  nothing yet", "inactive"), gap=gap)]
    exact, short = (
        [(title, *headings), *((name, *_figures(spent, count)) for name, spent in rows.items())]
        for headings, count in ((HEADINGS, "{:,}".format), (SHORT_HEADINGS, short_count))
    )
    return [Drawn(lambda width: _columns(exact if width >= EXACT_FROM else short, width), gap=gap)]


def _figures(spent: Spent, count: Callable[[int], str]) -> list[str]:
    return [*map(count, spent[:4]), f"{spent.hit_rate:.0%}", spent.cost_text]


def _columns(cells: Sequence[Sequence[str]], width: int) -> list[Line]:
    """Where it is narrow the counts give way, from the left, and the names are cut."""
    sizes = [max(map(cell_len, column)) + 2 for column in zip(*cells, strict=True)]
    first = next((at for at in range(1, len(sizes)) if min(sizes[0], 9) + sum(sizes[at:]) <= width), len(sizes) - 1)
    room = max(min(max(sizes[0], 27), width - sum(sizes[first:])), 1)
    return [
        [
            *fill(fit([(row[0].removeprefix("claude-" * (room < sizes[0])), "" if at else "bold")], room), room),
            *(
                (cell.rjust(size), "" if at else "inactive")
                for cell, size in zip(row[first:], sizes[first:], strict=True)
            ),
        ]
        for at, row in enumerate(cells)
    ]
