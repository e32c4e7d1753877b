"""Decision values and predictions of a solved SVM, computed by matrix products."""
