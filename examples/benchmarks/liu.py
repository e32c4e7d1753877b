"""The experiments of Liu et al., "Iterative Machine Teaching" (2017), at the paper's settings.

Unless stated otherwise, each result is the relative distance: the distance to the target divided
by the initial distance. The paper's appendix gives no step counts, so this script chooses them.
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np
from common import load_dataset, print_table, save_figure
from iterative import PAPER_SETTINGS, load_digit_pair, make_linear_transformer, solve_target
from scipy.stats import ortho_group, spearmanr
from sklearn.base import clone
from sklearn.decomposition import PCA

import skteach
from skteach import OmniscientTeacherSGDRegressor
from skteach.datasets import make_half_spheres, make_two_gaussians

N_STEPS = 10_000


def compute_relative_distances(student):
    """Return the distance after each step divided by the initial distance."""
    initial_distance = np.linalg.norm(np.append(student.target_coef_, student.target_intercept_))
    return student.history_["distance"] / initial_distance


def make_claim_record(text, is_reproduced, result):
    return {"claim": text, "reproduced": "yes" if is_reproduced else "NO", "result": result}


def report_curves(name, title, panels):
    """Print and plot ``{panel: {method: curve}}``, and return each curve's last value."""
    final_distances = {
        panel: {key: curve[-1] for key, curve in curves.items()} for panel, curves in panels.items()
    }
    print_table(
        title, [{"setting": panel} | distances for panel, distances in final_distances.items()]
    )
    figure, axes = plt.subplots(
        1, len(panels), figsize=(4.5 * len(panels), 4), squeeze=False, layout="constrained"
    )
    for ax, (panel, curves) in zip(axes[0], panels.items(), strict=True):
        for method, curve in curves.items():
            ax.semilogy(curve, label=method)
        ax.set(title=panel, xlabel="Step", ylabel="Relative distance to the target")
    axes[0, 0].legend()
    save_figure(figure, f"liu_{name}")
    return final_distances


def check_outperforms(text, final_distances, method, baseline):
    """Return the claim that `method` ends closer to the target than `baseline` in every setting."""
    is_better = [distances[method] < distances[baseline] for distances in final_distances.values()]
    return make_claim_record(
        text, all(is_better), f"in {sum(is_better)} of {len(is_better)} settings"
    )


def benchmark_teaching_modes():
    """Reproduce Figure 8: least squares on 30 samples that are uniform in the unit ball."""
    rng = np.random.default_rng(0)
    panels = {}
    for n_features in (2, 70):
        radii = rng.random((30, 1)) ** (1 / n_features)
        X = make_half_spheres(30, n_features, random_state=0)[0] * radii
        coef = rng.normal(size=n_features)
        student = OmniscientTeacherSGDRegressor(target=(coef, 0), radius=1, fit_intercept=False)
        student.set_params(
            **PAPER_SETTINGS | {"alpha": 0, "eta0": 1e-4}, max_iter=N_STEPS, random_state=0
        )
        panels[f"{n_features} features"] = {
            teaching: compute_relative_distances(
                student.set_params(teaching=teaching).fit(X, X @ coef)
            )
            for teaching in ("random", "pool", "rescaled", "combination", "synthesis")
        }
    final_distances = report_curves("kinds", "Figure 8: four teaching modes", panels)
    low_dimensional, high_dimensional = final_distances.values()
    rates = np.concatenate([-np.diff(np.log(curves["synthesis"])) for curves in panels.values()])
    return [
        make_claim_record(
            "Synthesis is best, and converges exponentially",
            all(
                distances["synthesis"] <= min(distances.values())
                for distances in final_distances.values()
            )
            and rates.min() > 0.99 * rates.max(),
            f"each step removes {rates.min():.3g} to {rates.max():.3g} of the distance",
        ),
        make_claim_record(
            "Combination equals synthesis with 2 features",
            np.isclose(low_dimensional["combination"], low_dimensional["synthesis"]),
            f"{low_dimensional['combination']:.3f} and {low_dimensional['synthesis']:.3f}",
        ),
        make_claim_record(
            "Combination is much worse with 70 features",
            high_dimensional["combination"] > 1.5 * high_dimensional["synthesis"],
            f"{high_dimensional['combination']:.3f} versus {high_dimensional['synthesis']:.3f}",
        ),
        check_outperforms(
            "Rescaled teaching outperforms pool teaching", final_distances, "rescaled", "pool"
        ),
    ]


