"""Terminal tables and HTML reports."""
