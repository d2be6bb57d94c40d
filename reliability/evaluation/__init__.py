"""One cohort in, one evaluation or study out."""
