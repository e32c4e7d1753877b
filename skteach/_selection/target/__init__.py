"""The target: the model whose validation scores and margins teaching approximates."""
