"""How each method does on a whole cohort."""

from reliability.ui.frame import frame
from reliability.ui.pages.cohort import cohort_page

cohort_page(frame("Cohort results"))
