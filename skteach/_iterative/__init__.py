"""Iterative machine teaching (Liu et al., 2017): a teacher selects each example that SGD learns.

Each entry imports only from the entries below it:

estimators/     The base classes. They validate the input, run the algorithm and store the result.
algorithm       ``teach_student``: the algorithm of ``fit`` and ``partial_fit``. Start here.
loop            The loop over the SGD steps.
convergence     The messages of ConvergenceWarning.
stopping        The stopping rule.
learning_rate   ``eta0="auto"``.
target          The target model that the ``target`` parameter specifies.
teachers/       Difficulty and usefulness, the three teachers, and the sources of examples.
online/         The target of a stream: a quadratic approximation of past losses, and drift tests.
linear/         Array conventions, losses, the student, and the optimizer that finds a target.
"""
