"""Each study's result in words, tables and charts."""
