"""The target of a stream, which is updated with each chunk without storing any sample."""
