"""`autograder token`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli.options import roster_option
from autograder.cli.serve_command import read_roster
from autograder.errors import InputError

if TYPE_CHECKING:
    from autograder.serving import Course
    from autograder.serving.people import Member, Role


@click.command("token", short_help="Print a person's link and token for the course's server.")
@click.argument("person", required=False)
@click.option(
    "--role",
    type=click.Choice(["instructor", "assistant", "student"]),
    help="Add the person with this role, if the roster lacks them.",
)
@click.option("--revoke", is_flag=True, help="End all of their links, tokens and sessions.")
@click.option("--all", "everyone", is_flag=True, help="Print a table of links for all students.")
@roster_option
def command(
    person: str | None, role: "Role | None", revoke: bool, everyone: bool, roster: Path | None
) -> None:
    """Print a new personal link for PERSON, and last the token in it.

    PERSON is a login, number, email address or name. Their earlier links go on working. A token is
    shown only once, since only its hash is stored.
    """
    from autograder.serving import Course

    if everyone == bool(person) or (everyone and (revoke or role)):
        raise click.UsageError("Name one person, or give --all without --role and --revoke.")
    with Course() as course:
        read_roster(course, roster)
        if not person:
            _print_table(course)
        elif revoke:
            course.tokens.revoke(member := _member(course, person, None))
            click.echo(f"{member.id} is signed out, and their links no longer work.")
        else:
            token = course.tokens.issue(member := _member(course, person, role), "personal")
            click.echo(f"{member.id} ({member.role}): {course.link(token)}", err=True)
            click.echo(token)


def _member(course: "Course", person: str, role: "Role | None") -> "Member":
    from msgspec import structs

    from autograder.serving.people import Member

    member = course.people.find(person)
    if member is None and role:
        with course.people.adding() as add:
            return add(Member(person, person, role, (person,)))
    if member is None:
        raise InputError(f"{person} is not in this course. Give --roster, or add them with --role.")
    if role is None or role == member.role:
        return member
    if member.source != "command":
        raise InputError(f"{member.id} is {member.role} on the roster. Change their role there.")
    return course.people.save(structs.replace(member, role=role))


def _print_table(course: "Course") -> None:
    from autograder.gradebook.outputs import as_text, csv_text

    rows = [["student", "name", "email", "link"]]
    with course.database.transaction():
        for student in course.people.students():
            email = next((id for id in student.ids if "@" in id), "")
            link = course.link(course.tokens.issue(student, "personal"))
            rows.append([*map(as_text, (student.id, student.name, email)), link])
    sys.stdout.write(csv_text(*rows))
