"""HedgeDx's headless library: a diagnosis, and how far to trust it."""
