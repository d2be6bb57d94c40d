"""Kernels, conformal settings and ordinary classifiers, side by side."""

from reliability.ui.frame import frame
from reliability.ui.pages.study import study_page

study_page(frame("Do the settings matter?"), "settings")
