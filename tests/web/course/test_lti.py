"""LTI 1.3 against Open edX's platform code.

Its consumer checks our login request and our signed grant, and makes the launches, the keys, the
roles and the access tokens. Its roster and score views need a whole Open edX, so those are ours.
"""

import threading
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import pytest
from flask import Flask, abort, request
from serving_kit import WRONG, Client, client, opened, settle, until, work
from werkzeug.serving import make_server

from autograder.gradebook import Mark
from autograder.serving import policy
from autograder.web.course import serve_course

pytest.importorskip("pylti1p3")
settings = pytest.importorskip("django.conf").settings
if not settings.configured:
    settings.configure(PLATFORM_NAME="Test")
edx = pytest.importorskip("lti_consumer.lti_1p3.consumer")

from lti_consumer.lti_1p3.constants import LTI_1P3_CONTEXT_ROLE_MAP  # noqa: E402

from autograder.serving import lti_platform, lti_services  # noqa: E402

SCOPE = "https://purl.imsglobal.org/spec/"
PEOPLE = {
    "u1": ("student", "Ann Lee", "ann@example.edu"),
    "u2": ("student", "Cy Young", "cy@example.edu"),
    "u3": ("staff", "Pat Kim", "pat@example.edu"),
}


class Platform:
    def __init__(self):
        self.key, self.people, self.columns, self.scores = (
            lti_platform._new_key(),
            dict(PEOPLE),
            [],
            [],
        )
        self.is_down, self.refusals, self.tool = False, 0, ""
        app = Flask(__name__)
        app.get("/keys", endpoint="keys")(lambda: self.consumer().get_public_keyset())
        app.post("/token", endpoint="token")(lambda: self.consumer().access_token(request.form))
        app.get("/members")(self.members)
        app.route("/columns", methods=["GET", "POST"])(self.line_items)
        app.post("/columns/1/scores")(self.score)
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.port}"

    def consumer(self, key=None, deployment="d1"):
        launch = f"{self.tool}/lti/launch"
        addresses = self.url, f"{self.tool}/lti/login", launch
        made = edx.LtiAdvantageConsumer(
            *addresses,
            "c1",
            deployment,
            key or self.key,
            "k1",
            [launch],
            tool_keyset_url=f"{self.tool}/lti/keys",
        )
        made.enable_ags(f"{self.url}/columns", allow_programmatic_grade_interaction=True)
        made.enable_nrps(f"{self.url}/members")
        return made

    def require(self, scope):
        if not self.consumer().check_token(request.authorization.token, [SCOPE + scope]):
            abort(403)

    def members(self):
        self.require("lti-nrps/scope/contextmembership.readonly")
        listed = [
            {"user_id": id, "roles": LTI_1P3_CONTEXT_ROLE_MAP[role], "name": name, "email": email}
            for id, (role, name, email) in self.people.items()
        ]
        return {"members": listed}

    def line_items(self):
        self.require("lti-ags/scope/lineitem")
        if request.method == "GET":
            return self.columns
        self.columns.append(request.get_json() | {"id": f"{self.url}/columns/1"})
        return self.columns[-1]

    def score(self):
        self.require("lti-ags/scope/score")
        if self.is_down:
            self.refusals += 1
            abort(503)
        self.scores.append(request.get_json())
        return {}

    def launch_form(self, browser, id, context="ml", **options):
        hints = {"iss": self.url, "login_hint": id, "lti_message_hint": "m", "client_id": "c1"}
        login = browser.get("/lti/login", params=hints, allow_redirects=False)
        assert login.headers["Location"].startswith(f"{self.url}/authorize?")
        consumer = self.consumer(**options)
        consumer.set_user_data(id, *self.people[id])
        consumer.set_resource_link_claim("link")
        consumer.set_context_claim(context)
        return consumer.generate_launch_request(
            dict(parse_qsl(urlsplit(login.headers["Location"]).query))
        )

    def launch(self, id, **options):
        browser = Client(self.tool)
        return browser.post("/lti/launch", data=self.launch_form(browser, id, **options))


@pytest.fixture
def lms(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(lti_services, "ROUND_SECONDS", 0.1)
    platform = Platform()
    threading.Thread(target=platform.server.serve_forever, args=(0.05,), daemon=True).start()
    yield platform
    platform.server.shutdown()


@contextmanager
def launched_by(lms, root, **options):
    urls = {
        "auth_login_url": "/authorize",
        "auth_token_url": "/token",
        "key_set_url": "/keys",
        "issuer": "",
    }
    table = '[lti]\nclient_id = "c1"\ndeployment_id = "d1"\ncontext_id = "ml"\n'
    table += "".join(f'{name} = "{lms.url}{path}"\n' for name, path in urls.items())
    with opened(root, table, **options) as course, serve_course(course, port=0) as lms.tool:
        yield course


def test_only_a_fresh_signed_launch_of_this_course_signs_in(lms, tmp_path):
    with launched_by(lms, tmp_path, released=[]) as course:
        assert lms.launch("u3", context="another").status_code == 403
        assert lms.launch("u3", deployment="d2").status_code == 403
        assert lms.launch("u3", key=lti_platform._new_key()).status_code == 403
        browser = Client(lms.tool)
        assert browser.post("/lti/launch", data={"state": "s", "id_token": "x"}).status_code == 403
        form = lms.launch_form(browser, "u3")
        assert Client(lms.tool).post("/lti/launch", data=form).status_code == 403
        assert not course.people.find("Pat Kim")
        assert (
            "Pat Kim" in browser.post("/lti/launch", data=form).text and browser.get("/people").ok
        )
        assert browser.post("/lti/launch", data=form).status_code == 403


def test_the_roster_is_read_and_grades_are_sent_until_they_land(lms, tmp_path, monkeypatch):
    monkeypatch.setattr(lti_services, "ROSTER_SECONDS", 0)
    with launched_by(lms, tmp_path) as course:
        assert "Ann Lee" in lms.launch("u1").text and course.people.get("ann").lti_id == "u1"
        assert until(lambda: course.people.find("Cy Young")).role == "student"
        del lms.people["u2"]
        until(lambda: not course.people.find("Cy Young"))
        client(course, "ann").hand_in(work(WRONG))
        settle(course)
        course.book("hw1").set_mark("ann", "why", Mark(2))
        assert not lms.columns
        lms.is_down = True
        policy.publish(course, "hw1")
        until(lambda: lms.refusals > 1)
        assert "grade for hw1" in client(course, "ines").get("/").text
    lms.is_down = False
    with launched_by(lms, tmp_path, released=[]) as course:
        until(lambda: lms.scores)
        course.book("hw1").set_mark("ann", "why", Mark(0))
        until(lambda: len(lms.scores) > 1)
    sent = [(s["userId"], s["scoreGiven"], s["scoreMaximum"]) for s in lms.scores]
    assert sent == [("u1", 3, 4), ("u1", 1, 4)] and [c["label"] for c in lms.columns] == ["hw1"]


def test_only_roles_in_the_course_count():
    base = "http://purl.imsglobal.org/vocab/lis/v2/"
    assistant = [f"{base}membership#Instructor", f"{base}membership/Instructor#TeachingAssistant"]
    assert lti_platform.role_among(assistant) == "assistant"
    assert lti_platform.role_among([f"{base}institution/person#Instructor", "Learner"]) == "student"
    assert lti_platform.role_among([f"{base}system/person#Administrator"]) is None
