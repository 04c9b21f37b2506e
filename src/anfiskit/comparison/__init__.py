"""Rival models, leaderboards and races between solvers."""
