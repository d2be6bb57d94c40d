"""The model's label: what it is, how it did, and when not to use it."""

from reliability.ui.frame import frame
from reliability.ui.pages.model_facts import model_facts_page

model_facts_page(frame("Model Facts"))
