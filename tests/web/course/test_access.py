"""Every route, as each role, as another student and as nobody."""

import io
import re
import zipfile
from dataclasses import dataclass

import pytest
from serving_kit import SECRETS, WRONG, Client, client, served, settle, work

from autograder.serving.grader import Grader
from autograder.web.course.application import course_application
from autograder.web.course.site import Site

EVERYONE = {"nobody", "ann", "bob", "tariq", "ines"}
MEMBERS, STUDENTS, STAFF = EVERYONE - {"nobody"}, {"ann", "bob"}, {"tariq", "ines"}
# Stated apart from the application's own table. Attempts and students in addresses are Ann's.
ALLOWED = {
    "sign_in_page sign_in": EVERYONE,
    "home sign_out handout leaderboard_page": MEMBERS,
    "api_hand_in hand_in assignment_page notebook_cell choose_nickname": STUDENTS,
    "api_attempt attempt_page attempt_file": {"ann", *STAFF},
    "take_hint": {"ann"},
    "own_feedback ask_for_regrade": set(),  # Until the grades are published.
    "staff_page class_report feedback_of similar_pair student_page answer_regrade marking": STAFF,
    "grant_extension release publish unpublish assignment_grades course_grades": {"ines"},
    "people new_link revoke": {"ines"},
}
SETTINGS = "[practice.hw1]\nleaderboard = true\n[practice.hw2]\nleaderboard = true"


@dataclass
class Term:
    course: object
    attempt: str

    def requests(self, name="hw1"):
        app = course_application(Site(self.course, Grader(self.course, 1, None), None))
        for rule in app.url_map.iter_rules():
            id = "spare" if "/people/" in rule.rule else 1 if "int:" in rule.rule else self.attempt
            values = {"name": name, "source": "none", "student": "ann", "pair": "0", "id": id}
            path = re.sub(r"<(?:int:)?(\w+)>", lambda m, v=values: str(v[m[1]]), rule.rule)
            for method in sorted(rule.methods - {"OPTIONS"}):
                yield rule, method, path


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    with served(root, SETTINGS, ("hw1", "hw2"), released=["hw1"]) as course:
        attempt = client(course, "ann").hand_in(work(WRONG, why="Ann's own words"))["id"]
        settle(course)
        yield Term(course, attempt)


def signed_in(course, id):
    browser = Client(course.url)
    browser.csrf = re.search(r'name="csrf_token" value="(.+?)"', browser.get("/signin").text)[1]
    if id != "nobody":
        form = {"csrf_token": browser.csrf, "token": client(course, id).token}
        page = browser.post("/signin", data=form)
        browser.csrf = re.search(r'name="csrf_token" value="(.+?)"', page.text)[1]
    return browser


@pytest.mark.parametrize("by", ["token", "cookie"])
@pytest.mark.parametrize("who", sorted(EVERYONE))
def test_each_route_admits_only_its_audience(term, who, by):
    allowed = {name: people for names, people in ALLOWED.items() for name in names.split()}
    caller = signed_in(term.course, who if by == "cookie" else "nobody")
    if by == "token" and who != "nobody":
        caller.headers["Authorization"] = client(term.course, who).headers["Authorization"]
    for rule, method, path in sorted(term.requests(), key=lambda each: each[2] == "/signout"):
        options = {"headers": {"X-CSRFToken": caller.csrf}, "allow_redirects": False}
        reply = caller.request(method, path, **options)
        where = (method, path, reply.status_code)
        is_api_by_cookie = by == "cookie" and path.startswith("/api/")
        if who not in allowed[rule.endpoint.partition(".")[0]] or is_api_by_cookie:
            assert reply.status_code in (401, 403, 404), where
        elif rule.endpoint not in ("sign_in", "similar_pair", "release", "new_link", "revoke"):
            assert reply.status_code in (200, 303, 400), where
        else:  # What these were asked about does not exist.
            assert reply.status_code == (403 if rule.endpoint == "sign_in" else 404), where
        if who not in STAFF:
            own = ("Ann's own words", "Ann&#39;s own", "Ann Lee") if who != "ann" else ()
            text = re.sub(r'value="[^"]*"|[0-9a-f]{16,}|[\d:.-]{9,}', "", reply.text)
            assert not [s for s in (*SECRETS, "doubles", *own) if s in text], where


