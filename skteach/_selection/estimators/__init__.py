"""The scikit-learn interface: input validation, fitted attributes and prediction."""
