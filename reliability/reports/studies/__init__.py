"""The studies as a page or a command offers them: their options, their reports and their exports."""
