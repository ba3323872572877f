"""What a model is made of. Each public function takes one trip to the student's process."""

import contextlib
import functools
import itertools
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.experiments.batch_history import has_learnt

# Where scikit-learn's wrappers keep their model, fitted or else as it was given.
_WRAPPED = ("estimator_", "regressor_", "estimator", "regressor")


def stages(model: Any) -> list[Any]:
    """The steps of a pipeline, however nested, or of a search's winner. Else the model alone."""
    return run_in_student_process(_stages, model)


def _stages(model: Any) -> list[Any]:
    model = getattr(model, "best_estimator_", model)
    if not hasattr(model, "steps") or not hasattr(model, "named_steps"):
        return [model]
    steps = [step for _, step in model.steps if step is not None and not isinstance(step, str)]
    return [stage for step in steps for stage in _stages(step)] or [model]


def unwrapped(model: Any) -> Any:
    """The model with its last stage, a wrapper such as a threshold, replaced by what that wraps."""
    return run_in_student_process(_unwrapped, model)


def _unwrapped(model: Any) -> Any:
    from sklearn.pipeline import make_pipeline

    *front, wrapper = _stages(model)
    held = (getattr(wrapper, name, None) for name in _WRAPPED)
    inner = next((each for each in held if each is not None), wrapper)
    inner = inner.estimator if type(inner).__name__ == "FrozenEstimator" else inner
    return make_pipeline(*front, inner)


def _members(stage: Any) -> list[Any]:
    """What a ColumnTransformer applies to its columns. Any other stage is its own only member."""
    if not hasattr(stage, "transformers_"):
        return [stage]
    parts = [part for _, part, columns in stage.transformers_ if np.size(columns)]
    return [member for part in parts for member in _stages(part)]


# A class and its bases as dotted names, nearest first. The judge may not have imported them.
Lineage = list[str]


def lineages(model: Any) -> list[tuple[Lineage, list[Lineage]]]:
    """For each stage, its own lineage and those of its members."""
    return run_in_student_process(_lineages, model)


def _lineages(model: Any) -> list[tuple[Lineage, list[Lineage]]]:
    def lineage(thing: Any) -> Lineage:
        return [dotted(base) for base in type(thing).__mro__]

    return [(lineage(stage), list(map(lineage, _members(stage)))) for stage in _stages(model)]


def dotted(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def title(lineage: Lineage) -> str:
    return lineage[0].rpartition(".")[2]


def settings(model: Any, keys: list[str]) -> dict[str, Any]:
    """Each setting as the last stage that has it holds it. One that none has is left out.

    A key may be a path, as in `estimator__C`, or start with a step's class, as in `pca__whiten`.
    """
    return run_in_student_process(_settings, model, keys)


def _settings(model: Any, keys: list[str]) -> dict[str, Any]:
    members = [member for stage in _stages(model) for member in _members(stage)]
    found = {}
    for member, key in itertools.product(members, keys):
        path = key.removeprefix(f"{type(member).__name__.lower()}__")
        with contextlib.suppress(AttributeError):
            found[key] = functools.reduce(_setting, path.split("__"), member)
    return found


def _setting(owner: Any, name: str) -> Any:
    return getattr(owner if hasattr(owner, name) else _stages(owner)[-1], name)


def predicts_otherwise(model: Any, X: Any) -> str:
    """The library's class whose predictions the student's own code has changed, or ""."""
    return str(run_in_student_process(_predicts_otherwise, model, X))[:60]


def _predicts_otherwise(model: Any, X: Any) -> str:
    changed = (replaced_class(stage, [X]) for stage in _stages(model))
    return next((kind.__name__ for kind in changed if kind), "")


def replaced_class(model: Any, tables: Iterable[Any]) -> type | None:
    """The library's class whose predictions, on these rows or made-up ones, this model changes."""
    kind = next(each for each in type(model).__mro__ if each.__module__ != "__main__")
    if not hasattr(kind, "predict"):
        return None
    methods = (value for base in kind.__mro__ for value in vars(base).values())
    if any(getattr(value, "__module__", "") == "__main__" for value in methods):
        return kind
    own = {name for name in getattr(model, "__dict__", ()) if callable(getattr(kind, name, 0))}
    if not own and kind is type(model):
        return None
    plain: Any = object.__new__(kind)
    vars(plain).update({k: v for k, v in vars(model).items() if k not in own})
    made_up = np.random.default_rng(0).random((40, getattr(plain, "n_features_in_", 1)))
    pairs = ((_answers(model, X), _answers(plain, X)) for X in (made_up, *tables))
    return (
        kind
        if any(len(a) != len(b) or not all(map(np.array_equal, a, b)) for a, b in pairs)
        else None
    )


def _answers(model: Any, X: Any) -> list[Any]:
    """Its predictions, its probabilities and its score on some labels, as far as it gives them."""
    found = []
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
        found.append(model.predict(X))
        found.append(model.score(X, np.roll(found[0], 1)))
        found.append(model.predict_proba(X))
    return found


def is_fitted(model: Any) -> bool | None:
    """Whether it is fitted; None if it is not a model at all."""
    return run_in_student_process(_is_fitted, model)


def _is_fitted(model: Any) -> bool | None:
    if not hasattr(model, "fit"):
        return None
    last = _stages(model)[-1]
    if getattr(last, "named_steps", None) == {}:  # scikit-learn 1.5 raises if asked.
        return False
    if hasattr(last, "__sklearn_is_fitted__"):
        return bool(last.__sklearn_is_fitted__())
    # A class of the student's own need not follow scikit-learn's naming.
    learnt = has_learnt(last)
    return learnt or not hasattr(last, "get_params")
