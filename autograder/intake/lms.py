"""Who submitted what in an LMS's bulk download, and which attempt counts."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

from msgspec import structs

from autograder.dates import zone_named
from autograder.intake.lms_names import LmsName
from autograder.intake.parcels import WORK, Listing, Parcel, storable
from autograder.people import Arrival

# Its first line is "Name: Full Name (username)", in the site's language.
RECEIPT_NAME = re.compile(r"[^:\n]*: *(?P<name>.*?) *\((?P<username>[^()\n]+)\)\s*?\n")
RECEIPT_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d)[^\n]*? ([A-Z]{3,4})\s*?\n")
# Canvas renames a file that the student has uploaded before: helpers.py becomes helpers-1.py.
CANVAS_COPY = re.compile(r"(-\d{1,2})+(?=\.\w+$)")


def lms_parcels(listing: Listing, names: Mapping[str, LmsName]) -> list[Parcel]:
    """One for each attempt; `latest_attempts` chooses among them."""
    attempts: dict[tuple[object, ...], dict[str, LmsName]] = defaultdict(dict)
    for path, name in names.items():
        attempts[name.lms, name.folder, name.id, name.time][path] = name
    parcels = [_parcel(listing, files) for files in attempts.values()]
    blackboard = [parcel for parcel in parcels if parcel.arrival.lms == "blackboard"]
    others = [parcel for parcel in parcels if parcel.arrival.lms != "blackboard"]
    return others + _with_usernames(blackboard)


def latest_attempts(parcels: list[Parcel]) -> list[Parcel]:
    """The last attempt of each student that holds any work."""
    attempts: dict[tuple[object, str], list[Parcel]] = defaultdict(list)
    for parcel in parcels:
        attempts[parcel.arrival.lms, parcel.arrival.lms_id].append(parcel)
    return [_latest(sorted(own, key=lambda p: p.arrival.order)) for own in attempts.values()]


def _latest(attempts: list[Parcel]) -> Parcel:
    chosen = max(reversed(attempts), key=_holds_work)
    warnings = []
    if chosen is not attempts[-1]:
        warnings.append("their last attempt holds no notebook, so an earlier one was graded")
    rivals = [p for p in attempts if p is not chosen and p.arrival.order == chosen.arrival.order]
    if any(_holds_work(rival) and rival.read() != chosen.read() for rival in rivals):
        warnings.append(f"two downloads hold different work; {chosen.arrival.path} was graded")
    count = len({attempt.arrival.order for attempt in attempts})
    return replace(
        chosen, arrival=structs.replace(chosen.arrival, attempts=count, warnings=tuple(warnings))
    )


def _holds_work(parcel: Parcel) -> bool:
    return any(name.lower().endswith(WORK) for name in parcel.paths)


def _parcel(listing: Listing, files: Mapping[str, LmsName]) -> Parcel:
    path, last = max(files.items(), key=lambda item: (item[1].order, bool(item[1].file)))
    paths = {name.file: path for path, name in files.items()}
    if last.lms == "canvas":
        paths = _canvas_paths(files)
    arrival = Arrival(
        path=listing.where(path),
        name=storable(last.name) or last.id,
        lms=last.lms,
        lms_id=storable(last.id),
        time=last.time,
        marked_late=last.late,
        order=last.order,
        feedback_prefix=storable(last.feedback_prefix),
    )
    return Parcel("_".join(filter(None, (last.name, last.id))), arrival, listing, paths)


def _canvas_paths(files: Mapping[str, LmsName]) -> dict[str, str]:
    """Under the names that the student's code expects; of two uploads of a file, the later."""
    paths = {}
    for path, name in sorted(files.items(), key=lambda item: item[1].order):
        paths[CANVAS_COPY.sub("", name.file)] = path
    # A data file may really be called week-1.csv.
    return paths | {n.file: path for path, n in files.items() if not n.file.endswith(WORK)}


def _shared_title(heads: list[str]) -> str:
    """The longest start that they all have and that ends in an underscore."""
    columns = zip(*(head.split("_")[:-1] for head in heads), strict=False)
    return "".join(f"{words[0]}_" for words in takewhile(lambda c: len(set(c)) == 1, columns))


def _with_usernames(parcels: list[Parcel]) -> list[Parcel]:
    """Split "<title>_<username>", where either part may hold underscores too."""
    receipts = [_receipt(parcel) for parcel in parcels]
    heads = [parcel.arrival.lms_id for parcel in parcels]
    stated = {
        head: match
        for head, receipt in zip(heads, receipts, strict=True)
        if (match := RECEIPT_NAME.match(receipt)) and head.endswith(f"_{match['username']}")
    }
    titles = [head.removesuffix(match["username"]) for head, match in stated.items()]
    titles = sorted({*titles} or {_shared_title(heads)} - {""}, key=len, reverse=True)
    named = []
    for parcel, head, receipt in zip(parcels, heads, receipts, strict=True):
        title = next((title for title in titles if head.startswith(title)), None)
        username = head.removeprefix(title) if title else head.rpartition("_")[2]
        arrival = structs.replace(
            parcel.arrival,
            lms_id=username,
            name=stated[head]["name"] if head in stated else username,
            time=_with_zone(parcel.arrival.time, receipt),
        )
        paths = {name: path for name, path in parcel.paths.items() if name}
        named.append(Parcel(username, arrival, parcel.listing, paths))
    return named


def _receipt(parcel: Parcel) -> str:
    path = parcel.paths.get("")
    return parcel.listing.peek(path)[:1000].decode(errors="replace") if path else ""


def _with_zone(time: datetime | None, receipt: str) -> datetime | None:
    """A file's name has the time, and the receipt's header repeats it with its zone."""
    match = RECEIPT_CLOCK.search("".join(receipt.splitlines(keepends=True)[:3]))
    if time and match:
        hour, minute, second = map(int, match.groups()[:3])
        if (hour % 12, minute, second) == (time.hour % 12, time.minute, time.second):
            return time.replace(tzinfo=zone_named(match[4]))
    return time
