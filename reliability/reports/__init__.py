"""Results as words, figures and files. Builds, never draws."""
