"""The model, its rule text and its compiled kernels."""
