"""Receipts, limits and restarts, through the commands and the API."""

import csv
import resource
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psutil
import pytest
from serving_kit import (
    RIGHT,
    WRONG,
    Client,
    client,
    command,
    opened,
    served,
    server_process,
    settle,
    until,
    work,
    write_course,
)

from autograder.errors import InputError, SandboxError
from autograder.serving import release
from autograder.web.course import serve_course


def test_the_commands_and_the_api(tmp_path):
    (write_course(tmp_path) / "roster.csv").rename(tmp_path / "class.csv")
    with server_process(tmp_path, "--roster", "class.csv") as (_, url):
        ann = Client(url, command(tmp_path, "token", "Ann Lee").stdout.split()[-1])
        assert url.startswith("http://127.0.0.1:") and ann.send_file(work()).status_code == 404
        assert command(tmp_path, "release", "hw1").stdout == "hw1 is released.\n"
        assert "being served already" in command(tmp_path, "serve", "--port", 0).stderr
        right, wrong = ann.hand_in(work(RIGHT)), ann.hand_in(work(WRONG))
        assert right["status"] == "graded" and right["questions"] == wrong["questions"]
        assert [q["passed"] for q in right["questions"]] == [True, None]
        assert "square of 2" in ann.hand_in(work("square = abs"))["questions"][0]["feedback"]
        ann.hand_in(work(WRONG))
        assert ann.hand_in(b"%PDF-1.4")["status"] == "not_graded"
        grades = tmp_path / "served/hw1/grades.csv"
        with opened(tmp_path, released=[]) as course:
            settle(course)
            assert len(course.book("hw1").history.versions("ann")) == 5
        until(grades.exists)
        (row,) = csv.DictReader(grades.read_text().splitlines())
        assert (row["student"], row["square"]) == ("ann", "1")
        assert command(tmp_path, "token", "ann", "--revoke").returncode == 0
        assert ann.send_file(work()).status_code == 401


def test_receipts_survive_a_full_disk_and_a_kill(tmp_path):
    with opened(tmp_path) as course:
        with server_process(tmp_path) as (server, _):
            ann, bob = client(course, "ann"), client(course, "bob")
            ann.hand_in(work(WRONG))
            began = datetime.now(UTC)
            ids = [ann.send_file(work(f"import time; time.sleep(0.5)\n{RIGHT}")).json()["id"]]
            ended = datetime.now(UTC)
            # No file of the server's can grow or change, as on a disk that is full.
            limit, most = psutil.Process(server.pid).rlimit, resource.RLIM_INFINITY
            limit(resource.RLIMIT_FSIZE, (0, most))
            refused = bob.send_file(work())
            assert refused.status_code == 503 and "NOT saved" in refused.json()["error"]
            assert str(tmp_path) not in refused.text and ann.get("/").ok
            limit(resource.RLIMIT_FSIZE, (most, most))
            with ThreadPoolExecutor(4) as threads:
                ids += threads.map(lambda _: bob.send_file(work()).json()["id"], range(4))
            server.kill()
        assert course.attempts.waiting()
        with server_process(tmp_path):
            settle(course)
            staff = client(course, "tariq")
            assert {staff.result(id)["status"] for id in ids} == {"graded"}
        book = course.book("hw1")
        assert [len(book.history.versions(s)) for s in ("ann", "bob")] == [2, 4]
        assert [s.total for s in book.standings()] == [2, 2]
        assert began <= book.standing("ann").lateness.submitted <= ended


