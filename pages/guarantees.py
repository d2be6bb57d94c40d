"""The on-line protocol, martingales, single p-values and shuffled labels."""

from reliability.ui.frame import frame
from reliability.ui.pages.study import study_page

study_page(frame("Do the guarantees hold?"), "online", "drift", "examples", "shuffles")
