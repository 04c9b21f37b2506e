"""What a table means: its cells, its columns and its series. Nothing else decides that."""