def test_limits_are_refused_with_their_cause(tmp_path):
    with served(
        tmp_path, "[limits]\nattempt_mb = 1\nattempts_per_hour = 2\nstored_mb = 1"
    ) as course:
        ann, bob = client(course, "ann"), client(course, "bob")
        for size in (2**20 + 1, 3 * 2**20):
            refused = ann.send_file(bytes(size))
            assert refused.status_code == 413 and "limit of 1 MB" in refused.json()["error"]
        assert ann.post("/api/assignments/hw1/attempts").status_code == 400
        assert ann.send_file(bytes(700_000), file_name="../../b<i>.ipynb").ok
        assert "in all" in ann.send_file(bytes(700_000)).json()["error"]
        assert ann.send_file(b"").ok
        refused = ann.send_file(work())
        assert refused.status_code == 429 and 0 < int(refused.headers["Retry-After"]) <= 3600
        assert [a.file_name for a in course.attempts.of("hw1", "ann")] == [
            "b_i_.ipynb",
            "work.ipynb",
        ]
        assert bob.send_file(work()).ok


def test_slow_notebooks_and_a_busy_gradebook_hold_nobody_up(tmp_path):
    with served(tmp_path, jobs=1) as course:
        ann, bob = client(course, "ann"), client(course, "bob")
        slow = [ann.send_file(work("import time; time.sleep(170)")).json()["id"] for _ in range(4)]
        assert bob.hand_in(work())["status"] == "graded"
        with course.book("hw1").locked():
            assert bob.hand_in(work())["status"] == "graded" and bob.get("/assignments/hw1").ok
        assert {ann.get(f"/api/attempts/{id}").json()["status"] for id in slow} == {"queued"}


def test_tests_changed_by_grade_apply_to_later_attempts(tmp_path):
    with served(tmp_path) as course:
        ann, source = client(course, "ann"), tmp_path / "solutions/hw1/hw1.ipynb"
        ann.hand_in(work(WRONG))
        source.write_text(source.read_text().replace("square(1234) != 1522756", "square(2) != 4"))
        assert command(tmp_path, "grade", "hw1", "--out", "served/hw1").returncode == 0
        client(course, "bob").hand_in(work(WRONG))
        settle(course)
        assert [(s.total, s.outdated) for s in course.book("hw1").standings()] == [(2, False)] * 2


def test_it_refuses_the_network_and_a_system_that_cannot_confine(tmp_path, monkeypatch):
    with opened(tmp_path, released=[]) as course:
        (tmp_path / "solutions/hw1/settings.toml").write_text("[limits]\nnetwork = true")
        with pytest.raises(InputError, match="could reach this server"):
            release(course, "hw1")
        assert not course.released()
        monkeypatch.setattr("autograder.engine.sandbox.seccomp.available", lambda: False)
        with pytest.raises(SandboxError, match="never runs it unconfined"), serve_course(course):
            pass


def test_grading_goes_to_a_scheduler(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "processes": False, "dashboard_address": None, "protocol": "tcp"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        served(tmp_path, scheduler=cluster.scheduler_address, jobs=None) as course,
    ):
        assert client(course, "ann").hand_in(work())["questions"][0]["passed"]
        settle(course)
        assert course.book("hw1").standing("ann").total == 2 and cluster.scheduler.n_tasks >= 2


def test_a_fault_of_ours_stops_no_queue_and_is_tried_again_after_a_restart(tmp_path, monkeypatch):
    with opened(tmp_path) as course:
        with monkeypatch.context() as patch, serve_course(course, port=0):
            patch.setattr("autograder.serving.grader.read_submission", lambda *_: 1 / 0)
            assert "grader failed" in client(course, "ann").hand_in(work())["reason"]
            settle(course)
            assert "last attempt not graded" in client(course, "tariq").get("/staff/hw1/").text
        with serve_course(course, port=0):
            settle(course)
        assert course.book("hw1").standing("ann").total == 2


def test_an_engine_that_dies_is_replaced_and_costs_no_points(tmp_path):
    with opened(tmp_path) as course, server_process(tmp_path) as (server, _):
        ann = client(course, "ann")
        ann.hand_in(work(WRONG))
        settle(course)
        id = ann.send_file(work(f"import time; time.sleep(1)\n{RIGHT}")).json()["id"]
        for engine in psutil.Process(server.pid).children():
            engine.kill()
        assert ann.result(id)["questions"][0]["passed"]
        settle(course)
        assert course.book("hw1").standing("ann").total == 2
