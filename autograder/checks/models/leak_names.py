"""Names a leak that an experiment has shown, by what differed between two runs of the notebook."""

import contextlib
import re
import zlib
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.torch_values import is_module, to_numpy
from autograder.checks.data.rows import Array
from autograder.checks.experiments import lab, origins, tables
from autograder.checks.experiments.changes import Change
from autograder.checks.experiments.watcher import Place, Watcher

# What a step does, by the words of its statement or the name of its class.
_STEPS = {
    "imputing": "imput|fillna|interpolate|nan_to_num|nanme|isnan",
    "selecting features": "select|rfe|corr|kbest|importance",
    "reducing the features": "pca|svd|nmf|component",
    "encoding": "encod|vectori[sz]|tfidf|groupby",
    "resampling": "smote|sampler|resample",
    "scaling": r"scal|normali[sz]|standard|\b(mean|std|min|max|var|mu|sigma|ptp)\b",
}
_SCORING = "score|predict|acc|loss|error|eval"
_FEW = 0.05
_TUNED = "tuned on the test rows"
_BY_FOLDS = "Choose by cross-validation, or on a part of the training rows."
_ADVICE = "Split first, and learn it from the training rows alone."


class Event(NamedTuple):
    """A table that a statement made, or a fit that it ran."""

    step: int
    # The table's variable, or the estimator's class.
    name: str
    place: Place
    words: str
    # A code for each row: of the table or the fit's `X`, and of the fit's other arguments.
    rows: Array
    others: Array
    # For a table, its fingerprint. For a fit, "model" if it made a part of that, or else "fit".
    role: str


def history(model: Any) -> list[Event]:
    return [Event(*each) for each in lab.ask_watcher(_history, model) or ()]


def _history(watcher: Watcher, model: Any) -> list[tuple[Any, ...]]:
    def codes(*values: Any) -> Array:
        found = [tables.sketch(each).row_keys for each in values if tables.size_of(each)]
        return np.concatenate([np.zeros(0, np.uint64), *found])

    parts = {id(part) for part in origins.parts_of(model, 4)}
    calls = {fit.call for key, fit in watcher.last_fits.items() if key in parts}
    events: list[tuple[Any, ...]] = [
        (s.step, s.name, s.place, " ".join(s.words), s.table.row_keys, codes(), s.table.fingerprint)
        for s in watcher.seen
    ]
    for fit in watcher.fits:
        role = "model" if fit.call in calls else "fit"
        with contextlib.suppress(Exception):
            events.append(
                (fit.step, fit.kind, fit.place, "", codes(fit.X), codes(*fit.others), role)
            )
    return sorted(events, key=lambda event: (event[0], event[6] not in ("model", "fit")))


def _by_key(events: list[Event]) -> dict[object, Event]:
    """Each event, under a key that it has in another run too. One name can hold several tables."""
    counts: Counter[object] = Counter()
    found: dict[object, Event] = {}
    for event in events:
        key = event.step, event.name, len(event.rows)
        counts[key] += 1
        found[key, counts[key]] = event
    return found


def trained_on_test_rows(X_test: Any, name: str) -> Wrong | None:
    """The failure for a model that learnt batches of these rows in an unchanged run."""
    count, place = lab.ask_watcher(_learnt_from, X_test) or (0, None)
    if count <= (tables.size_of(X_test) or (0,))[0] / 20:  # A few may be twins of training rows.
        return None
    return trained(name, place)


def trained(name: str, place: Place | None) -> Wrong:
    said = f"{name} was trained on test rows, which is a leak. Train on the training rows only."
    return _wrong(said, "trained on the test rows", place)


def _learnt_from(watcher: Watcher, X: Any) -> tuple[int, Place | None]:
    return watcher.batch_rows.among(X)


def learnt_tables(test_size: int) -> dict[str, Place]:
    """By fingerprint: where each table as long as the test set was learnt, beside other rows."""
    return lab.ask_watcher(_learnt_tables, test_size) or {}


