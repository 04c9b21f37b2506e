"""The command line: arguments in, results out.

A command imports the library only once it runs, so that help never waits for NumPy or Numba.
"""

from anfiskit.cli.app import main

__all__ = ["main"]
