"""Dates and times as people, spreadsheets and an LMS write them."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime, time, timedelta, timezone

END_OF_DAY = time(23, 59, 59)

# Hours from UTC. CST, IST and BST each name several zones, so those are read in the course's.
OFFSETS = {
    "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11,
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip

# Moodle spells dates in the site's language: German, French, Spanish, Italian, Portuguese, Dutch.
MONTHS = {
    "January": "januar janvier enero gennaio janeiro januari",
    "February": "februar fevrier febrero febbraio fevereiro februari",
    "March": "marz mars marzo marco maart",
    "April": "avril abril aprile",
    "May": "mai mayo maggio maio mei",
    "June": "juni juin junio giugno junho",
    "July": "juli juillet julio luglio julho",
    "August": "aout agosto augustus",
    "September": "septembre septiembre settembre setembro",
    "October": "oktober octobre octubre ottobre outubro",
    "November": "novembre noviembre novembro",
    "December": "dezember decembre diciembre dicembre dezembro",
}
ENGLISH = {word: month for month, words in MONTHS.items() for word in words.split()} | {"de": ""}


def zone_named(abbreviation: str) -> timezone | None:
    hours = OFFSETS.get(abbreviation)
    return None if hours is None else timezone(timedelta(hours=hours))


def parse_time(text: str) -> datetime:
    """Read a date and time, or a date alone as that day's end. Raises ValueError if in doubt."""
    text = unicodedata.normalize("NFKC", text).strip()
    with suppress(ValueError):
        parsed = datetime.fromisoformat(text)
        return parsed if len(text) > len("2027-01-15") else datetime.combine(parsed, END_OF_DAY)
    advice = "write it like 2027-01-15 23:59"
    try:
        readings = _readings(text)
    except (ValueError, OverflowError):
        raise ValueError(f'"{text}" is not a date: {advice}') from None
    if len(readings) > 1:
        raise ValueError(f'"{text}" could mean more than one date: {advice}')
    return readings.pop()


def _readings(text: str) -> set[datetime]:
    from dateutil import parser

    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    plain = re.sub(r"[^\W\d]+", lambda word: ENGLISH.get(word[0].lower(), word[0]), plain)
    # Only a weekday, in any language, comes before a comma or before "15 January".
    plain = re.sub(r"^[^\d,]+(, | (?=\d+\.? +(?!at )[A-Z][a-z]{2}))", "", plain)
    # dateutil would read GMT+2 as POSIX does: two hours behind.
    plain = re.sub(r"(?:UTC|GMT) ?(?=[+-]\d)", "", plain)
    has_clock = re.search(r"\d:\d|\d ?[ap]\.?m\b|\dh", plain, re.IGNORECASE)
    clock = time() if has_clock else END_OF_DAY
    # Two defaults expose a missing year or day, and two orders a date like 01/02/2027.
    defaults = [
        datetime.combine(day, clock) for day in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    ]
    orders = (False,) if re.match(r"\d{4}", plain) else (False, True)
    return {
        parser.parse(plain, default=default, dayfirst=day_first, tzinfos=_zone)
        for default in defaults
        for day_first in orders
    }


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in OFFSETS:
        raise ValueError(name)
    return zone_named(name or "")
