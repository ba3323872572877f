"""Checks a k-nearest-neighbours function written from scratch."""

import functools
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from autograder.checks.algorithms.neighbor_mistakes import diagnose
from autograder.checks.algorithms.neighbor_problems import Problem, problems
from autograder.checks.core import bans, calls
from autograder.checks.core.failure import Wrong
from autograder.checks.core.repairs import with_repair
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.values import named
from autograder.checks.core.wrappers import run_beside_wrapped
from autograder.checks.models.predictors import caller, one_label, plain, require_function

READY_MADE = (
    "sklearn.neighbors",
    "sklearn.metrics.pairwise_distances_argmin",
    "sklearn.metrics.pairwise_distances_argmin_min",
    "scipy.spatial.KDTree",
    "scipy.spatial.cKDTree",
    "scipy.cluster.vq",
    "annoy",
    "faiss",
    "hnswlib",
    "pynndescent",
)


def knn(
    function: Any,
    *,
    default_k: int | None = None,
    labels: Sequence[Any] = (0, 1, 2, 3, 4, 7, 12),
    banned: bans.Names = READY_MADE,
    seed: int = 0,
    name: str = "Your function",
    mistakes: Mapping[str, Callable[..., Any]] | None = None,
) -> None:
    """Check `function(X_train, y_train, x_new, k)`: a majority vote, by Euclidean distance.

    It is called on generated problems whose classes come from `labels`, and every valid way to
    break a tie passes. `mistakes` maps a phrase to a function that makes that mistake.
    """
    require_function(function, name)
    if len(set(labels)) < 2:
        raise ValueError("checks.knn needs at least two labels.")
    batch = problems(seed, default_k, tuple(labels))
    try:
        answers, changed = _ask(function, batch, name, bans.dotted(banned))
    except Wrong:
        raise
    except Exception:
        _explain_error(function, batch, name)
        raise
    failed = _failures(batch, answers)
    if failed:
        wrong = _example(*_shrink(function, *failed[0], name), name)
        if all(problem.by_default for problem, _ in failed):
            raise named(f"k does not default to {default_k}", wrong)
        if label := diagnose(batch, answers, mistakes or {}):
            raise named(label, wrong)
        raise _with_repair(wrong, function, batch, failed, name) or wrong
    if changed:
        raise Wrong(
            f"{name} changes the arrays that it is given, which spoils them for the next call.",
            "changes its arguments",
        )


@functools.lru_cache(maxsize=64)
def _packed(batch: tuple[Problem, ...]) -> bytes:
    """The calls, pickled once, since every student gets the same ones."""
    return pickle.dumps([problem.call for problem in batch])


def _ask(
    function: Any, batch: tuple[Problem, ...], name: str, banned: tuple[str, ...] = ()
) -> tuple[list[Any], bool]:
    """Its label for each problem, and whether it changed an argument."""
    send = run_beside_wrapped if banned else run_in_student_process
    returned, changed, used = send(_run, function, _packed(batch), banned)
    bans.refuse(used, name)
    if len(returned) != len(batch):
        raise Wrong(f"{name} did not answer every problem.")
    return [one_label(label, name) for label in returned], changed


def _run(function: Any, packed: bytes, banned: tuple[str, ...]) -> tuple[Any, bool, list[str]]:
    call, batch = caller(function), pickle.loads(packed)
    before = [array.tobytes() for *arrays, _ in batch for array in arrays]
    # Watching slows every call, so only a sample from small to large is watched.
    watched = [*batch[:: len(batch) // 4 + 1], max(batch, key=lambda each: each[0].size)]
    with bans.watch(banned) as used:
        for X, y, query, options in watched if banned else ():
            call(X.copy(), y.copy(), query.copy(), options)
            if used:
                return [], False, used
    returned = [plain(call(*arguments)) for arguments in batch]
    return returned, before != [a.tobytes() for *arrays, _ in batch for a in arrays], used


def _with_repair(
    wrong: Wrong, function: Any, batch: Sequence[Problem], failed: list[Any], name: str
) -> Wrong | None:
    def are_right(results: Mapping[int, Any]) -> bool:
        return all(one_label(got, name) in batch[at].answers for at, got in results.items())

    # The fewer labels are right, the fewer edits find one by chance.
    hardest = max((p for p, _ in failed), key=lambda p: len(set(p.y)) - len(p.answers))
    position = next(at for at, problem in enumerate(batch) if problem is hardest)
    return with_repair(wrong, _one_by_one(function, batch, name), position, are_right)


def _one_by_one(function: Any, batch: Sequence[Problem], name: str) -> calls.CallResults:
    return calls.run(function, [(problem.call, {}) for problem in batch], name, driver=_call_once)


def _explain_error(function: Any, batch: tuple[Problem, ...], name: str) -> None:
    """Say on which problem it raises, since the student has never seen that input."""
    run = _one_by_one(function, batch, name)
    if run.error:
        given = _described(batch[len(run.results)])
        raise Wrong(f"With {given}, {name} raises {run.error}.", "raises an error") from None


def _call_once(function: Any, *arguments: Any) -> Any:
    return caller(function)(*arguments)


def _shrink(function: Any, problem: Problem, answer: Any, name: str) -> tuple[Problem, Any]:
    while simpler := problem.smaller():
        try:
            answers = _ask(function, simpler, name)[0]
        except Exception:  # The failure in hand is still a true one.
            break
        failed = _failures(simpler, answers)
        if not failed:
            break
        problem, answer = failed[0]
    return problem, answer


def _failures(batch: Sequence[Problem], answers: list[Any]) -> list[tuple[Problem, Any]]:
    return [
        (p, answer) for p, answer in zip(batch, answers, strict=True) if answer not in p.answers
    ]


def _described(problem: Problem) -> str:
    k = "k left out" if problem.by_default else f"k={problem.k}"
    if problem.X.size > 40:
        return f"{len(problem.y)} training rows of {problem.query.size} features and {k}"
    X, query = (np.round(array, 6).tolist() for array in (problem.X, problem.query))
    return f"X_train={X}, y_train={problem.y.tolist()}, x_new={query} and {k}"


def _example(problem: Problem, answer: Any, name: str) -> Wrong:
    right = " or ".join(map(str, sorted(problem.answers)))
    return Wrong(f"With {_described(problem)}, {name} returns {answer}, but should return {right}.")
