"""Arrays in, a fuzzy system out."""
