"""Records which answer each marker has open, so that the others are handed different ones."""

import time
from dataclasses import dataclass

from autograder.gradebook.store import Store

# A tab renews its claim twice a minute, or once a minute while it is in the background.
CLAIM_SECONDS = 150


@dataclass(frozen=True)
class Claim:
    """An answer that is open in one browser tab. It steers other markers, and locks nothing."""

    tab: str
    marker: str
    question: str
    student: str


class Claims:
    """The claims of one folder. To choose an answer and claim it, hold `Gradebook.locked`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of_others(self, tab: str, question: str) -> dict[str, str]:
        """The marker of each student whose answer is open in another tab."""
        sql = "SELECT student, marker FROM claims WHERE question = ? AND tab != ? AND until > ?"
        return dict(self._store.run(sql, question, tab, time.time()))

    def take(self, claim: Claim) -> None:
        """Make or renew the tab's claim, in place of any that it had."""
        now = time.time()
        values = claim.tab, claim.marker, claim.question, claim.student, now + CLAIM_SECONDS
        with self._store.transaction():
            self._store.run("DELETE FROM claims WHERE until <= ?", now)
            self._store.run("REPLACE INTO claims VALUES (?, ?, ?, ?, ?)", *values)

    def release(self, tab: str) -> None:
        self._store.run("DELETE FROM claims WHERE tab = ?", tab)
