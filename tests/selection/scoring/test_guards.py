"""``losses_``, and a dict ``tol``."""

import numpy as np
import pytest
from sklearn.datasets import make_friedman1, make_moons
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from selection_runs import fit_selector, partial_fit_chunks
from skteach import TeachingSetRegressor, TeachingSetSelector, score_set_size
from skteach._selection.scoring.guards import find_deciding_score


@pytest.fixture(scope="module")
def moons():
    X, y = make_moons(4000, noise=0.3, random_state=0)
    return X, np.array(["no", "yes"])[y]


def get_bounds(model):
    return {name: entry["bound"] for name, entry in model.losses_.items()}


@pytest.mark.parametrize(
    "learner, scoring, expected",
    [
        (SVC(), None, {"accuracy": 0.02, "balanced_accuracy": 0.08, "roc_auc": 0.02}),
        (
            SVC(class_weight="balanced"),
            "f1_macro",
            {"f1_macro": 0.02, "weighted_accuracy": 0.02, "balanced_accuracy": 0.08}
            | {"recall[no]": 0.08, "recall[yes]": 0.08, "roc_auc": 0.02},
        ),
    ],
)
def test_losses_lists_each_guarded_score_within_its_bound(moons, learner, scoring, expected):
    selector = fit_selector(learner, *moons, tol=0.02, scoring=scoring)
    assert get_bounds(selector) == expected and list(selector.losses_) == list(expected)
    assert all(each["loss"] + each["std"] <= each["bound"] for each in selector.losses_.values())
    assert next(iter(selector.losses_.values()))["std"] == selector.loss_std_


@pytest.mark.parametrize(
    "learner, noise, expected",
    [
        (Ridge(), lambda rng: rng.laplace(size=3000), {"relative_absolute_error": 0.04}),
        (Ridge(), lambda rng: 40.0 * (rng.random(3000) < 0.02), {"relative_absolute_error": 0.01}),
        (Ridge(), lambda rng: rng.choice([-2, 2], 3000), {}),
        (PoissonRegressor(alpha=0), lambda rng: rng.choice([-2, 2], 3000), {"score": 0.01}),
        (
            GridSearchCV(Ridge(), {"alpha": [1]}, scoring="neg_mean_squared_error", cv=2),
            lambda rng: rng.choice([-2, 2], 3000),
            {},
        ),
    ],
)
def test_target_decides_which_regression_scores_are_guarded(learner, noise, expected):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    y = 30 + X @ [1, 2, 2] + noise(rng)
    model = TeachingSetRegressor(learner, warm_start=True, random_state=0)
    for _ in range(2):  # The second fit reuses the first.
        assert get_bounds(model.fit(X, y)) == {"r2": 0.01, "bias": 0.04} | expected


def test_zero_inflated_y_does_not_prevent_selection():
    X, y = make_friedman1(20_000, 5, noise=1, random_state=0)
    model = TeachingSetRegressor(Ridge(), random_state=0).fit(X, np.maximum(y - 20, 0))
    assert len(model.sample_indices_) < 2000


def test_own_score_is_weighted():
    rng = np.random.default_rng(0)
    X, is_noise = rng.normal(size=(3000, 2)), np.arange(3000) % 2 == 0
    y = np.where(is_noise, rng.exponential(20, 3000), np.exp(1 + X @ [0.4, 0.2]))
    model = TeachingSetRegressor(PoissonRegressor(), tol={"score": 0.01}, random_state=0)
    weights = np.where(is_noise, 1e-6, 1)
    expected = PoissonRegressor().fit(X, y, weights).score(X, y, weights)
    assert model.fit(X, y, weights).score(X, y, weights) > expected - 0.02


def test_dict_tol_guards_recall_of_small_class(moons):
    selector = fit_selector(SVC(), moons[0][:400], moons[1][:400], tol={"recall[yes]": 0.2})
    assert get_bounds(selector) == {"recall[yes]": 0.2}


def test_losses_names_score_that_required_all_samples(moons):
    selector = fit_selector(DecisionTreeClassifier(min_samples_leaf=700), *moons, tol=0.001)
    deciding = selector.losses_[find_deciding_score(selector.losses_)]
    assert (selector.stop_reason_, selector.loss_estimate_) == ("all_rows", 0)
    assert deciding["loss"] + deciding["std"] > deciding["bound"]


