"""Figures, as short as the screen needs them."""

from __future__ import annotations

from datetime import date, datetime


def short_count(number: int) -> str:
    if number < 1000:
        return str(number)
    return f"{number / 1000:.1f}k" if number < 999_950 else f"{number / 1e6:.1f}M"


def short_duration(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}h {minute:02}m" if hours else f"{minute}m {second:02}s" if minute else f"{second}s"


def clock_time(timestamp: str) -> str:
    try:
        moment = datetime.fromisoformat(timestamp).astimezone()
    except ValueError:
        return ""
    return moment.strftime("%H:%M" if moment.date() == date.today() else "%d %b %H:%M")
