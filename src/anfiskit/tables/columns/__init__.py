"""What each column holds, and its part in a model."""
