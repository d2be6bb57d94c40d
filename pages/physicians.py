"""The model against the physicians' procedure, at their error counts."""

from reliability.ui.frame import frame
from reliability.ui.pages.study import study_page

study_page(frame("Does it beat the physicians?"), "physicians")
