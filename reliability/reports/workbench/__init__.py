"""The studies as a page or a command offers them: their records, options and exports."""
