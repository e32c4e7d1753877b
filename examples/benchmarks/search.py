"""A grid search over ``strategy="support"``, compared with one over scikit-learn-intelex."""

from common import load_dataset, print_table, time_call
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearnex.svm import SVC as IntelSVC

from skteach import TeachingSetSelector

DATASET_SIZES = {"magic": None, "ijcnn1": 15_000}
GRID = {"C": [0.1, 1, 10, 100], "gamma": [0.001, 0.01, 0.1, 1]}


def main(data_dir):
    selector, records = TeachingSetSelector(SVC(), strategy="support", calibrate=False), []
    for dataset, size in DATASET_SIZES.items():
        data = load_dataset(dataset, data_dir, size)
        for name, model, prefix, n_jobs in (
            ("intelex", IntelSVC(), "", None),
            ("support", selector, "estimator__", None),
            ("support", selector, "estimator__", 2),
        ):
            grid = {prefix + key: values for key, values in GRID.items()}
            search = GridSearchCV(model, grid, cv=5, n_jobs=n_jobs)
            record = {"data": dataset, "model": name, "n_jobs": n_jobs}
            record["seconds"] = time_call(search.fit, data.X_train, data.y_train)[1]
            record |= {key: search.best_params_[prefix + key] for key in GRID}
            records.append(record | {"score": search.best_score_})
    print_table("GridSearchCV, 16 candidates and five folds", records)
