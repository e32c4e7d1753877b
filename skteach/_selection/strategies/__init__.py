"""The strategies that choose samples, one to a module, and the steps that they share.

A strategy is a function that is listed in `teaching.STRATEGIES`::

    def select_x(learner, pool, *, scoring, budget, start, rng, **_) -> Selection

It is also passed `tol`, `reference` and the estimator's strategy-specific parameters, by keyword,
and names those that it needs. See `set_cover` for an example.
"""
