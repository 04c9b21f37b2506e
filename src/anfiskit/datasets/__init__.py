"""Built-in examples and pinned downloads."""
