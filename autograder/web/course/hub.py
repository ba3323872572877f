"""Signing in with JupyterHub, when the server runs as one of its services."""

import secrets

from flask import abort, redirect, request, session
from jupyterhub.services.auth import HubOAuth
from tornado.web import HTTPError
from werkzeug import Response

from autograder.web.course.access import ANYONE, Route, sign_in
from autograder.web.course.site import course, go


def hub_routes() -> list[Route]:
    # It finds the hub in the environment that a service is given.
    hub = HubOAuth()

    def hub_login() -> Response:
        session["hub state"] = state = secrets.token_hex(16)
        return redirect(f"{hub.login_url}&state={state}")

    def hub_callback() -> Response:
        expected, given = session.pop("hub state", ""), request.args.get("state", "")
        if not expected or not secrets.compare_digest(expected.encode(), given.encode()):
            abort(403, "That sign-in did not start in this browser. Try again.")
        try:
            user = hub.user_for_token(hub.token_for_code(request.args["code"]), use_cache=False)
        except HTTPError:
            user = None
        if not user or user["kind"] != "user" or not hub.check_scopes(hub.access_scopes, user):
            abort(403, "JupyterHub did not sign you in. Try again.")
        members = course().people.with_id(user["name"])
        if len(members) != 1:
            abort(403, f"{user['name']} is not on this course's roster. Ask your instructor.")
        sign_in(members[0])
        return go("home")

    return [
        Route("GET", "/hub", hub_login, ANYONE),
        Route("GET", "/oauth_callback", hub_callback, ANYONE),
    ]
