"""Selection of the examples for each step: the three teachers and the example sources."""
