"""
Oblivious versus interactive teaching
=====================================

This example shows why the teacher probes the learner. Dasgupta et al. (2019) prove that a teacher
that knows neither the learner's hypothesis class nor its errors may have to select every sample.
"""

# %%
# An oblivious teacher needs every sample
# ---------------------------------------
# In :func:`~skteach.datasets.make_stumps`, the sign of any feature gives the class. The learner
# thresholds one feature, and needs only the two samples nearest zero in that feature. Those two
# differ for each feature, so omitting any sample causes an error for some learner.
import matplotlib.pyplot as plt
import numpy as np

from skteach import TeachingSetSelector
from skteach.datasets import ThresholdClassifier, make_stumps


def make_candidate_learners(n_features):
    """Return a learner with a low threshold and one with a high threshold, for each feature."""
    return [
        ThresholdClassifier(feature, position=position)
        for feature in range(n_features)
        for position in (0.1, 0.9)
    ]


X, y = make_stumps(3)
for omitted_index, sample in enumerate(X):
    mask = np.arange(len(X)) != omitted_index
    for learner in make_candidate_learners(3):
        if learner.fit(X[mask], y[mask]).score(X, y) < 1:
            print(f"Without {sample}, {learner} makes an error")

# %%
# An interactive teacher needs few samples
# ----------------------------------------
# The interactive teacher does not know the feature either, but observes the learner's errors.
# Each point is the mean over ten of the candidate learners, each taught until it makes no error.
sample_counts, selected_counts = [], []
for n_features in (5, 10, 25, 50, 100, 250):
    X, y = make_stumps(n_features)
    learners = np.random.default_rng(0).choice(
        make_candidate_learners(n_features), 10, replace=False
    )
    selectors = [
        TeachingSetSelector(learner, strategy="set_cover", tol=0, random_state=seed).fit(X, y)
        for seed, learner in enumerate(learners)
    ]
    sample_counts.append(len(X))
    selected_counts.append(np.mean([len(selector.sample_indices_) for selector in selectors]))
    min_accuracy = min(selector.score(X, y) for selector in selectors)
    print(
        f"{sample_counts[-1]:>3} samples: {selected_counts[-1]:.1f} selected, "
        f"minimum accuracy {min_accuracy}"
    )

_, ax = plt.subplots(layout="constrained")
ax.loglog(sample_counts, sample_counts, label="Oblivious: every sample")
ax.loglog(sample_counts, selected_counts, "o-", label="Interactive")
ax.axhline(2, color="gray", linestyle=":", label="A teacher that knows the feature")
ax.set(xlabel="Samples in the pool", ylabel="Samples selected")
ax.legend()
plt.show()
