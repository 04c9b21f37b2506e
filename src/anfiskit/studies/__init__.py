"""The three published systems."""
