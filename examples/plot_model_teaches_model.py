"""
One model teaches another
=========================

With ``labels="reference"``, the learner is trained on a reference model's predictions instead of
the given labels. The two models can be of any type, because only labelled samples are transferred.
"""

# %%
# An SVM teaches nearest neighbours
# ---------------------------------
# The classes overlap, so 1-nearest neighbour overfits the noise in the given labels. The SVM does
# not, and a few of its predictions are enough to transfer its decision boundary. ``tol`` bounds the
# disagreement on the training set. :class:`~sklearn.frozen.FrozenEstimator` prevents the SVM from
# being refitted.
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from skteach import TeachingSetSelector

X, y = make_moons(3000, noise=0.3, random_state=0)
X_test, y_test = make_moons(3000, noise=0.3, random_state=1)

svm = SVC().fit(X, y)
selector = TeachingSetSelector(
    KNeighborsClassifier(1), reference=FrozenEstimator(svm), labels="reference", random_state=0
)
X_selected, y_selected = selector.fit_resample(X, y)

# Each model, with the samples that it stores.
models = {
    "SVM": (svm, X[svm.support_], y[svm.support_]),
    "1-NN on all samples": (KNeighborsClassifier(1).fit(X, y), X, y),
    "1-NN taught by the SVM": (selector, X_selected, y_selected),
}
results = {
    name: {
        "samples stored": len(X_stored),
        "test accuracy": model.score(X_test, y_test),
        "agreement with the SVM": model.score(X_test, svm.predict(X_test)),
    }
    for name, (model, X_stored, _) in models.items()
}
print(pd.DataFrame.from_dict(results, orient="index").round(3))

# %%
# Stored samples and decision regions
# -----------------------------------
_, axes = plt.subplots(1, 3, figsize=(12, 3.8), sharey=True, layout="constrained")
for ax, (name, (model, X_stored, y_stored)) in zip(axes, models.items(), strict=True):
    DecisionBoundaryDisplay.from_estimator(
        model, X, response_method="predict", eps=0.1, cmap="coolwarm", alpha=0.25, ax=ax
    )
    ax.scatter(*X_stored.T, c=y_stored, cmap="coolwarm", s=8)
    ax.set_title(name)
plt.show()
