"""Selection of a teaching set for a black-box learner (Dasgupta, Hsu, Poulis and Zhu, 2019).

Start at `teaching.select_teaching_set`, and then read `strategies.adaptive.select_adaptive`. Each
component imports only those below it::

    estimators/   validate the input, call select_teaching_set, store the result
    teaching      build the pool, run a strategy, fit and calibrate the final model
    committee/    teach several learners in place of the user's
    strategies/   choose the samples
    incremental/  resume from an earlier run: warm_start and partial_fit
    target/       the model that teaching approximates: its scores and its margins
    calibration, result, loop, weight_search, stopping, rounds
    scoring/      scores with standard errors
    recovery      extend a set on which the learner fails
    learners/     fit and probe an estimator
    routing, pool

The name of an index array says what it indexes:

- ``indices``, with any other prefix: positions in the `Pool`. The algorithms use only these.
- ``input_indices``: rows of the X that `select_teaching_set` was given.
- ``stream_indices``: positions among all samples since the last ``fit``. They differ from input
  indices only after ``partial_fit``, and occur only in stored state and ``sample_indices_``.
"""
