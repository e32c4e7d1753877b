"""The parameter `committee`: several learners are probed in place of the user's estimator."""
