"""Conformal intervals for an outcome that is a number."""

from reliability.ui.frame import frame
from reliability.ui.pages.study import offer_numeric_cohorts, study_page

cohort = frame("What range for a number?", numeric_outcome=None)
if cohort.labels:
    offer_numeric_cohorts()
else:
    study_page(cohort, "intervals")
