"""Linear models: array conventions, losses, the SGD student and the batch optimizer."""
