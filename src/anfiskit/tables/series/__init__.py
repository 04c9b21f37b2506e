"""The time and the series of each row."""
