"""The support vector machine: a first fit, and exact updates along the solution path."""
