"""
Select once, then compare several models
========================================

A committee of fast learners selects one teaching set, on which slower models are then compared.
"""

# %%
# Select once
# -----------
# The labels are noisy. None of the four models is in the committee, and none is fitted during
# the selection.
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from skteach import TeachingSetSampler, TeachingSetSplit, evaluate_shrinkage

X, y = make_classification(16_000, 6, n_informative=5, n_redundant=0, flip_y=0.1, random_state=0)
sampler = TeachingSetSampler(SVC(C=3), committee="auto", max_samples=500, random_state=0)
learners = {
    "Neural network": MLPClassifier(32, learning_rate_init=0.01, max_iter=1000),
    "Random forest": RandomForestClassifier(50, min_samples_leaf=2),
    "15 neighbours": KNeighborsClassifier(15),
}
split = ShuffleSplit(1, test_size=0.3, random_state=0)
results = pd.DataFrame(evaluate_shrinkage(sampler, X, y, learners=learners, cv=split))
print(results[["learner", "subset", "n_samples", "score", "roc_auc", "fit_time"]].round(3))

# %%
# Compare the models
# ------------------
# Each model is fitted on the teaching set, on a random subset of the same size, and on all samples.
_, ax = plt.subplots(figsize=(8, 3.2), layout="constrained")
for (subset, rows), marker in zip(results.groupby("subset", sort=False), "oxs", strict=True):
    label = f"{subset} ({rows['n_samples'].iloc[0]:,.0f} samples)"
    ax.scatter(rows["score"], rows["learner"], s=60, marker=marker, label=label)
ax.set(xlabel="Test accuracy", ymargin=0.2)
ax.grid(axis="y", alpha=0.3)
ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
plt.show()

# %%
# Tune one of them
# ----------------
# :class:`~skteach.TeachingSetSplit` trains each candidate on the teaching set of a training fold,
# and scores it on the whole test fold.
cv = TeachingSetSplit(sampler, cv=2)
search = GridSearchCV(SVC(), {"C": [0.1, 1, 10]}, cv=cv, refit=False).fit(X, y)
print(search.best_params_, f"{search.best_score_:.3f}")
