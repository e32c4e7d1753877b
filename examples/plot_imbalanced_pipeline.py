"""
In an imbalanced-learn pipeline
===============================

:class:`~skteach.TeachingSetSampler` drops samples in an intermediate step of an imbalanced-learn
pipeline, like that library's own samplers. Pass it the pipeline's final estimator as the learner.

imbalanced-learn requires scikit-learn 1.9 (see :ref:`versions`).
"""

# %%
# A rare class
# ------------
# Random undersampling balances the classes, which trades precision for recall. Teaching instead
# preserves the score of a fit on all samples. ``scoring`` adds a metric to the stopping criterion.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skteach import TeachingSetDisplay, TeachingSetSampler

X, y = make_moons((5700, 300), noise=0.2, random_state=0)
X_test, y_test = make_moons((5700, 300), noise=0.2, random_state=1)

learner = SVC(C=10)
samplers = {
    "teaching": TeachingSetSampler(learner, scoring="f1", random_state=0),
    "undersampling": RandomUnderSampler(random_state=0),
    "all samples": "passthrough",
}
models, results = {}, {}
for name, sampler in samplers.items():
    models[name] = make_pipeline(StandardScaler(), sampler, clone(learner)).fit(X, y)
    indices = getattr(sampler, "sample_indices_", np.arange(len(y)))
    precision, recall, f1, _ = precision_recall_fscore_support(
        y_test, models[name].predict(X_test), average="binary"
    )
    results[name] = {
        "samples": len(indices),
        "minority samples": y[indices].sum(),
        "precision": precision,
        "recall": recall,
        "F1": f1,
    }
print(pd.DataFrame.from_dict(results, orient="index").round(3))

# %%
# The selected samples
# --------------------
# The display accepts the part of the pipeline that ends in the sampler.
TeachingSetDisplay.from_estimator(models["teaching"][:-1], X, y)
plt.show()
