"""Remembers two facts about classes that scikit-learn works out again at every call."""

import functools
import inspect
import sys
from typing import Any


def install() -> None:
    """Each gives what the original would. They spare a small fit about a sixth of its time."""
    if sys.version_info < (3, 12):  # Later versions do this themselves.
        _cache_shadowed_dict()
    estimator = getattr(sys.modules.get("sklearn.base"), "BaseEstimator", None)
    if hasattr(estimator, "_get_param_names"):
        _cache_parameter_names(estimator)


def _cache_shadowed_dict() -> None:
    real = vars(inspect)["_shadowed_dict"]
    by_lineage = functools.lru_cache(1024)(lambda lineage: real(lineage[0]))

    def shadowed_dict(kind: type) -> Any:
        # A metaclass may make its classes unhashable, or equal to each other.
        return by_lineage(kind.__mro__) if type(kind) is type else real(kind)

    vars(inspect)["_shadowed_dict"] = shadowed_dict


def _cache_parameter_names(estimator: Any) -> None:
    real = estimator._get_param_names.__func__
    by_constructor = functools.lru_cache(1024)(lambda kind, _: real(kind))

    def parameter_names(kind: Any) -> list[str]:
        is_theirs = kind.__module__.startswith("sklearn.")
        return list(by_constructor(kind, kind.__init__) if is_theirs else real(kind))

    estimator._get_param_names = classmethod(parameter_names)
