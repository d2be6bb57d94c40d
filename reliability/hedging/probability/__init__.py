"""From outputs to calibrated probabilities."""
