"""From a cohort and a set of findings to a fitted, shared model."""
