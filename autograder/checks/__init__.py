"""What tests call. Each takes the student's work first, and returns or raises `Wrong`."""

from autograder.checks.algorithms.estimators import estimator
from autograder.checks.algorithms.gradients import gradient
from autograder.checks.algorithms.neighbors import knn
from autograder.checks.core.choices import choice
from autograder.checks.core.failure import Wrong, part_credit
from autograder.checks.core.functions import call, function
from autograder.checks.core.functions import earlier as earlier  # For bundles of format 1.
from autograder.checks.core.plots import plot
from autograder.checks.core.scores import record_score
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.values import any_of, shape
from autograder.checks.data.datasets import dataset
from autograder.checks.deep_learning.backward_passes import backward
from autograder.checks.deep_learning.evaluations import evaluation
from autograder.checks.deep_learning.layers import layer
from autograder.checks.deep_learning.networks import network
from autograder.checks.deep_learning.trained_models import trained
from autograder.checks.deep_learning.training_steps import training_step
from autograder.checks.experiments.lucky_splits import split
from autograder.checks.experiments.slips import value
from autograder.checks.metrics.computed_values import computed
from autograder.checks.metrics.cross_validation import cross_validation
from autograder.checks.metrics.held_out import holdout
from autograder.checks.metrics.outputs import confusion, predictions
from autograder.checks.metrics.reported import metric
from autograder.checks.metrics.score_tables import scores
from autograder.checks.metrics.threshold_choice import threshold
from autograder.checks.metrics.transformed_rows import preprocessing
from autograder.checks.models.columns import columns
from autograder.checks.models.fitted import model
from autograder.checks.models.leaks import no_leak
from autograder.checks.models.predictors import predict, predictor
from autograder.checks.models.searches import best, search
from autograder.checks.unsupervised.clusterings import clusters, kmeans, silhouette
from autograder.checks.unsupervised.projections import components

# Bundles of format 1 hold tests that call it by this name.
beside = run_in_student_process

__all__ = [
    "Wrong",
    "any_of",
    "backward",
    "best",
    "call",
    "choice",
    "clusters",
    "columns",
    "components",
    "computed",
    "confusion",
    "cross_validation",
    "dataset",
    "estimator",
    "evaluation",
    "function",
    "gradient",
    "holdout",
    "kmeans",
    "knn",
    "layer",
    "metric",
    "model",
    "network",
    "no_leak",
    "part_credit",
    "plot",
    "predict",
    "predictions",
    "predictor",
    "preprocessing",
    "record_score",
    "run_in_student_process",
    "scores",
    "search",
    "shape",
    "silhouette",
    "split",
    "threshold",
    "trained",
    "training_step",
    "value",
]
