"""Calibration, net benefit, subgroups and external validation."""

from reliability.ui.frame import frame
from reliability.ui.pages.study import study_page

study_page(frame("Is it ready for a journal?"), "journal")