def compare_teachers(X, y, loss, eta, matrix=None, with_batch=False, norm=None):
    """Return each method's curve, and the omniscient student.

    With a ``matrix``, the surrogate and imitation teachers use ``X @ matrix``. With a ``norm``,
    the target is scaled to that norm.
    """
    suffix = "Regressor" if loss == "squared_error" else ""
    omniscient, surrogate, imitation = (
        getattr(skteach, f"{teacher}TeacherSGD{suffix}")(loss, max_iter=N_STEPS, random_state=0)
        for teacher in ("Omniscient", "Surrogate", "Imitation")
    )
    settings = PAPER_SETTINGS | {"eta0": eta}
    settings["target"] = solve_target(X, y, type(omniscient), loss=loss, **settings)
    if norm is not None:
        factor = norm / np.linalg.norm(np.append(*settings["target"]))
        settings["target"] = tuple(factor * part for part in settings["target"])

    def fit_distance_curve(student, **parameters):
        return compute_relative_distances(
            clone(student).set_params(**settings | parameters).fit(X, y)
        )

    teacher_features = None if matrix is None else make_linear_transformer(matrix)
    curves = {"SGD": fit_distance_curve(omniscient, teaching="random")}
    if with_batch:
        curves["batch"] = fit_distance_curve(omniscient, teaching="random", batch_size=len(y))
    curves["omniscient"] = compute_relative_distances(omniscient.set_params(**settings).fit(X, y))
    curves["surrogate"] = fit_distance_curve(surrogate, teacher_features=teacher_features)
    curves["imitation"] = fit_distance_curve(imitation, teacher_features=teacher_features)
    if matrix is None:
        # The selected samples may lack a class, so use partial_fit, which allows that.
        indices = np.resize(np.unique(omniscient.teaching_indices_), N_STEPS)
        replay = clone(omniscient).set_params(teaching="random")
        classes = {} if suffix else {"classes": omniscient.classes_}
        curves["SGD on selected"] = compute_relative_distances(
            replay.partial_fit(X[indices], y[indices], **classes)
        )
    else:
        eta_v = 1 / (np.max(np.sum((X @ matrix) ** 2, axis=1)) + 1)
        curves["paper's update"] = fit_distance_curve(
            imitation, teacher_features=teacher_features, eta_v=eta_v
        )
    return curves, omniscient


