"""Run the command line as ``python -m anfiskit``."""

from anfiskit.cli import main

if __name__ == "__main__":
    main()
