"""A whole term, from release to export, as each role."""

import csv
import os
from pathlib import Path

import pytest
from browser import chromium
from serving_kit import RIGHT, WRONG, client, served, settle, work

expect = pytest.importorskip("playwright.sync_api").expect

SETTINGS = """
title = "Machine learning <101>"
[grades]
slip_days = 2
[practice.hw1]
hints = 1
"""
SCREENS = {"laptop": {"width": 1280, "height": 800}, "phone": {"width": 375, "height": 700}}


class Visitor:
    def __init__(self, browser, course, id, screen):
        self.page, self.name = browser.new_context(viewport=SCREENS[screen]).new_page(), screen
        self.errors = []
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(course.link(client(course, id).token))
        expect(self.page.get_by_role("heading", name="Assignments")).to_be_visible()

    def press(self, *names):
        for name in names:
            options = {"name": name, "exact": True}
            self.page.get_by_role("button", **options).or_(
                self.page.get_by_role("link", **options)
            ).click()
            self.page.wait_for_load_state()

    def sees(self, text, picture=""):
        """Set SCREENSHOTS to a folder to look at the pages."""
        expect(self.page.locator("main")).to_contain_text(text, timeout=120_000)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert not self.errors
        if picture and (folder := os.environ.get("SCREENSHOTS")):
            self.page.screenshot(path=Path(folder, f"{self.name}-{picture}.png"), full_page=True)

    def hand_in(self, content):
        file = {"name": "hw1.ipynb", "mimeType": "application/json", "buffer": content}
        self.page.get_by_label("Your work").set_input_files(file)
        self.press("Hand in")

    def download(self, name):
        with self.page.expect_download() as started:
            self.press(name)
        return Path(started.value.path()).read_bytes()


@pytest.mark.parametrize("screen", SCREENS)
def test_a_whole_term(tmp_path, screen, monkeypatch, capsys):
    with chromium() as browser, served(tmp_path, SETTINGS, released=[]) as course:
        ines, tariq, ann, bob = (
            Visitor(browser, course, id, screen) for id in ("ines", "tariq", "ann", "bob")
        )
        ann.sees("Nothing has been released yet.")
        ines.sees("Not released", "staff-home")
        ines.press("Release")
        ines.sees("0 of 2 handed in")
        ines.press("hw1", "Class report")
        ines.sees("starts with the first attempt")
        ines.page.go_back()
        ines.press("Bob Müller")
        ines.page.get_by_label("Their own due date").fill("2099-01-20T12:00")
        ines.press("Set their due date")
        ines.sees("is now due Tue 20 Jan 2099, 12:00 CET", "extension")
        ines.press("← hw1")

        # Ann hands in from the page, and takes a hint.
        ann.page.reload()
        ann.sees("2 slip days left", "student-home")
        ann.press("hw1")
        assert ann.download("Download the handout").startswith(b"PK")
        ann.hand_in(work("square = abs\nsquare(undefined)"))
        ann.sees("The square of 2 is 4.", "failed-attempt")
        ann.press("← hw1")
        ann.hand_in(work(WRONG, why="It <b>doubles</b>."))
        ann.sees("1 of 1 pass")
        settle(course)
        ann.press("Use a hint")
        ann.sees("Hint: doubles instead of squaring", "attempt")
        assert "1522756" not in ann.page.content() and "Use a hint" not in ann.page.content()
        ann.press("← hw1")
        ann.sees("Attempt 2", "assignment")

        # Bob hands in from a cell, which stays in his notebook.
        bob.page.reload()
        bob.sees("Due Tue 20 Jan 2099")
        bob.press("hw1", "hand in from a cell of your notebook", "Make a token")
        bob.sees("It is shown only now.", "cell")
        token, cell = (bob.page.locator(id).input_value() for id in ("#token", "#cell"))
        (tmp_path / "hw1.ipynb").write_bytes(work(f"{RIGHT}\n{cell}", why="It grows."))
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path)
            patch.setenv("no_proxy", "127.0.0.1")
            patch.setattr("getpass.getpass", lambda prompt: token)
            exec(cell, {})
        printed = capsys.readouterr().out
        assert (
            "Handed in as attempt 1" in printed and "passed" in printed and "Error" not in printed
        )
        settle(course)

        # The page fills by itself, and the assistant marks.
        expect(ines.page.locator("#to-mark")).to_have_text("2")
        ines.press("Publish")
        ines.sees("Still to mark: 2 answers", "refusal")
        ines.press("Go back")
        tariq.page.reload()
        tariq.press("hw1", "Mark")
        tariq.sees("2 to mark", "marking-list")
        tariq.page.get_by_role("link", name="why").click()
        for marked in (1, 2):
            tariq.sees("Model answer", "marking")
            if screen == "phone":
                answer, panel = (
                    tariq.page.locator(s).bounding_box() for s in ("#answer", ".panel")
                )
                assert answer["y"] + 100 < panel["y"]
            with tariq.page.expect_response(lambda reply: "/marking/mark" in reply.url):
                tariq.page.keyboard.press("f")
            assert len(course.book("hw1").history.marks()) == marked
            with tariq.page.expect_response(lambda reply: "/marking/answers" in reply.url):
                tariq.page.keyboard.press("j")
            tariq.page.wait_for_timeout(300)
        assert course.book("hw1").history.marks()[0].change.author == "Tariq Aziz (tariq)"

        # A test is made kinder, and the grades are published.
        source = tmp_path / "solutions/hw1/hw1.ipynb"
        source.write_text(source.read_text().replace('of squaring\\"', 'of squaring\\", 0.5'))
        ines.press("Release again")
        ines.sees("moved 1 score")
        ines.sees("3 → 3.5", "staff-assignment")
        ines.press("Publish")
        ines.sees("The grades are published.")

        ann.page.reload()
        ann.sees("3.5 / 4")
        ann.press("Read your feedback")
        ann.sees("The square of 1234 is 1522756.")
        ann.page.go_back()
        ann.page.get_by_label("Why it should be marked again").fill("<i>Nearly</i> right.")
        ann.press("Send the request")
        ann.sees("waiting for a reply")
        # Bob's extension is still running.
        assert client(course, "bob").get("/assignments/hw1/feedback").status_code == 404
        assert client(course, "ann").send_file(work()).status_code == 409

        tariq.page.goto(f"{course.url}/staff/hw1/")
        tariq.sees("<i>Nearly</i> right.", "regrade")
        tariq.press("Open the answer")
        tariq.sees("x + x")
        with tariq.page.expect_response(lambda reply: "/marking/mark" in reply.url):
            tariq.page.keyboard.press("f")
        tariq.page.goto(f"{course.url}/staff/hw1/")
        tariq.page.get_by_label("Your reply").fill("Agreed.")
        tariq.press("Reply")
        ann.page.reload()
        ann.sees("Tariq Aziz: Agreed.", "published")

        ines.press("Class report")
        ines.page.get_by_role("link", name="Ann Lee").last.click()
        ines.sees("which was changed to 2")
        ines.page.goto(course.url)
        table = ines.download("Export the course's grades").decode("utf-8-sig")
        assert list(csv.reader(table.splitlines())) == [
            ["student", "name", "hw1 (4)", "slip_days_left", "dropped", "percent"],
            ["ann", "Ann Lee", "4", "2", "", "100"],
            ["bob", "Bob Müller", "4", "2", "", "100"],
        ]
        ines.press("People")
        ines.sees("Bob Müller", "people")
        ann.press("Sign out")
        ann.sees("You are signed out.", "sign-in")
