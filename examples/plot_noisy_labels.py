"""
Noisy labels
============

The paper's teacher, ``strategy="set_cover"``, selects the samples that the learner misclassifies.
The more accurate the learner, the more of those are mislabelled, so the next round lowers its score
again. The default strategy avoids them, because its target model misclassifies them too.
"""

# %%
# Selection with flipped labels
# -----------------------------
# Both strategies keep at most 5% of the samples. The test labels have no noise.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.datasets import make_moons
from sklearn.svm import SVC

from skteach import TeachingCurveDisplay, TeachingSetSelector

X, y_clean = make_moons(4000, noise=0.15, random_state=0)
X_test, y_test = make_moons(4000, noise=0.15, random_state=1)
is_flipped = np.random.default_rng(0).random(len(X)) < 0.15
y = np.where(is_flipped, 1 - y_clean, y_clean)

selectors = {
    strategy: TeachingSetSelector(SVC(), strategy=strategy, max_samples=0.05, random_state=0)
    for strategy in ("adaptive", "set_cover")
}
subsets = {name: selector.fit(X, y).sample_indices_ for name, selector in selectors.items()}
subsets["random"] = np.arange(len(subsets["adaptive"]))  # The samples are shuffled.
subsets["all"] = np.arange(len(X))

results = {
    name: {
        "samples": len(indices),
        "fraction flipped": is_flipped[indices].mean(),
        "test accuracy": SVC().fit(X[indices], y[indices]).score(X_test, y_test),
    }
    for name, indices in subsets.items()
}
print(pd.DataFrame.from_dict(results, orient="index").round(3))

# %%
# Learning curves
# ---------------
# ``"set_cover"`` has no validation set, so ``metric="score"`` plots the training score of both.
# It is computed on the noisy labels, so no model scores near 1. When a budget ends the run, the
# selector keeps its best round, which may be an early one.
_, axes = plt.subplots(1, 2, figsize=(10, 4.6), sharey=True, layout="constrained")
for ax, (strategy, selector) in zip(axes, selectors.items(), strict=True):
    TeachingCurveDisplay.from_estimator(selector, X, y, metric="score", ax=ax)
    ax.set_title(f'strategy="{strategy}"')
axes[0].set_ylim(0.3, 0.9)  # The default limits exclude rounds with low scores.
plt.show()
