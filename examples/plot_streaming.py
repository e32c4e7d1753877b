"""
Teaching from a stream
======================

With ``partial_fit``, each chunk updates the target model, and is then the pool from which the
teacher selects examples. The target summarises past chunks without storing their samples, and
discounts them after concept drift.
"""

# %%
# A stationary stream and a drifting stream
# -----------------------------------------
# In the right plot, every digit has a different label from the sixth chunk on. Averaged SGD is
# accurate only on the stationary stream, and plain SGD has high variance on both.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import train_test_split

from skteach import OmniscientTeacherSGD, TeachingCurveDisplay

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X / 16, y, random_state=0)
chunks = np.array_split(np.arange(len(y_train)), 10)

_, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for title, label_offset, ax in zip(["Stationary", "Concept drift"], [0, 1], axes, strict=True):
    for name, student in {
        "Omniscient teacher": OmniscientTeacherSGD(random_state=0),
        "Plain SGD": SGDClassifier("log_loss", random_state=0),
        "Averaged SGD": SGDClassifier("log_loss", average=True, random_state=0),
    }.items():
        scores = []
        for chunk_number, indices in enumerate(chunks, start=1):
            shift = label_offset * (chunk_number > 5)
            student.partial_fit(
                X_train[indices], (y_train[indices] + shift) % 10, classes=range(10)
            )
            scores.append(student.score(X_test, (y_test + shift) % 10))
        ax.plot(np.arange(1, 11), scores, marker="o", label=name)
    ax.set(title=title, xlabel="Chunks seen")
axes[0].set_ylabel("Test accuracy")
axes[0].legend()

# %%
# Convergence within each chunk
# -----------------------------
# ``history_`` covers the last call, and its step numbers continue from the previous call. The
# distance jumps when a new chunk updates the target.
student = OmniscientTeacherSGD(alpha=0.01, random_state=0)
_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
for chunk_number, indices in enumerate(chunks[:5], start=1):
    student.partial_fit(X_train[indices], y_train[indices], classes=np.arange(10))
    TeachingCurveDisplay.from_estimator(
        student, metric="distance", name=f"Chunk {chunk_number}", ax=ax
    )
plt.show()
