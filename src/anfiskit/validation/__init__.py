"""Judge a frozen model on a cohort: measures with intervals, thresholds and recalibration."""
