"""One patient in, one assessment out."""