def benchmark_synthetic_data():
    """Compare teachers on Gaussian and spherical data, in the original and rotated features."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 10))
    regression = X, X @ rng.normal(size=10) + 0.1 * rng.normal(size=2000)
    gaussians, spheres = make_two_gaussians(random_state=0), make_half_spheres(random_state=0)
    same_features, rotated = {}, {}
    for name, (X, y), loss, eta in [
        ("Gaussian, ridge", regression, "squared_error", 1e-4),
        ("Gaussian, logistic", gaussians, "log_loss", 1e-4),
        ("Gaussian, SVM", gaussians, "hinge", 1e-4),
        ("sphere, logistic", spheres, "log_loss", 1e-3),
        ("sphere, SVM", spheres, "hinge", 1e-3),
    ]:
        same_features[name], _ = compare_teachers(X, y, loss, eta, with_batch=True)
        rotation = ortho_group.rvs(X.shape[1], random_state=rng)
        rotated[name], _ = compare_teachers(X, y, loss, eta / 10, rotation, with_batch=True)
    unit_norm = {
        f"{name}, rate {eta}": compare_teachers(*spheres, loss, eta, norm=1)[0]
        for eta in (1e-3, 1e-4)
        for name, loss in [("sphere, logistic", "log_loss"), ("sphere, SVM", "hinge")]
    }
    unit_norm = report_curves(
        "small_target", "The target has norm 1, as the appendix assumes", unit_norm
    )
    same_features = report_curves(
        "same_features", "The teacher has the student's features", same_features
    )
    rotated = report_curves("other_features", "The teacher's features are rotated", rotated)

    sphere, rotated_sphere = (
        {name: distances for name, distances in final_distances.items() if "sphere" in name}
        for final_distances in (same_features, rotated)
    )
    return [
        check_outperforms(
            "The omniscient teacher outperforms SGD", same_features, "omniscient", "SGD"
        ),
        check_outperforms(
            "The omniscient teacher outperforms batch descent", same_features, "omniscient", "batch"
        ),
        check_outperforms(
            "SGD on the selected samples outperforms SGD on all",
            same_features,
            "SGD on selected",
            "SGD",
        ),
        check_outperforms(
            "Sphere, target of norm 1: the surrogate outperforms SGD", unit_norm, "surrogate", "SGD"
        ),
        check_outperforms(
            "Sphere, optimal target: the surrogate outperforms SGD", sphere, "surrogate", "SGD"
        ),
        check_outperforms(
            "Sphere, rotated features: the surrogate is worse than SGD",
            rotated_sphere,
            "SGD",
            "surrogate",
        ),
        check_outperforms(
            "With rotated features, imitation outperforms SGD", rotated, "paper's update", "SGD"
        ),
    ]


def benchmark_mnist(data_dir):
    """Compare teachers on digit pairs with 24 random features, and linear teacher features."""
    matrix = np.random.default_rng(1).normal(size=(24, 24))
    rotation = ortho_group.rvs(24, random_state=1)
    panels, rotated, correlations_by_span = {}, {}, {"over all steps": [], "until within 1%": []}
    figure, axes = plt.subplots(3, figsize=(12, 3.5), layout="constrained")
    for digits, ax in zip([(0, 1), (3, 5), (7, 9)], axes, strict=True):
        name = "{} versus {}".format(*digits)
        X, y = load_digit_pair(data_dir, digits, n_features=24)
        panels[name], student = compare_teachers(X, y, "log_loss", 1e-3, matrix)
        rotated[name], _ = compare_teachers(X, y, "log_loss", 1e-3, rotation)

        selected_indices = student.teaching_indices_
        outputs = X[selected_indices] @ student.target_coef_[0] + student.target_intercept_
        margins = np.where(y[selected_indices] == digits[1], outputs, -outputs)
        unconverged_margins = margins[panels[name]["omniscient"] > 0.01]
        for correlations, step_margins in zip(
            correlations_by_span.values(), (margins, unconverged_margins), strict=True
        ):
            correlations.append(spearmanr(np.arange(len(step_margins)), step_margins).statistic)
        images = load_digit_pair(data_dir, digits)[0][selected_indices[:: N_STEPS // 20]]
        ax.imshow(np.hstack(images.reshape(-1, 28, 28)), cmap="gray_r")
        ax.set(title=f"{name}: every {N_STEPS // 20}th example", xticks=[], yticks=[])
    save_figure(figure, "liu_mnist_examples")
    title = f"MNIST, Gaussian map of condition number {np.linalg.cond(matrix):.0f}"
    final_distances = report_curves("mnist", title, panels)
    rotated = report_curves("mnist_rotated", "MNIST, orthogonal map", rotated)
    return [
        check_outperforms(
            "MNIST: the omniscient teacher outperforms SGD", final_distances, "omniscient", "SGD"
        ),
        check_outperforms(
            "MNIST: the surrogate teacher outperforms SGD", final_distances, "surrogate", "SGD"
        ),
        check_outperforms(
            "MNIST, orthogonal map: the paper's update outperforms SGD",
            rotated,
            "paper's update",
            "SGD",
        ),
        check_outperforms(
            "MNIST, Gaussian map: the paper's update outperforms SGD",
            final_distances,
            "paper's update",
            "SGD",
        ),
        check_outperforms(
            "MNIST, Gaussian map: least squares outperforms SGD",
            final_distances,
            "imitation",
            "SGD",
        ),
        *(
            make_claim_record(
                f"MNIST: easy examples come first, {span}",
                max(correlations) < -0.2,
                "rank correlations of step and margin: "
                + ", ".join(f"{r:.2f}" for r in correlations),
            )
            for span, correlations in correlations_by_span.items()
        ),
    ]


def benchmark_last_layer(data_dir):
    """Substitute Fashion-MNIST on 32 features for the paper's CIFAR-10 and head-camera data."""
    X, y, _, _ = load_dataset("fashion", data_dir)
    X, y = PCA(32, random_state=0).fit_transform(X[:5000]), y[:5000]
    rotation = ortho_group.rvs(32, random_state=0)
    curves, student = compare_teachers(X, y, "log_loss", 1e-3, rotation)
    final_distances = report_curves(
        "last_layer", "Substitute data: Fashion-MNIST, 32 components", {"ten classes": curves}
    )

    labels = y[student.teaching_indices_]
    random_indices = clone(student).set_params(teaching="random").fit(X, y).teaching_indices_
    # The paper shows every 50th example.
    repeat_rate, random_repeat_rate = (
        np.mean(np.diff(sequence[::50]) == 0) for sequence in (labels, y[random_indices])
    )
    return [
        check_outperforms(
            "Substitute data: teaching a last layer outperforms SGD",
            final_distances,
            "omniscient",
            "SGD",
        ),
        make_claim_record(
            "Substitute data: examples come in runs of one class",
            repeat_rate > 2 * random_repeat_rate,
            f"{repeat_rate:.0%} of consecutive examples have the same class, "
            f"versus {random_repeat_rate:.0%} for SGD",
        ),
    ]


def main(data_dir):
    claims = (
        benchmark_teaching_modes()
        + benchmark_synthetic_data()
        + benchmark_mnist(data_dir)
        + benchmark_last_layer(data_dir)
    )
    print_table(f"Liu et al. (2017), after {N_STEPS:,} steps", claims)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir")
    main(parser.parse_args().data_dir)
