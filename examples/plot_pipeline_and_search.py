"""
In a Pipeline and a grid search
===============================

The selector is a classifier that wraps its learner, so it replaces the learner in a Pipeline.
"""

# %%
# Tune the learner and the selector together
# ------------------------------------------
# The learner's parameters have the prefix ``estimator__``. A custom scorer records the number of
# samples that each candidate selected.
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from skteach import TeachingSetSelector

X, y = load_digits(return_X_y=True, as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = Pipeline([("scale", MinMaxScaler()), ("teach", TeachingSetSelector(SVC(), random_state=0))])


def count_selected_samples(pipeline, X, y):
    return len(pipeline["teach"].sample_indices_)


search = GridSearchCV(
    model,
    {"teach__estimator__C": [1, 10], "teach__tol": [0.01, 0.03, 0.1]},
    scoring={"accuracy": "accuracy", "samples": count_selected_samples},
    refit="accuracy",
    cv=3,
).fit(X_train, y_train)

print(f"Best: {search.best_params_}")
print(f"Test accuracy: {search.score(X_test, y_test):.3f}")

# %%
# ``sample_indices_`` holds positional indices into the Pipeline's input.
X_selected = X_train.iloc[search.best_estimator_["teach"].sample_indices_]
print(
    f"Kept {len(X_selected)} of {len(X_train)} samples, "
    f"starting with {X_selected.index[:5].tolist()}"
)

# %%
# Accuracy versus subset size
# ---------------------------
# ``tol`` is the maximum acceptable loss in score. A larger value never selects more samples.
_, ax = plt.subplots(layout="constrained")
for C, results in pd.DataFrame(search.cv_results_).groupby("param_teach__estimator__C"):
    points = results[["mean_test_samples", "mean_test_accuracy"]].to_numpy()
    ax.plot(*points.T, "o-", label=f"C={C}")
    for tol, point in zip(results["param_teach__tol"], points, strict=True):
        ax.annotate(f"tol={tol}", point, xytext=(4, -12), textcoords="offset points")
ax.set(xlabel="Samples kept", ylabel="Cross-validated accuracy")
ax.margins(0.15)
ax.legend()
plt.show()
