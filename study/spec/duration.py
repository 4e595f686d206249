"""Lengths of time, as people type them."""

import re

UNITS = {"h": 3600, "m": 60, "s": 1}
PART = r"(\d{1,6}(?:\.\d+)?) ?([hms]) ?"
LONGEST = 30 * 24 * 3600


def seconds_in(duration: str) -> float:
    seconds = sum(float(count) * UNITS[unit] for count, unit in re.findall(PART, duration))
    if not re.fullmatch(f"(?:{PART})+", duration) or not 0 < seconds <= LONGEST:
        raise ValueError(f'give a time such as 90s, 10m or 2h, up to 720h, but got "{duration:.40}".')
    return seconds


def check_duration(duration: str) -> str:
    seconds_in(duration)
    return duration


def as_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"
