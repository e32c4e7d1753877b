"""The displays, which follow scikit-learn's plotting API. Only plotting imports matplotlib.

- ``curve_display``, ``set_display``: the two public classes.
- ``inputs``: validates and transforms the estimator and data that ``from_estimator`` receives.
- ``coordinates``, ``projection``: map the samples to 2D points for a scatter plot.
- ``images``: arranges image samples in a grid.
- ``legend``, ``pyplot``: matplotlib helpers.
"""
