"""Run the benchmarks: python examples/benchmarks/run.py [names] [--data-dir DIR]."""

import argparse
import importlib
import os
import platform

import sklearn
from threadpoolctl import threadpool_info

DEFAULT_BENCHMARKS = [
    *("svm", "images", "text", "search", "refit", "unscaled", "sweep"),
    *("wide", "regression", "updates", "calibration"),
    *("transfer", "slow_learners", "split_search"),
    *("cells", "learners", "speed", "million", "parallel"),
    *("iterative", "streams", "dasgupta", "liu"),
]
OPTIONAL_BENCHMARKS = ["convnet"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help=f"any of {DEFAULT_BENCHMARKS + OPTIONAL_BENCHMARKS}; "
        f"by default all except {OPTIONAL_BENCHMARKS}",
    )
    parser.add_argument(
        "--data-dir",
        help="a directory of NAME.npz files and NAME.csv.gz files, used instead of OpenML",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*DEFAULT_BENCHMARKS, *OPTIONAL_BENCHMARKS}:
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    blas_architectures = {
        pool["architecture"] for pool in threadpool_info() if "architecture" in pool
    }
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, "
        f"BLAS kernels {', '.join(blas_architectures)}, "
        f"Python {platform.python_version()}, scikit-learn {sklearn.__version__}"
    )
    for name in arguments.names or DEFAULT_BENCHMARKS:
        importlib.import_module(name).main(arguments.data_dir)


if __name__ == "__main__":
    main()