def _learnt_tables(watcher: Watcher, size: int) -> dict[str, Place]:
    found = {}
    for seen in watcher.seen if len(watcher.batch_rows) > size else ():
        if len(seen.table) == size:
            with contextlib.suppress(Exception):  # The leak stands without this name.
                count, place = watcher.batch_rows.among(seen.table.copy)
                if place and count > size / 2:
                    found[seen.table.fingerprint] = place
    return found


def trained_on_prepared_rows(
    learnt: dict[str, Place], after: list[Event], name: str
) -> Wrong | None:
    """The failure if a learnt table changed with the test rows, as a scaled copy of them does."""
    changed = learnt.keys() - {event.role for event in after}
    return trained(name, min(learnt[key] for key in changed)) if changed else None


def use_of_test_rows(model: Any, change: Change, train: Any, name: str) -> Wrong | None:
    """The failure for the last statement behind the model that reads a table with test rows."""
    ends = [tables.sketch(each).fingerprint for each in train or () if tables.size_of(each)]
    found = lab.ask_watcher(_use_of_test_rows, model, change.to_json(), ends)
    if found is None:
        return None
    variable, is_whole, words, place = found
    if not is_whole and re.search(_SCORING, words):
        said = f"{name} was chosen by a score on the test rows, in `{variable}`, which is a leak."
        advice = "Choose a setting or an epoch by cross-validation, or on some training rows."
        return _wrong(f"{said} {advice}", _TUNED, place)
    holds = "holds the test rows too" if is_whole else "holds test rows"
    said = f"{name} takes something from `{variable}`, which {holds}, and that is a leak."
    advice = "Work out every statistic, rate and rule from the training rows alone."
    return _wrong(f"{said} {advice}", "a statistic saw the test rows", place)


def _use_of_test_rows(watcher: Watcher, model: Any, change: str, ends: list[str]) -> Any:
    located, namespace = Change.from_json(change), watcher.namespace
    held = {s.name: s.table for s in watcher.seen if s.table.fingerprint in located.targets}
    target = next((k for k, v in namespace.items() if v is model and k[0] != "_"), "")
    statements = origins.trace(watcher, target, [*ends, *located.targets], through_models=True)
    # A loop trains a model in place, without setting its variable.
    loops = (s for s in watcher.statements if s.place in watcher.batch_rows.training_places)
    for statement in (*statements, *(each for each in loops if target in each.words)):
        if any(word in held for word in statement.bound):
            continue  # It is the split, or comes before that.
        words = origins.with_called(statement.words, namespace)
        used = sorted((len(held[word]), word) for word in words if word in held)
        if used:
            return used[0][1], used[0][0] > located.test_size, " ".join(words), statement.place
    return None


def name_leak(
    before: list[Event], after: list[Event], change: Change, test_rows: int, name: str
) -> Wrong | None:
    """`before` is the history of an unchanged run, and `after` that of one with this change."""
    later = _by_key(after)
    moved = [
        (
            event,
            int((event.rows != other.rows).sum()),
            not np.array_equal(event.others, other.others),
        )
        for key, event in _by_key(before).items()
        if (other := later.get(key))
    ]
    fits = [each for each in moved if each[0].role in ("model", "fit") and (each[1] or each[2])]
    own = [each for each in fits if each[0].role == "model"]
    # In these, rows changed that are not the test's.
    spread = [e for e, count, _ in moved if count > test_rows and e.role not in ("model", "fit")]
    if early := [event for event in spread if event.role in change.targets]:
        return _preparation(early[0], fits, "before the split")
    for event, count, by_others in own:
        # Another split shares many rows with the test set. A few were only filled from it.
        if count <= test_rows and (count > _FEW * test_rows or by_others):
            return _fitted(event, count, change.test_size, test_rows, name)
    if spread and (own or not any(event.role == "model" for event in before)):
        return _preparation(spread[0], fits, "")
    for event, count, _ in moved:
        is_summary = (
            count and len(event.rows) < change.test_size and event.role not in ("model", "fit")
        )
        if is_summary and step_kind(event.words) and not re.search(_SCORING, event.words):
            return _preparation(event, [], "")
    for event, count, _ in fits:
        if "Search" in event.name and count:
            said = f"{name}'s settings come from a {event.name} that was fitted on test rows."
            return _wrong(f"{said} Search on the training rows alone.", _TUNED, event.place)
    return None


