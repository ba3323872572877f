"""Signing in by an LTI 1.3 launch."""

import threading
import time
from contextlib import ExitStack, closing
from typing import Any

from flask import Response, abort, request
from pylti1p3.contrib.flask import (
    FlaskMessageLaunch,
    FlaskOIDCLogin,
    FlaskRequest,
    FlaskSessionService,
)
from pylti1p3.exception import LtiException, OIDCException
from werkzeug import Response as AnyResponse

from autograder.report import one_line
from autograder.serving import Course
from autograder.serving.lti_platform import ImpatientSession, enrol, tool_config
from autograder.serving.lti_services import LtiServices
from autograder.serving.settings import Lti
from autograder.web.course.access import ANYONE, Route, sign_in
from autograder.web.course.site import go

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
NONCE_SECONDS = 300
MOST_NONCES = 50_000


class _Nonces(FlaskSessionService):
    """Keeps a launch out of the session's cookie, and lets each nonce be used once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._expiry: dict[str, float] = {}

    def save_nonce(self, nonce: str) -> None:
        with self._lock:
            if len(self._expiry) >= MOST_NONCES:
                del self._expiry[next(iter(self._expiry))]
            self._expiry[nonce] = time.monotonic() + NONCE_SECONDS

    def check_nonce(self, nonce: str) -> bool:
        with self._lock:
            return self._expiry.pop(str(nonce), 0) > time.monotonic()

    def check_state_is_valid(self, state: str, id_token_hash: str) -> bool:
        """Leave it to the browser's cookie."""
        return False

    def save_launch_data(self, key: str, jwt_body: Any) -> None:
        pass

    def set_state_valid(self, state: str, id_token_hash: str) -> None:
        pass


def lti_routes(course: Course, lti: Lti, problems: dict[str, str], stack: ExitStack) -> list[Route]:
    """The routes of a launch. The LMS's roster and grades are kept in step until `stack` closes."""
    config, nonces = tool_config(course, lti), _Nonces()
    services = stack.enter_context(closing(LtiServices(course, lti, config, problems)))

    def lti_keys() -> dict[str, Any]:
        return dict(config.get_jwks(lti.issuer))

    def lti_login() -> Response:
        if request.values.get("iss") != lti.issuer:
            abort(403, "That launch is not from this course's LMS.")
        try:
            login = FlaskOIDCLogin(FlaskRequest(), config, session_service=nonces)
            response: Response = login.redirect(f"{course.url}/lti/launch")
        except OIDCException as error:
            abort(400, f"That launch is not complete: {error}.")
        return response

    def lti_launch() -> AnyResponse:
        with ImpatientSession() as web:
            options: dict[str, Any] = {"session_service": nonces, "requests_session": web}
            try:
                launch = FlaskMessageLaunch(FlaskRequest(), config, **options).validate()
                claims = dict(launch.get_launch_data())
            except (LtiException, ValueError, KeyError, TypeError, AttributeError) as error:
                abort(
                    403,
                    f"Open this from your LMS again, in a new window. ({one_line(str(error))})",
                )
        _require_this_course(claims, lti)
        if not (members := enrol(course, [_as_listed(claims)])):
            abort(403, "You are neither a student nor on the staff of this course.")
        services.note_launch(claims)
        sign_in(members[0])
        return go("home")

    return [
        Route("GET", "/lti/keys", lti_keys, ANYONE),
        Route("GET", "/lti/login", lti_login, ANYONE),
        Route("POST", "/lti/login", lti_login, ANYONE),
        Route("POST", "/lti/launch", lti_launch, ANYONE),
    ]


def _require_this_course(claims: dict[str, Any], lti: Lti) -> None:
    context = str((claims.get(f"{CLAIM}context") or {}).get("id", ""))
    if not lti.context_id:
        abort(
            403,
            f'Add `context_id = "{context}"` under [lti] in course.toml, and restart.',
        )
    if context != lti.context_id:
        abort(403, "This server belongs to another course of your LMS.")


def _as_listed(claims: dict[str, Any]) -> dict[str, Any]:
    """The person who launched, as the LMS's roster service would describe them."""
    return {
        "user_id": claims.get("sub"),
        "roles": claims.get(f"{CLAIM}roles"),
        "name": claims.get("name"),
        "email": claims.get("email"),
        "lis_person_sourcedid": (claims.get(f"{CLAIM}lis") or {}).get("person_sourcedid"),
    }
