"""Comparison of a teaching set with two baselines: a random subset, and all samples.

- ``shrinkage``: ``evaluate_shrinkage``, which cross-validates the three.
- ``baselines``: fits the selector's learner on the baselines, for that function and the displays.
- ``split``: ``TeachingSetSplit``, which gives a search the teaching set of each fold.
- ``size``: the scorer of a set's size.
- ``scoring``: names the scores, and computes them on a test set.
- ``selectors``: validates a selector and its data, and reads its private fitted state.
"""
