import random

from autograder.serving import turns
from autograder.serving.attempts import Waiting


def test_slow_students_never_take_the_last_places(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(turns.time, "monotonic", lambda: now[0])
    for seed in range(20):
        order, jobs = turns.Turns(), 1 + seed % 3
        slow = [Waiting(str(n), "hw", f"slow{n % jobs}", n % 3 == 0) for n in range(30)]
        random.Random(seed).shuffle(slow)
        for _ in range(30):
            order.start_next(slow, jobs)
            now[0] += 2 * turns.SLOW_SECONDS
        quick = Waiting("q", "hw", "quick", False)
        assert order.start_next([*slow, quick], jobs) == quick


def test_public_tests_go_first_and_a_students_attempts_in_order():
    order = turns.Turns()
    waiting = [
        Waiting("1", "hw", "a", True),
        Waiting("2", "hw", "a", True),
        Waiting("3", "hw", "b", False),
    ]
    assert [order.start_next(waiting, 4) for _ in range(3)] == [waiting[2], waiting[0], None]
