"""Cohort definitions, and the reading and encoding of tables."""
