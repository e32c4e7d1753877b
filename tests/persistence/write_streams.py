"""Write the iterative teachers that the tests here resume. Run it with each release from 0.2.0."""

import gzip
import pickle
import warnings
from pathlib import Path

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

import skteach
from skteach import ImitationTeacherSGD, OmniscientTeacherSGD, OmniscientTeacherSGDRegressor


def main():
    has_reservoir = skteach.__version__ in ("0.2.0", "0.3.0")
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(350, 3)).round(2)
    numbers = (X @ [2, -1, 1] + 0.5 + 0.5 * rng.normal(size=350)).round(2)
    classes = np.array(["a", "b", "c"])[np.digitize(numbers, [-1, 1.5])]
    students = {name: getattr(skteach, name)() for name in skteach.__all__ if "SGD" in name} | {
        "fit": OmniscientTeacherSGD(),
        "sparse": OmniscientTeacherSGD(),
        "unfitted": OmniscientTeacherSGD(),
        "balanced": OmniscientTeacherSGD("hinge", class_weight="balanced"),
        "estimator": OmniscientTeacherSGD(target=LogisticRegression()),
        "pair": OmniscientTeacherSGDRegressor(target=([2, -1, 1], 0.5), teaching="synthesis"),
        "copy": ImitationTeacherSGD(teacher_features=PCA(), eta_v=0.1),
    }
    if has_reservoir:
        students |= {
            "full reservoir": OmniscientTeacherSGD(reservoir_size=60),
            "fit on one kept row": OmniscientTeacherSGD(reservoir_size=1),
            "fit on one kept number": OmniscientTeacherSGDRegressor(reservoir_size=1),
        }
    cases = {}
    for name, student in students.items():
        y = classes if is_classifier(student) else numbers
        student.set_params(random_state=0, max_iter=800 if "fit" in name else 100)
        unfitted = pickle.dumps(student)
        if "fit" in name:
            student.fit(X[:200], y[:200])
        else:
            # The last chunk is too small for a new target, so it waits beside the reservoir.
            for rows in np.split(np.arange(200), [100, 199]):
                chunk = sparse.csr_array(X[rows]) if name == "sparse" else X[rows]
                student.partial_fit(chunk, y[rows], *[np.unique(y)] * is_classifier(student))
        parts = has_reservoir and student._memory.reservoir.parts
        kept_row = sparse.csr_array(parts[0][1].X).toarray()[0] if parts else X[0]
        attributes = {k: v for k, v in vars(student).items() if k.endswith("_")}
        stored = (unfitted, {}) if name == "unfitted" else (pickle.dumps(student), attributes)
        cases[name] = *stored, X[200:], y[200:], student.score(X[200:], y[200:]), kept_row
    release = sklearn.__version__.rpartition(".")[0]
    path = Path(__file__).with_name(f"streams_{skteach.__version__}_sklearn_{release}.pickle.gz")
    path.write_bytes(gzip.compress(pickle.dumps(cases), mtime=0))


if __name__ == "__main__":
    main()
