"""Splits, held-out scores, and whether a gap between scores is chance."""
