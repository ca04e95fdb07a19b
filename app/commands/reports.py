"""/context, /usage, /btw and /recap, as text."""

from __future__ import annotations

from ...engine.data import PitonError, counted
from ...engine.report_data import Spent
from ...engine.session import Session

NO_QUESTION = "/btw takes a question. Neither it nor its answer joins the conversation."


async def context_text(session: Session, argument: str) -> str:
    whole, report = wants_whole_context(argument), await session.reports.context()
    used, cwd = sum(share.tokens for share in report.shares), session.config.project.cwd
    of = f" of {report.window:,} tokens ({used / report.window:.0%})" if report.window else " tokens"
    lines = [f"{used:,}{of}, {report.model}. {report.basis}"]
    for share in (share for share in report.shares if share.tokens):
        lines.append(f"{share.name}: {share.tokens:,}")
        lines += (f"  {part.replace(f'{cwd}/', '')}: {size:,}" for part, size in share.parts if whole)
    return "\n".join(lines + ([f"It is compacted at {report.compacts_at:,}."] if report.compacts_at else []))


def wants_whole_context(argument: str) -> bool:
    if argument.lower() not in ("", "all"):
        raise PitonError("/context takes nothing, or all.")
    return bool(argument)


async def usage_text(session: Session, _: str) -> str:
    own, total = session.reports.session_usage(), await session.reports.total_usage()
    lines = [*_spending("This session", own.by_model), *_spending("All sessions", total.by_model)]
    if own.misses:
        misses = counted(len(own.misses), "cache miss", "cache misses")
        lines.append(f"{misses} in this session. The last: {own.misses[-1].cause}")
    return "\n".join(lines)


async def side_answer(session: Session, question: str) -> str:
    if not question:
        raise PitonError(NO_QUESTION)
    return await session.asides.answer(question, lambda event: None)


async def recap_text(session: Session, _: str = "") -> str:
    if not session.log.rows:
        raise PitonError("There is nothing to recap yet.")
    return f"Recap: {await session.asides.recap()}"


def _spending(title: str, by_model: dict[str, Spent]) -> list[str]:
    return [
        f"{title}, {model}: cost {spent.cost_text}, {spent.input:,} tokens in, {spent.output:,} out, "
        f"{spent.written:,} written to the cache, {spent.read:,} read from it ({spent.hit_rate:.0%})"
        for model, spent in by_model.items()
    ] or [f"{title}: nothing yet"]
