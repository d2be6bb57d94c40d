"""The pages, in the order of the menu: (script, label)."""

PATIENT = "app.py"
PATIENT_LIST = "pages/patient_list.py"
OWN_COHORT = "pages/own_cohort.py"

CLINIC = (
    (PATIENT, "One patient"),
    (PATIENT_LIST, "A list of patients"),
)
COHORTS = (
    ("pages/cohort.py", "Cohort results"),
    (OWN_COHORT, "Add your own cohort"),
)
RESEARCH: tuple[tuple[str, str], ...] = ()

MENU = {"Diagnose": CLINIC, "Cohorts": COHORTS, "Research": RESEARCH}
