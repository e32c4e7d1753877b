"""scikit-learn's estimator checks."""

import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from skteach import TeachingSetRegressor, TeachingSetSampler, TeachingSetSelector

pytestmark = pytest.mark.filterwarnings("ignore:TeachingSet.* drops no rows")

# Without break_ties, SVC's predict and decision_function can disagree.
LEARNERS = [SVC(break_ties=True), LogisticRegression(), DecisionTreeClassifier()]

# The checks that are expected to fail, each with its reason.
EXPECTED_FAILURES = {
    f"check_sample_weight_equivalence_on_{input_format}_data": "Duplicates change the random draws."
    for input_format in ("dense", "sparse")
}


@parametrize_with_checks(
    [
        estimator_class(learner)
        for estimator_class in (TeachingSetSelector, TeachingSetSampler)
        for learner in LEARNERS
    ]
    + [TeachingSetSelector(strategy="support"), TeachingSetSampler(SVR())]
    + [
        TeachingSetRegressor(),
        TeachingSetRegressor(Ridge()),
        TeachingSetRegressor(Ridge(), reweight=True),
        TeachingSetSelector(LogisticRegression(), reweight=True, tol={"accuracy": 0.01}),
        TeachingSetRegressor(strategy="support"),
        TeachingSetSelector(LogisticRegression(), committee=[GaussianNB(), LEARNERS[2]]),
    ],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks(
    [
        TeachingSetSelector(committee="auto"),
        TeachingSetRegressor(committee="auto"),
        TeachingSetSampler(committee="auto"),
        TeachingSetRegressor(Ridge(), committee=[Ridge(), SVR()]),
        TeachingSetSampler(committee=LEARNERS[1:]),
    ],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_estimator_checks_with_committee(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("learner", LEARNERS[:2])
@pytest.mark.parametrize(
    "check_name",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_global_output_transform_pandas",
        "check_param_validation",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_checks_omitted_by_check_estimator(check_name, learner):
    getattr(estimator_checks, check_name)("TeachingSetSelector", TeachingSetSelector(learner))
