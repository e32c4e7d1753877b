"""The scikit-learn interface: parameters, input validation, prediction and fitted attributes."""
