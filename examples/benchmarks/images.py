"""The selector with an SVC on images, compared with scikit-learn-intelex."""

from common import load_dataset, print_table, time_call
from svm import compare_with_intelex, make_selector

IMAGE_CASES = {
    "mnist / quadratic": {"kernel": "poly", "degree": 2},
    "mnist / rbf": {},
    "fashion / rbf": {},
}


def benchmark_mnist(data):
    params, train = IMAGE_CASES["mnist / quadratic"], (data.X_train, data.y_train)
    models = {"support": make_selector(params, strategy="support")}
    models |= {
        f"default, seed {seed}": make_selector(params, random_state=seed) for seed in range(3)
    }
    for seed in range(5):
        models[f"max_samples=2222, seed {seed}"] = make_selector(
            params, max_samples=2222, random_state=seed
        )
    for seed in range(3):
        models[f"reweight, seed {seed}"] = make_selector(params, reweight=True, random_state=seed)
        models[f"reweight, max_samples=2000, seed {seed}"] = make_selector(
            params, reweight=True, max_samples=2000, random_state=seed
        )
    records = []
    for name, model in models.items():
        record = {"model": name, "fit": time_call(model.fit, *train)[1]}
        record["accuracy"], record["predict"] = time_call(model.score, data.X_test, data.y_test)
        records.append(record | {"samples": len(model.sample_indices_)})
    print_table("mnist / quadratic, seconds", records)


def main(data_dir):
    records = [
        compare_with_intelex(
            case, params, load_dataset(case.split()[0], data_dir), with_default=True
        )
        for case, params in IMAGE_CASES.items()
    ]
    print_table("Images, fit time in seconds", records)
    benchmark_mnist(load_dataset("mnist", data_dir))
