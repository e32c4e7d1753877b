"""Estimators whose parameters differ between the supported versions of scikit-learn."""

from sklearn.linear_model import LogisticRegression


def make_logistic_regression(alpha, **params):
    """Return a LogisticRegression with penalty `alpha`, which is ``1 / C`` in scikit-learn 1.9."""
    model = LogisticRegression(**params)
    penalty = {"alpha": alpha} if "alpha" in model.get_params() else {"C": 1 / alpha}
    return model.set_params(**penalty)
