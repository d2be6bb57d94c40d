"""The physicians' baseline: published rules, and simple Bayes where a cohort has none."""
