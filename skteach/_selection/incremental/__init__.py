"""Resuming from an earlier run, through ``warm_start`` or ``partial_fit``."""
