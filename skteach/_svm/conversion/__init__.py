"""Conversion of an ``SVC`` or ``SVR`` to a dual problem, and of the solution to a fitted one."""
