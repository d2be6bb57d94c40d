"""Folds and splits, the cross-fitting engine that runs on them, and tuning."""
