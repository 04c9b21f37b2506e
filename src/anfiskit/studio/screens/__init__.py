"""The studio's screens. Each has its layout, and then what serves it for one tab."""
