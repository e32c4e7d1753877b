"""
An end-to-end workflow on mixed-type data
=========================================

Tune an SVM, shrink its training set, plot the result, predict probabilities, and save the model.
"""

# %%
# A customer churn data set
# -------------------------
# It has numeric features, some with missing values, and string features. The label is churn.
import tempfile
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from skteach import (
    TeachingCurveDisplay,
    TeachingSetDisplay,
    TeachingSetSelector,
    evaluate_shrinkage,
)

rng, n_samples = np.random.default_rng(0), 12_000
plan = rng.choice(["basic", "plus", "premium"], n_samples, p=[0.5, 0.3, 0.2])
X = pd.DataFrame(
    {
        "plan": plan,
        "region": rng.choice(["north", "east", "south", "west"], n_samples),
        "months": rng.gamma(4, 6, n_samples).round(),
        "bill": rng.normal(40 + 10 * (plan == "plus") + 20 * (plan == "premium"), 10).round(2),
        "age": rng.normal(45, 12, n_samples).clip(18).round(),
    }
)
X["hours"] = (X["months"] / 2 + rng.gamma(4, 2, n_samples)).round(1)
risk = X["bill"] / 4 - X["hours"] / 2 + ((X["age"] - 45) / 10) ** 2 - 5 + 2 * (plan == "basic")
y = pd.Series(np.where(rng.random(n_samples) < expit(risk), "leaves", "stays"))
X.loc[rng.random(n_samples) < 0.05, "age"] = np.nan
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
print(X_train.head())

# %%
# Tune and shrink
# ---------------
# The selector replaces the learner, whose parameters have the prefix ``estimator__``. A subset is
# sufficient for tuning. The final fit then selects from all training samples.
encoder = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["plan", "region"]),
    remainder=make_pipeline(SimpleImputer(), StandardScaler()),
)
model = Pipeline([("encode", encoder), ("teach", TeachingSetSelector(SVC(), random_state=0))])
search = GridSearchCV(model, {"teach__estimator__C": [1, 10]}, cv=2, refit=False)
search.fit(X_train[:3000], y_train[:3000])
model.set_params(**search.best_params_).fit(X_train, y_train)

X_selected = X_train.iloc[model["teach"].sample_indices_]
print(f"Best: {search.best_params_}")
print(f"Kept {len(X_selected)} of {len(X_train):,} samples")
print(f"Test accuracy: {model.score(X_test, y_test):.3f}")

# %%
# Plot and evaluate
# -----------------
# The left plot projects the encoded data onto its first two principal components; the model itself
# uses every feature. In the right plot, the validation score rises to within ``tol`` of the target,
# which is the score of a fit on all samples.
_, (left_ax, right_ax) = plt.subplots(1, 2, figsize=(11, 4.8), layout="constrained")
TeachingSetDisplay.from_estimator(model, X_train, y_train, ax=left_ax)
TeachingCurveDisplay.from_estimator(model, X_train, y_train, ax=right_ax)
plt.show()

# %%
# Cross-validation compares the teaching set with a random subset of the same size, and with all
# samples. ``score`` is the accuracy.
results = pd.DataFrame(evaluate_shrinkage(model, X_train, y_train, cv=2))
print(results[["subset", "n_samples", "score", "roc_auc", "predict_time"]].round(3))

# %%
# Predict probabilities
# ---------------------
# ``SVC()`` has no ``predict_proba``. The selector calibrates its decision values on held-out
# samples.
probabilities = pd.DataFrame(model.predict_proba(X_test), X_test.index, model.classes_)
print(probabilities.head().round(3))
print(f"Log loss: {log_loss(y_test, probabilities):.3f}")

# %%
# Save and reload
# ---------------
with tempfile.TemporaryDirectory() as output_directory:
    path = Path(output_directory, "model.joblib")
    joblib.dump(model, path)
    print(f"Saved {path.stat().st_size / 1000:.0f} kB")
    reloaded = joblib.load(path)
print("Same probabilities:", np.array_equal(reloaded.predict_proba(X_test), probabilities))
