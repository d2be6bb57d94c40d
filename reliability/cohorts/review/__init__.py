"""A definition proposed for a table, with what to check in it."""
