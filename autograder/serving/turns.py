"""Decides which waiting attempt runs next, so that nobody's slow notebooks hold up the others.

An attempt runs twice: with the public tests alone, and then with all of them.
"""

import time
from collections import Counter
from collections.abc import Iterable

from autograder.serving.attempts import Waiting

# A run that has taken this long no longer keeps another from starting.
SLOW_SECONDS = 3.0
# As multiples of the jobs: the runs at once, and those beyond which no slow student's starts.
MOST_RUNS, MOST_FOR_SLOW_STUDENTS = 3, 2


class Turns:
    """The runs under way. It is not thread-safe."""

    def __init__(self) -> None:
        # When each began.
        self.running: dict[Waiting, float] = {}
        self._last_seconds: dict[str, float] = {}

    def start_next(self, waiting: Iterable[Waiting], jobs: int) -> Waiting | None:
        """Choose among `waiting`, which is oldest first, and note that its run has begun."""
        now = time.monotonic()
        if len(self.running) >= MOST_RUNS * jobs:
            return None
        busy = {(run.student, run.has_public_result) for run in self.running}
        slow = {student for student, took in self._last_seconds.items() if took > SLOW_SECONDS}
        slow |= {run.student for run, began in self.running.items() if now - began > SLOW_SECONDS}
        quick = Counter(
            r.has_public_result for r, t in self.running.items() if now - t <= SLOW_SECONDS
        )
        # Public tests wait only for other public tests.
        has_room = {False: quick[False] < jobs, True: quick.total() < jobs}
        room_for_slow = len(self.running) < MOST_FOR_SLOW_STUDENTS * jobs
        earlier: Counter[tuple[str, bool]] = Counter()
        free = {}
        for each in waiting:
            turn = each.student, each.has_public_result
            earlier[turn] += 1
            is_slow = each.student in slow
            may_start = has_room[each.has_public_result] and (room_for_slow or not is_slow)
            if may_start and earlier[turn] == 1 and turn not in busy:
                free[each] = each.has_public_result, is_slow
        if not free:
            return None
        # Someone with many attempts waiting goes after those who have one.
        chosen = min(free, key=lambda w: (*free[w], earlier[w.student, w.has_public_result]))
        self.running[chosen] = now
        return chosen

    def finish(self, run: Waiting) -> None:
        self._last_seconds[run.student] = time.monotonic() - self.running.pop(run)
