"""Immutable fitted models that can be tried with one more patient."""