def weights_of(model: Any) -> int:
    """A checksum of the weights of a module that has running statistics, or else 0."""
    return int(run_in_student_process(_weights_of, model)) if is_module(model) else 0


def _weights_of(module: Any) -> int:
    if not any(name.endswith("running_mean") for name, _ in module.named_buffers()):
        return 0
    return zlib.crc32(b"".join(to_numpy(each).tobytes() for each in module.parameters()))


def ran_in_training_mode(name: str) -> Wrong:
    return _wrong(
        f"{name} was run on the test rows in training mode, so its batch norm has learnt their "
        "statistics, which is a leak. Call `eval()` before you score it.",
        "run on the test rows in training mode",
    )


def repeated_rows() -> Wrong:
    said = "Copies of test rows are among the training rows, as when rows are repeated before the"
    return _wrong(
        f"{said} split. Split first, and resample the training rows alone.",
        "resampling before the split",
    )


def unknown_leak(name: str) -> Wrong:
    return _wrong(
        f"{name} changes when your test rows do, so something in it came from them: a setting, a "
        "threshold or a number of epochs that scored best on them, a statistic, or their labels. "
        + _BY_FOLDS,
        _TUNED,
    )


def _preparation(table: Event, fits: list[tuple[Event, int, bool]], when: str) -> Wrong:
    steps = [fit for fit, _, _ in fits if fit.step <= table.step and step_kind(fit.name)]
    here = [fit for fit in steps if fit.step == table.step]
    source = (here or (steps[-1:] if "transform" in table.words else []) or [table])[0]
    kind = step_kind(source.name if source is not table else table.words) or "preprocessing"
    if when:
        said = f"This is {kind} {when}, so the test rows leak into the training rows."
        return _wrong(f"{said} {_ADVICE}", f"{kind} {when}", source.place)
    said = f"Your step for {kind} learnt from the test rows too, which is a leak. {_ADVICE}"
    return _wrong(said, f"{kind} saw the test rows", source.place)


def _fitted(fit: Event, count: int, test_size: int, changed: int, name: str) -> Wrong:
    if not count:
        said = f"{name} watched the test rows while it was fitted, so they chose when it stopped."
        advice = "Stop early on a part of the training rows."
        return _wrong(f"{said} {advice}", "stopped early on the test rows", fit.place)
    wrong = saw_test_rows(fit.name, len(fit.rows), test_size, count > 0.8 * changed, name)
    return _wrong(str(wrong), wrong.mistake, fit.place)


def saw_test_rows(kind: str, fitted: int, test_size: int, all_of_them: bool, name: str) -> Wrong:
    """The failure for an estimator of this class, whose `fitted` rows include test rows."""
    step, advice = step_kind(kind), "Fit on the training rows only."
    who, what = (f"{name}'s {kind}", step) if step else (name, "the model")
    if all_of_them and fitted <= test_size:
        return Wrong(
            f"{who} was fitted on the {fitted} test rows. {advice}", "fitted on the test rows"
        )
    if all_of_them:
        said = f"{who} was fitted on all {fitted} rows, so {what} saw the {test_size} test rows."
        return Wrong(f"{said} {advice}", f"{what} saw the test rows")
    said = f"{who} was fitted on another split, which holds some of your test rows."
    return Wrong(f"{said} {advice}", "fitted on another split")


def step_kind(words: str) -> str:
    """What these words say that a step does to the data, such as "scaling"; or ""."""
    return next((kind for kind, sign in _STEPS.items() if re.search(sign, words.lower())), "")


def _wrong(message: str, mistake: str, place: Place | None = None) -> Wrong:
    wrong = Wrong(message, mistake)
    wrong.place = place
    return wrong