def test_losses_is_empty_without_validation_set(moons):
    assert fit_selector(SVC(), *moons, strategy="support").losses_ == {}


def test_verbose_names_deciding_score(moons, capsys):
    selector = fit_selector(SVC(), *moons, verbose=1)
    last_line = [line for line in capsys.readouterr().err.splitlines() if "Teaching" in line][-1]
    assert f"deciding={find_deciding_score(selector.losses_)}" in last_line


def test_dict_tol_guards_only_its_scores(moons):
    def return_constant(*_):
        return 1.0

    unguarded = fit_selector(SVC(), *moons, scoring=return_constant, tol={"return_constant": 0.01})
    assert unguarded.n_iter_ <= 3 and get_bounds(unguarded) == {"return_constant": 0.01}
    strict = fit_selector(SVC(), *moons, tol={"accuracy": 0.5, "roc_auc": 0.005})
    assert get_bounds(strict) == {"accuracy": 0.5, "roc_auc": 0.005}
    assert find_deciding_score(strict.losses_) == "roc_auc" and strict.n_iter_ > 3


def test_dict_tol_takes_names_of_losses_and_of_custom_scorers(moons):
    scorer, learner = (
        make_scorer(fbeta_score, beta=2, pos_label="yes"),
        SVC(class_weight="balanced"),
    )
    bounds = get_bounds(fit_selector(learner, *moons, tol=0.03, scoring=scorer))
    assert get_bounds(fit_selector(learner, *moons, tol=bounds, scoring=scorer)) == bounds


def test_dict_tol_is_in_unit_of_its_scorer():
    X, y = make_friedman1(4000, noise=1, random_state=0)
    small, large = (
        TeachingSetRegressor(
            Ridge(), tol={"neg_mean_squared_error": 0.25 * scale**2}, random_state=0
        ).fit(X, scale * y)
        for scale in (1, 1024)
    )
    assert len(small.sample_indices_) < 1000
    np.testing.assert_array_equal(small.sample_indices_, large.sample_indices_)


def test_dict_tol_works_with_multiclass_roc_auc_streams_and_warm_starts(make_dataset):
    X, y, *_ = make_dataset(3000, n_classes=3)
    selector = TeachingSetSelector(
        LogisticRegression(), tol={"roc_auc": 0.02}, warm_start=True, random_state=0
    )
    prefix = selector.fit(X[:2500], y[:2500]).sample_indices_
    np.testing.assert_array_equal(selector.fit(X, y).sample_indices_[: len(prefix)], prefix)
    assert (
        get_bounds(selector)
        == get_bounds(partial_fit_chunks(selector, X, y, 2))
        == {"roc_auc": 0.02}
    )
    assert len(selector.set_params(tol=0.02).fit(X, y).losses_) == 3


@pytest.mark.parametrize(
    "params, message",
    [
        ({"tol": {}}, "empty dict"),
        ({"tol": {"acuracy": 0.1}}, "tol has the key 'acuracy'"),
        ({"tol": {"accuracy": 0}}, r"tol\['accuracy'\] must be a positive number"),
        ({"tol": {"bias": 0.1}}, r"tol has \['bias'\], but this learner and data have only"),
        ({"tol": {"bias": 0.1}, "reference": 0.9}, r"tol has \['bias'\]"),
        ({"tol": {"accuracy": 0.1}, "strategy": "set_cover"}, "needs strategy='adaptive'"),
    ],
)
def test_invalid_dict_tol_raises(moons, params, message):
    with pytest.raises(ValueError, match=message):
        fit_selector(SVC(), *moons, **params)


def test_size_scorer_ranks_candidates_of_a_search(moons):
    pipeline = make_pipeline(StandardScaler(), TeachingSetSelector(calibrate=False, random_state=0))
    grid = {"teachingsetselector__tol": [0.005, 0.1]}
    search = GridSearchCV(pipeline, grid, scoring=score_set_size, cv=2).fit(*moons)
    assert search.best_params_ == {"teachingsetselector__tol": 0.1}
    assert search.score(*moons) == -len(search.best_estimator_[-1].sample_indices_)
    with pytest.raises(TypeError, match="got SVC"):
        score_set_size(SVC())
