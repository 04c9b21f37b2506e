"""Derivative-free optimisers, which know nothing of fuzzy logic."""
