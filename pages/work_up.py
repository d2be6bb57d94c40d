"""The whole cohort worked up in steps."""

from reliability.ui.frame import frame
from reliability.ui.stepwise_page import stepwise_page

stepwise_page(frame("Work-up in steps"))
