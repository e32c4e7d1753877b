"""
The iterative teachers versus SGD
=================================

A linear student learns to classify two digits by stochastic gradient descent. Every run has the
same student, learning rate and target model: only the selection of examples differs.
"""

# %%
# The three teachers
# ------------------
# The omniscient teacher knows the student's coefficients. The other two use only its outputs, and
# here the imitation teacher also has its own feature space.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

from skteach import (
    ImitationTeacherSGD,
    OmniscientTeacherSGD,
    SurrogateTeacherSGD,
    TeachingCurveDisplay,
)

images, digits = load_digits(return_X_y=True)
mask = np.isin(digits, [3, 8])
X, y = images[mask] / 16, digits[mask]

params = {"alpha": 0.01, "eta0": 0.02, "max_iter": 2000, "tol": 0, "random_state": 0}
students = {
    "Plain SGD": OmniscientTeacherSGD(teaching="random", **params),
    "Surrogate": SurrogateTeacherSGD(**params),
    "Imitation": ImitationTeacherSGD(teacher_features=PCA(), **params),
    "Omniscient": OmniscientTeacherSGD(**params),
}
_, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for name, student in students.items():
    student.fit(X, y)
    for metric, ax in zip(["distance", "objective"], axes, strict=True):
        TeachingCurveDisplay.from_estimator(student, metric=metric, name=name, ax=ax)

# %%
# Teaching modes
# --------------
# The student converges faster if the teacher can rescale samples or synthesise examples.
_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
for teaching in ["random", "pool", "rescaled", "synthesis"]:
    student = OmniscientTeacherSGD(teaching=teaching, **params).fit(X, y)
    TeachingCurveDisplay.from_estimator(student, metric="distance", name=teaching, ax=ax)

# %%
# The teaching sequence
# ---------------------
# ``teaching_indices_`` holds the index of the sample used in each step. The teacher selects few
# distinct samples, and repeats them many times.
selected_indices = students["Omniscient"].teaching_indices_
n_distinct = len(np.unique(selected_indices))
print(f"{n_distinct} of {len(y)} samples were used in {len(selected_indices)} steps.")
steps = np.geomspace(1, 600, 10).astype(int) + np.arange(10)
_, axes = plt.subplots(1, len(steps), figsize=(10, 1.5), layout="constrained")
for step, ax in zip(steps, axes, strict=True):
    ax.imshow(X[selected_indices[step - 1]].reshape(8, 8), cmap="gray_r")
    ax.set(title=f"Step {step}", xticks=[], yticks=[])
plt.show()