def test_an_unreleased_assignment_looks_like_none(term):
    ann = client(term.course, "ann")
    for (rule, method, path), (_, _, other) in zip(
        term.requests("hw2"), term.requests("hw9"), strict=True
    ):
        if "<name>" in rule.rule:
            status = ann.request(method, path).status_code
            assert status == ann.request(method, other).status_code and status in (403, 404), path
    assert "hw2" not in ann.get("/").text


def test_the_handout_has_no_secret(term):
    with zipfile.ZipFile(
        io.BytesIO(client(term.course, "ann").get("/assignments/hw1/handout").content)
    ) as files:
        text = files.read(next(n for n in files.namelist() if n.endswith(".ipynb"))).decode()
    assert "def square" in text and "1522756" not in text and "x ** 2" not in text


def test_a_route_with_no_audience_is_refused(term):
    app = course_application(Site(term.course, None, None))
    app.add_url_rule("/forgotten", "forgotten", lambda: "open")
    headers = dict(client(term.course, "ines").headers)
    assert app.test_client().get("/forgotten", headers=headers).status_code == 403
    assert app.test_client().get("/forgotten").status_code == 401


def test_every_change_needs_the_sessions_csrf_token(term):
    for who in ("ann", "ines"):
        browser, other = signed_in(term.course, who), signed_in(term.course, who)
        for _, method, path in term.requests():
            for headers in (
                ({}, {"X-CSRFToken": other.csrf}) if method in ("POST", "DELETE") else ()
            ):
                assert browser.request(method, path, headers=headers).status_code in (401, 403), (
                    path
                )


def test_revoking_ends_links_and_sessions_and_no_token_is_stored(term):
    bob, browser = client(term.course, "bob"), signed_in(term.course, "bob")
    stored = b"".join(path.read_bytes() for path in term.course.folder.glob("course.sqlite*"))
    assert bob.get("/").ok and browser.get("/").ok and bob.token.encode() not in stored
    client(term.course, "ines").post("/people/bob/revoke")
    assert (bob.get("/").status_code, browser.get("/").status_code) == (401, 401)


def test_signing_out_ends_a_copied_cookie(term):
    browser, copy = signed_in(term.course, "ann"), Client(term.course.url)
    copy.cookies = browser.cookies.copy()
    assert copy.get("/").ok
    browser.post("/signout", data={"csrf_token": browser.csrf})
    assert copy.get("/").status_code == 401


def test_a_notebooks_token_opens_only_the_api(term):
    token = term.course.tokens.issue(term.course.people.get("ann"), "notebook")
    notebook = Client(term.course.url, token)
    assert notebook.get(f"/api/attempts/{term.attempt}").ok
    assert notebook.get("/").status_code == 401


def test_student_code_reaches_neither_the_server_nor_its_files(term):
    course, port = term.course, int(term.course.url.rpartition(":")[2])
    paths = [
        course.database.path,
        course.book("hw1").store.path,
        course.root / "solutions/hw1/hw1.ipynb",
    ]
    tries = [f"open({str(path)!r}, 'rb')" for path in paths]
    tries.append(f"__import__('socket').create_connection(('127.0.0.1', {port}))")
    probe = f"""
reached = []
for each in {tries!r}:
    try:
        reached.append(eval(each))
    except OSError:
        pass
raise ValueError(f"reached {{len(reached)}}")"""
    assert "ValueError: reached 0" in client(course, "bob").hand_in(work(probe))["errors"][0]
