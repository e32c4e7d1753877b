"""
Shrink an SVM's training set, and refit
=======================================

The teacher fits the learner on a few samples, finds its errors, and adds more samples. The result
is a small training set that gives nearly the same model as the full training set.
"""

# %%
# Select the samples
# ------------------
# ``fit_resample`` returns them. They are ordinary training data: a plain ``SVC`` fitted on them
# reproduces the selector's model.
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_digits, make_moons
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.svm import SVC

from skteach import (
    TeachingCurveDisplay,
    TeachingSetDisplay,
    TeachingSetSelector,
    evaluate_shrinkage,
)

X, y = make_moons(8000, noise=0.15, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)

selector = TeachingSetSelector(SVC(), random_state=0)
X_small, y_small = selector.fit_resample(X_train, y_train)

for X_subset, y_subset in ((X_small, y_small), (X_train, y_train)):
    accuracy = SVC().fit(X_subset, y_subset).score(X_test, y_test)
    print(f"{len(X_subset):>5} samples: test accuracy {accuracy:.3f}")

# %%
# Plot the teaching set
# ---------------------
# The left plot shows the selected samples, their decision boundary, and the support vectors of a
# fit on all samples. The right plot shows the validation score in each round. Selection stops when
# the loss relative to the target (the score on all samples) plus its standard error is at most
# ``tol``.

# Saved at dpi=90 and reduced to 128 colours, this figure is doc/_static/teaching_set.png.
figure, (left_ax, right_ax) = plt.subplots(1, 2, figsize=(11, 4.8), layout="constrained")
TeachingSetDisplay.from_estimator(selector, X_train, y_train, ax=left_ax)
TeachingCurveDisplay.from_estimator(selector, X_train, y_train, ax=right_ax)
left_ax.set_title(f"An SVM fitted on {len(X_small)} of {len(X_train):,} samples")
right_ax.set_title("Selected versus random samples")
plt.show()

# %%
# Evaluate the teaching set
# -------------------------
# :func:`~skteach.evaluate_shrinkage` cross-validates the selection, here on images of digits.
# ``score`` is the accuracy. On a data set this small, selection takes longer than one fit on all
# samples. The benefits are a smaller set to store and refit, and faster predictions.
X, y = load_digits(return_X_y=True)
results = evaluate_shrinkage(selector, X, y, cv=StratifiedKFold(shuffle=True, random_state=0))
print(pd.DataFrame(results).round(3).to_string(index=False))

# %%
# Images can be shown in selection order. The first round has a few samples of each class.
TeachingSetDisplay.from_estimator(selector.fit(X, y), X, y, image_shape=(8, 8))
plt.show()
