"""What tests call. Each check takes the student's thing first, and returns or raises `Wrong`."""

from .boundary import beside
from .datasets import dataset
from .estimators import estimator
from .failure import Wrong
from .functions import earlier, function
from .gradients import gradient
from .metrics import holdout, metric
from .models import model
from .neighbors import knn
from .outputs import confusion, predictions, preprocessing
from .plots import plot
from .predictors import predictor
from .score_tables import scores
from .searches import best, search
from .splits import split
from .values import any_of, shape, value

__all__ = [
    "Wrong",
    "any_of",
    "beside",
    "best",
    "confusion",
    "dataset",
    "earlier",
    "estimator",
    "function",
    "gradient",
    "holdout",
    "knn",
    "metric",
    "model",
    "plot",
    "predictions",
    "predictor",
    "preprocessing",
    "scores",
    "search",
    "shape",
    "split",
    "value",
]
