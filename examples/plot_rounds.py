"""
Selection rounds
================

The teacher starts with a few samples. In each round it fits the learner, and adds samples on
which the learner is worse than a model fitted on all samples.
"""

# %%
# ``sample_indices_`` is in selection order, so the set of each earlier round is a prefix of it.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.svm import SVC

from skteach import TeachingSetSelector

X, y = make_moons(20_000, noise=0.25, random_state=0)
selector = TeachingSetSelector(SVC(), tol=0.005, random_state=0).fit(X, y)
target = TeachingSetSelector(SVC(), strategy="support").fit(X, y)
sizes, scores = selector.history_["n_samples"], selector.history_["validation_score"]
colors = np.array(["tab:blue", "tab:orange"])[y]

# Saved at dpi=90 and reduced to 128 colours, this figure is doc/_static/rounds.png.
figure, axes = plt.subplots(1, 4, figsize=(12, 3.2), layout="constrained")
n_shown = 0
for ax, round_index in zip(axes, np.linspace(0, selector.n_iter_ - 1, 4).astype(int), strict=True):
    indices = selector.sample_indices_[: sizes[round_index]]
    old_indices, new_indices = indices[:n_shown], indices[n_shown:]
    ax.scatter(*X[:3000].T, c=colors[:3000], s=4, alpha=0.12, linewidths=0)
    ax.scatter(*X[old_indices].T, c=colors[old_indices], s=14, linewidths=0)
    ax.scatter(*X[new_indices].T, c=colors[new_indices], s=26, edgecolors="black", linewidths=0.8)
    for model, color, style in (
        (target, "grey", "--"),
        (SVC().fit(X[indices], y[indices]), "black", "-"),
    ):
        DecisionBoundaryDisplay.from_estimator(
            model,
            X,
            eps=0,
            ax=ax,
            plot_method="contour",
            response_method="decision_function",
            levels=[0],
            colors=color,
            linestyles=style,
        )
    title = f"Round {round_index + 1}: {len(indices)} samples, accuracy {scores[round_index]:.3f}"
    ax.set_title(title, fontsize="medium")
    ax.set(xlim=(-1.6, 2.6), ylim=(-1.2, 1.7), xticks=[], yticks=[])
    n_shown = len(indices)
figure.supxlabel(
    f"Solid: the learner.   Dashed: an SVM fitted on all {len(y):,} samples, with accuracy "
    f"{selector.target_score_:.3f}.   Outlined: samples added since the previous panel.",
    fontsize="medium",
)
plt.show()
