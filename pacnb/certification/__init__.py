"""Certificates for your own fitted models and predictions.

Shared parameters
-----------------
X : array, sparse matrix, data frame or list
    The inputs of the rows that are scored.
y : array
    Their labels: strings or whole numbers, or any outcomes if `loss` is a function.
holdout : bool
    Whether `X` and `y` are rows that the model has never seen. If not, they are its training rows,
    and each member of the ensemble is scored on those that are out of its bag.
bound : str, optional
    A bound for votes, by a name that `pacnb.vote_bound` knows. With many classes, try
    ``"plurality"``.
optimize : bool
    Whether to tune the weights of the vote to lower the bound. They are equal otherwise. On a
    hold-out set the bound is then that of `certified_vote`, unless you name another.
X_train : array or data frame, optional
    All the rows that the model was fitted on, in the form of `X`. A leak is then refused, and a
    hold-out row that equals one of them is allowed for.
loss : function, matrix, ErrorOn or ClippedError, optional
    What to bound on a hold-out set, in place of the error rate. It is a function
    ``loss(y, predicted)`` that gives a number for each row, and so serves regressors too; or a
    matrix of costs, true class × predicted class, in the order of ``model.classes_``; or
    ``pacnb.ErrorOn(label)``, the share of that class that is missed; or
    ``pacnb.ClippedError(low, high)``, the error of a regressor.
loss_range : (float, float), optional
    The least and the largest loss that *any* row could have, stated without looking at these. A
    function needs it, unless it gives `bool`.
groups_train : array, optional
    The groups of the training rows. It is required with `groups`, and may share none with them.
candidates : int
    The number K of settings, models or prompts among which this one was chosen by looking at the
    scored rows. All must have been fixed beforehand. Each gets δ/K, so the confidence stays 1 − δ.
"""

from pacnb.arguments import describe
from pacnb.certification.comparing import Comparison, compare_models
from pacnb.certification.folds import FoldVote, cross_certify
from pacnb.certification.losses import certify_best, certify_losses
from pacnb.certification.models import (
    CertifiedPredictor,
    certified_predictor,
    certified_vote,
    certify,
    certify_predictions,
)
from pacnb.certification.one_classifier import certify_by_agreement, certify_by_margins
from pacnb.certification.planning import rows_needed
from pacnb.certification.scoring import ClippedError, ErrorOn

__all__ = describe(globals())
