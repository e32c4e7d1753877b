"""Utilities that are independent of machine teaching.

- `workers`: independent tasks through joblib, in threads, in processes or on a Dask cluster.
- `threads`: a thread pool for short array operations.
- `warning_filters`: suppression of warnings for one thread, and restoration of the filters.
- `limits`: limits on memory, and on the threads of BLAS and OpenMP.
- `progress`: the progress lines that ``verbose`` enables.
- `indexing`: row selection for any data container.
- `pipelines`: access to the steps of a nested Pipeline.
- `sklearn_private`: every private scikit-learn name that the package uses.
"""
