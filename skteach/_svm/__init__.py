"""An exact solver for scikit-learn's ``SVC`` and ``SVR``, independent of the teaching loop.

conversion/   From an estimator to a dual problem and back. Start at `factory.make_problem`.
solver/       One-vs-one, working sets, SMO and Newton steps, and shortcuts.
prediction/   The decision function, and a faster ``predict`` for a fitted SVM.
model         A solved SVM as plain arrays.
kernels       Kernel matrices as matrix products, with bounds on their rounding error.
points        Samples as dense plus sparse columns.
statistics    The samples that give a subset the ``gamma`` and class weights of all samples.
compiled/     The Numba loops. Import them only inside functions, since Numba is slow to load.
"""
