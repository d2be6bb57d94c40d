"""The researcher's studies. Each module has one function that takes a cohort and returns a frozen result."""
