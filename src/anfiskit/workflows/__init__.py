"""Whole jobs, from a table to a result, shared by the command line and the studio."""
