"""How an answer did, as a colour and in words."""

from typing import Literal

from autograder.gradebook import QuestionStanding

Tone = Literal["full", "partial", "none", "waiting"]


def tone_of(question: QuestionStanding) -> Tone:
    if question.score is None:
        return "waiting"
    if not question.possible:
        return "none" if question.failed else "full"
    if round(question.possible - question.score, 6) <= 0:
        return "full"
    return "partial" if question.score > 0 else "none"


def verdict_of(question: QuestionStanding) -> str:
    return {
        "full": "Full marks",
        "partial": "Partly right",
        "none": "No points",
        "waiting": "Not marked yet",
    }[tone_of(question)]
