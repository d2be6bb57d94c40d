"""How each method does on a whole cohort."""

from reliability.ui.cohort_page import cohort_page
from reliability.ui.frame import frame

cohort_page(frame("Cohort results"))
