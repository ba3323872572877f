"""Signing in through a real JupyterHub, which runs the server as one of its services."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import requests
from browser import chromium
from serving_kit import Client, opened, until, work

pytest.importorskip("jupyterhub")
expect = pytest.importorskip("playwright.sync_api").expect

# `.ci/run` installs it into the virtual environment.
PLACES = os.pathsep.join([str(Path(sys.prefix, "node_modules", ".bin")), os.environ["PATH"]])
PROXY = shutil.which("configurable-http-proxy", path=PLACES)
CONFIG = """
c.JupyterHub.bind_url = "http://127.0.0.1:{0}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{1}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{2}"
c.ConfigurableHTTPProxy.command = [{proxy!r}]
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allow_all = True
c.JupyterHub.services = [{{
    "name": "course",
    "url": "http://127.0.0.1:{3}",
    "command": [{python!r}, "-m", "autograder", "serve", "--port", "{3}"],
    "cwd": {root!r},
    "oauth_no_confirm": True,
}}]
c.JupyterHub.load_roles = [{{"name": "user", "scopes": ["self", "access:services!service=course"]}}]
"""


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@pytest.fixture
def service(tmp_path):
    if not PROXY:
        pytest.skip("a hub needs npm's configurable-http-proxy")
    ports, root = free_ports(4), tmp_path / "course"
    url = f"http://127.0.0.1:{ports[0]}/services/course"
    config = CONFIG.format(*ports, proxy=PROXY, python=sys.executable, root=str(root))
    (tmp_path / "jupyterhub_config.py").write_text(config)

    def is_up():
        assert hub.poll() is None
        with suppress(requests.ConnectionError):
            return (
                "Sign in with JupyterHub" in Client(url).get("/signin", allow_redirects=False).text
            )

    with (
        opened(root, f'url = "{url}"'),
        subprocess.Popen([sys.executable, "-m", "jupyterhub"], cwd=tmp_path) as hub,
    ):
        try:
            until(is_up, 240)
            yield url
        finally:
            hub.terminate()


def test_the_hub_signs_in_those_on_the_roster(service):
    def signed_in(browser, name):
        page = browser.new_page()
        page.goto(f"{service}/")
        page.get_by_role("link", name="Sign in with JupyterHub").click()
        page.fill("[name=username]", name)
        page.fill("[name=password]", "any")
        page.keyboard.press("Enter")
        return page

    with chromium() as browser:
        ann = signed_in(browser, "ann")
        ann.get_by_role("link", name="hw1").click()
        ann.get_by_label("Your work").set_input_files(
            {"name": "a.ipynb", "mimeType": "text/plain", "buffer": work()}
        )
        ann.get_by_role("button", name="Hand in").click()
        expect(ann.locator("main")).to_contain_text("1 of 1 pass", timeout=120_000)
        assert ann.goto(f"{service}/people").status == 403
        expect(signed_in(browser, "mallory").locator("main")).to_contain_text(
            "not on this course's roster"
        )
    assert Client(service).get("/oauth_callback?code=x&state=").status_code == 403
