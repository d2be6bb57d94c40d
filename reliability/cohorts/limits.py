"""How much a definition may hold, and how little a cohort may."""

DEFINITION_BYTES = 5_000_000
LABELS = 50
LEVELS = 100

FEWEST_PATIENTS = 10
FEWEST_WITH_A_LABEL = 3
