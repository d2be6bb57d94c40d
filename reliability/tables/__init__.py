"""From a file to rows of cells. Nothing here knows of cohorts."""
