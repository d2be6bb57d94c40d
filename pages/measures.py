"""The reliability measures on any cohort, and the paper's own experiments."""

from reliability.ui.frame import frame
from reliability.ui.pages.study import study_page

study_page(frame("Which reliability measure is best?"), "measures", "paper")
