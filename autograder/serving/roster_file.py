"""Brings a course's people into line with a roster file."""

from collections import defaultdict
from pathlib import Path

from msgspec import structs

from autograder.errors import InputError
from autograder.lms import read_class_table, system_named
from autograder.lms.tables import heading
from autograder.model.people import id_key, name_keys
from autograder.report import one_line
from autograder.serving.course import Course
from autograder.serving.people import Member, Role

DEFAULT_ROSTER = "roster.csv"
ROLE_NAMES: dict[str, Role] = {
    **dict.fromkeys(("", "student", "learner"), "student"),
    **dict.fromkeys(("assistant", "ta", "teachingassistant", "tutor", "grader"), "assistant"),
    **dict.fromkeys(("instructor", "teacher", "lecturer", "professor"), "instructor"),
}


def load_roster(course: Course, path: Path | None) -> list[Member]:
    """Add and update the roster's people. Remove, and return, those whom it no longer lists.

    Without a path, it is the last one that was given, or `roster.csv`, if that file is there.
    """
    if path is None:
        path = course.root / (course.database.fact("roster") or DEFAULT_ROSTER)
        if not path.is_file():
            return []
    rows, people = _read(path), course.people
    with people.adding() as add:
        known = _known(rows, people.everyone(), path)
        present = []
        for row in rows:
            if (was := known.get(row)) is None:
                present.append(add(row))
                continue
            now = structs.replace(row, id=was.id, lti_id=was.lti_id)
            present.append(now if now == was else people.save(now))
        place = path.resolve()
        inside = place.is_relative_to(course.root)
        course.database.set_fact("roster", str(place.relative_to(course.root) if inside else place))
        return people.keep_only("roster", present)


def _read(path: Path) -> list[Member]:
    sheet = read_class_table(path)
    column = sheet.table.column("role", "roles")
    members: dict[str, Member] = {}
    for row, person in sheet.people:
        if not system_named(sheet.lms).is_student(person):
            continue
        if (role := ROLE_NAMES.get(heading(row.cell(column)))) is None:
            problem = f'"{row.cell(column)}" is not a role: write student, assistant or instructor.'
            raise sheet.table.error(row, problem)
        ids = tuple(filter(None, (*person.ids, person.lms_id))) or (person.name,)
        member = Member(ids[0], one_line(person.name) or ids[0], role, ids, "roster")
        earlier = members.setdefault(id_key(member.id), member)
        if earlier != member or (earlier is not member and ids == (person.name,)):
            problem = f"{member.id} has an earlier row too. Give each person an id of their own."
            raise sheet.table.error(row, problem)
    if not members:
        raise InputError(f"{path} lists nobody. Give it a row for each person.")
    return list(members.values())


def _known(rows: list[Member], members: list[Member], path: Path) -> dict[Member, Member]:
    """The stored member of each row. They share an id, and also a name or an email address."""
    by_id = defaultdict(set)
    for member in members:
        for id in member.ids:
            by_id[id_key(id)].add(member)
    row_of: dict[Member, Member] = {}
    for row in rows:
        shared = {
            m: id for id in sorted(row.ids, key=lambda i: "@" in i) for m in by_id[id_key(id)]
        }
        same = [
            m for m, id in shared.items() if "@" in id or name_keys(m.name) & name_keys(row.name)
        ]
        # A login may outlast a change of name. A mere number may have passed to somebody else.
        same = same or [m for m in shared if m.ids[0] == row.id and not row.id.isdigit()]
        same = [m for m in same if id_key(m.ids[0]) == id_key(row.id)] or same
        if len(same) > 1 or (same and same[0] in row_of):
            raise InputError(
                f"{path}: it is not clear which of the course's people {row.id} is. "
                "Give each person ids and an email address of their own."
            )
        if same:
            row_of[same[0]] = row
    return {row: member for member, row in row_of.items()}
