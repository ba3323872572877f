"""The name that each submission is filed under. Two different ones never share a name."""

import dataclasses
import itertools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from msgspec import structs

from autograder.gradebook import Entry, digest
from autograder.intake import Parcel
from autograder.people import Arrival, id_key

# File systems allow 255 bytes, and ours add a prefix and suffixes.
LONGEST_BYTES = 200


def file_parcels(
    parcels: Sequence[Parcel], entries: Mapping[str, Entry], *, replace: bool
) -> tuple[dict[str, Parcel], list[str]]:
    """The parcels by student, and notices about what was unusual."""
    parcels = [_as_correction(parcel, entries, replace) for parcel in parcels]
    known = {_identity(entry.arrival): entry for entry in entries.values()}
    students = [
        entry.student if (entry := known.get(_identity(p.arrival))) else "" for p in parcels
    ]
    present = set(students)
    absent = [e for e in entries.values() if e.student not in present and not e.arrival.lms]
    newcomers = {i: p for i, p in enumerate(parcels) if not students[i] and not p.arrival.lms}
    for index, student in _successors(newcomers, absent, replace).items():
        students[index] = student

    filed: dict[str, Parcel] = {}
    notices = []
    # Compared as the file systems of macOS and Windows compare them.
    taken = {id_key(student) for student in entries}
    wished = {id_key(_file_name(parcel.student)) for parcel in parcels}
    for student, parcel in zip(students, parcels, strict=True):
        if not student:
            student = wish = _file_name(parcel.student)
            if id_key(wish) in taken:
                spares = (f"{wish}~{number}" for number in itertools.count(2))
                student = next(
                    s for s in spares if id_key(s) not in taken and id_key(s) not in wished
                )
                way_out = f" If it is their new version, add --replace --drop '{student}'."
                replaceable = wish in entries and (wish not in present or entries[wish].arrival.lms)
                notices.append(
                    f"{parcel.arrival.path} is filed as {student}, since another submission is "
                    f"named {wish}.{way_out if replaceable else ''}"
                )
            taken.add(id_key(student))
        elif parcel.arrival.order < entries[student].arrival.order and not replace:
            notices.append(
                f"{student} keeps their later attempt. To grade {parcel.arrival.path} in its "
                "place, add --replace."
            )
            continue
        if student not in filed or filed[student].arrival.order <= parcel.arrival.order or replace:
            filed[student] = parcel
    return filed, notices


def _as_correction(parcel: Parcel, entries: Mapping[str, Entry], replace: bool) -> Parcel:
    """A plain file named for a student from an LMS can stand in as their next attempt."""
    entry = entries.get(parcel.student)
    if parcel.arrival.lms or not (entry and entry.arrival.lms):
        return parcel
    is_new = entry.arrival.path != parcel.arrival.path
    if is_new and not replace:
        return parcel
    order = entry.arrival.order + is_new
    arrival = structs.replace(entry.arrival, path=parcel.arrival.path, order=order, warnings=())
    return dataclasses.replace(parcel, arrival=arrival)


def _identity(arrival: Arrival) -> tuple[str, str]:
    return (arrival.lms, arrival.lms_id) if arrival.lms else ("", arrival.path)


def _successors(
    newcomers: Mapping[int, Parcel], absent: Sequence[Entry], replace: bool
) -> dict[int, str]:
    """Files at new paths that carry on an earlier submission of the same name.

    They do when the content is the same, when the earlier file is gone, or when their folder is
    mostly a copy of the earlier one. Otherwise they may be a namesake's from another section.
    """
    namesakes = defaultdict(list)
    for entry in absent:
        namesakes[entry.arrival.name].append(entry)
    pairs = []
    for index, parcel in newcomers.items():
        for entry in namesakes.get(parcel.arrival.name, ()):
            route = os.path.dirname(entry.arrival.path), os.path.dirname(parcel.arrival.path)
            pairs.append((entry.inputs.files == digest(parcel.read()), index, entry, route))
    clashes = Counter(route for *_, route in pairs)
    copies = Counter(route for same, *_, route in pairs if same)
    successors: dict[int, str] = {}
    claimed = set()
    for same, index, entry, route in sorted(pairs, key=lambda pair: not pair[0]):
        carries_on = same or replace or copies[route] * 2 >= clashes[route]
        if index in successors or entry.student in claimed:
            continue
        if carries_on or not os.path.exists(entry.arrival.path):
            successors[index] = entry.student
            claimed.add(entry.student)
    return successors


def _file_name(name: str) -> str:
    safe = re.sub(r"[\x00-\x1f/\\\x7f]" if os.name != "nt" else r'[\x00-\x1f/\\:*?"<>|]', "_", name)
    return safe.encode(errors="replace")[:LONGEST_BYTES].decode(errors="ignore") or "_"
