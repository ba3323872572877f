"""The LMS that launches a course by LTI 1.3: our registration with it, and its people."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from msgspec import structs
from pylti1p3.tool_config import ToolConfDict

from autograder.model.people import id_key
from autograder.serving.course import Course
from autograder.serving.people import Member, Role
from autograder.serving.settings import Lti

TIMEOUT_SECONDS = 20
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
# Roles in the course itself, by precedence: an assistant is also listed as an instructor.
_ROLES: dict[str, Role] = {
    "/Instructor#TeachingAssistant": "assistant",
    "#TeachingAssistant": "assistant",
    "/Instructor#Grader": "assistant",
    "#Instructor": "instructor",
    "#Administrator": "instructor",
    "#Learner": "student",
}


class ImpatientSession(requests.Session):
    """The LTI library sets no time limit on its requests."""

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        options["timeout"] = TIMEOUT_SECONDS
        return super().request(*arguments, **options)


def tool_config(course: Course, lti: Lti) -> ToolConfDict:
    """Our side of the registration. Its key is made once, and kept in the course's database."""
    private = course.database.lasting_fact("lti key", _new_key)
    public = serialization.load_pem_private_key(private.encode(), None).public_key()
    form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    registration: Any = structs.asdict(lti) | {"deployment_ids": [lti.deployment_id]}
    config = ToolConfDict({lti.issuer: registration})
    config.set_private_key(lti.issuer, private)
    config.set_public_key(lti.issuer, public.public_bytes(*form).decode())
    return config


def role_among(roles: Iterable[str]) -> Role | None:
    """The role in this course. One in the institution, such as its instructor, gives none."""
    given = {role.removeprefix(_MEMBERSHIP) if ":" in role else f"#{role}" for role in roles}
    return next((role for name, role in _ROLES.items() if name in given), None)


def enrol(course: Course, listed: Iterable[Mapping[str, Any]]) -> list[Member]:
    """Add or update people as the LMS lists them, and return those who are in the course."""
    with course.people.adding() as add:
        everyone = course.people.everyone()
        linked = {member.lti_id: member for member in everyone if member.lti_id}
        unlinked = _Unlinked(member for member in everyone if member.active and not member.lti_id)
        members = []
        for each in listed:
            role, lti_id = role_among(each.get("roles") or ()), str(each.get("user_id") or "")
            if not (role and lti_id) or each.get("status", "Active") != "Active":
                continue
            ids = tuple(
                str(id) for key in ("lis_person_sourcedid", "email") if (id := each.get(key))
            )
            name = str(each.get("name") or "")
            if was := linked.get(lti_id) or unlinked.take(ids, role):
                now = structs.replace(was, lti_id=lti_id)
                if was.source == "lti":
                    now = structs.replace(now, role=role, active=True, name=name or was.name)
                linked[lti_id] = now if now == was else course.people.save(now)
            else:
                id = (*ids, lti_id)[0]
                new = Member(id, name or id, role, ids or (id,), "lti", lti_id=lti_id)
                linked[lti_id] = add(new)
            members.append(linked[lti_id])
        return [member for member in members if member.active]


class _Unlinked:
    """The people who have not come by LTI yet."""

    def __init__(self, members: Iterable[Member]) -> None:
        self._left = set(members)
        self._by_id = defaultdict(list)
        for member in self._left:
            for id in member.ids:
                self._by_id[member.role, id_key(id)].append(member)

    def take(self, ids: Iterable[str], role: Role) -> Member | None:
        """Remove and return the one person with that role, and that number or address."""
        same = {member for id in ids for member in self._by_id[role, id_key(id)]} & self._left
        if len(same) != 1:
            return None
        self._left -= same
        return same.pop()


def _new_key() -> str:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(*form, serialization.NoEncryption()).decode()
