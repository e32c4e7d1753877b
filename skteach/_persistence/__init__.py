"""The format of pickled estimators, and the migrations from older formats."""
