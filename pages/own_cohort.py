"""Turn a table of past patients into a cohort."""

from reliability.ui.frame import frame
from reliability.ui.pages.own_cohort import own_cohort_page

own_cohort_page(frame("Add your own cohort", numeric_outcome=None))
