"""The whole cohort worked up in steps."""

from reliability.ui.frame import frame
from reliability.ui.pages.stepwise import stepwise_page

stepwise_page(frame("Work-up in steps"))
