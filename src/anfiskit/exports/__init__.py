"""A model for those who have no Python: as SQL, JavaScript, C, a workbook or a calculator."""
