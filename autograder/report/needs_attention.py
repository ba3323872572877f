"""Lists what needs a person's attention, most urgent first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from autograder.gradebook import Gradebook, Standing
from autograder.model.result import Flag
from autograder.report.text import counted
from autograder.report.verdicts import Tone

# A test is suspect once this share of a class, and this many students, fail it.
SUSPECT_SHARE = 0.8
SUSPECT_COUNT = 3

FLAG_TITLES = {
    "broken_test": "Broken test",
    "timeout": "Timed out",
    "crash": "Crashed",
    "limit": "Hit a limit",
    "stale_output": "Passed only when saved",
    "live_pass": "Passed only in the student's process",
    "changed_data": "Passed only with changed data",
}


@dataclass(frozen=True)
class AttentionItem:
    """One thing that needs attention, and the students whom it concerns."""

    text: str
    students: Sequence[Standing] = ()


@dataclass(frozen=True)
class AttentionGroup:
    """The items of one kind, under a heading."""

    title: str
    tone: Tone
    items: list[AttentionItem]

    @property
    def count(self) -> int:
        """The number of students concerned, or of items if they name none."""
        students = {s.student for item in self.items for s in item.students}
        return len(students) or len(self.items)


def open_flags(standing: Standing) -> list[Flag]:
    """The flags that nobody has dealt with by giving their question a score."""
    if not standing.flags:
        return []
    settled = {
        q.name
        for q in standing.questions
        if q.mark and q.score is not None and not q.answer_changed
    }
    return [flag for flag in standing.flags if flag.question not in settled]


def needs_attention(
    gradebook: Gradebook, standings: Sequence[Standing], titles: Mapping[str, str]
) -> list[AttentionGroup]:
    graded = [s for s in standings if s.status == "graded"]
    not_graded = ((s.reason, s) for s in standings if s.status != "graded")
    flags = [(flag, s) for s in standings for flag in open_flags(s)]
    attention = [
        AttentionGroup("Not graded", "none", _grouped(not_graded)),
        AttentionGroup("Nearly everybody fails", "none", list(_suspect_tests(graded, titles))),
        *(
            AttentionGroup(
                title,
                "partial",
                _grouped((_flag_text(f, titles), s) for f, s in flags if f.kind == kind),
            )
            for kind, title in FLAG_TITLES.items()
        ),
        AttentionGroup(
            "To check", "partial", _grouped((n, s) for s in standings for n in s.attention)
        ),
        AttentionGroup(
            "Not matched", "partial", [AttentionItem(name) for name in gradebook.unmatched()]
        ),
        AttentionGroup("Kept apart", "partial", [*map(AttentionItem, gradebook.kept_apart())]),
        AttentionGroup("Missing", "partial", [AttentionItem(name) for name in gradebook.missing()]),
        AttentionGroup("To mark", "waiting", list(_unmarked(graded, titles))),
    ]
    return [group for group in attention if group.items]


def _flag_text(flag: Flag, titles: Mapping[str, str]) -> str:
    return _about(flag.question, flag.message, titles) if flag.question else flag.message


def _about(question: str, text: str, titles: Mapping[str, str]) -> str:
    title = titles.get(question, question)
    return f"{title} \N{EN DASH} {text}" if ":" in title else f"{title}: {text}"


def _grouped(pairs: Iterable[tuple[str, Standing]]) -> list[AttentionItem]:
    students: dict[str, dict[str, Standing]] = defaultdict(dict)
    for text, standing in pairs:
        students[text][standing.student] = standing
    items = [AttentionItem(text, list(group.values())) for text, group in students.items()]
    return sorted(items, key=lambda item: -len(item.students))


def _suspect_tests(
    graded: Sequence[Standing], titles: Mapping[str, str]
) -> Iterator[AttentionItem]:
    failures = Counter(
        (q.name, case) for s in graded for q in s.questions if q.failed for case in set(q.failed)
    )
    for (question, case), count in failures.most_common():
        if count >= max(SUSPECT_COUNT, SUSPECT_SHARE * len(graded)):
            text = f"{count:,} of {len(graded):,} fail {case}. Check the test and the wording."
            yield AttentionItem(_about(question, text, titles))


def _unmarked(graded: Sequence[Standing], titles: Mapping[str, str]) -> Iterator[AttentionItem]:
    waiting = Counter(question for s in graded for question in s.unmarked)
    for question, count in waiting.items():
        text = f"{counted(count, 'answer')} to mark with `autograder review`"
        yield AttentionItem(_about(question, text, titles))
