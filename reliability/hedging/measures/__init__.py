"""TRE and its threshold, the distance from the cohort, and the AUC."""
