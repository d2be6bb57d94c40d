"""The patient's findings as a form, derived from the cohort's definition. Every field starts as not known."""

import hashlib
from dataclasses import dataclass

import numpy as np
import streamlit as st
from propcache import cached_property

from reliability.cohorts.definition import Definition
from reliability.cohorts.definition.fields import Field
from reliability.cohorts.patients import Entry, read_findings, read_patient
from reliability.errors import InputError
from reliability.reports.markup import element
from reliability.reports.numbers import capitalised
from reliability.ui.parts.patient.choices import NOT_KNOWN, pick_level
from reliability.ui.parts.text import heading, plain, write

_TYPING_PAUSE = "100ms"
_MOST_FIELDS = 120
_CONVERTED_DIGITS = 4
_SERIAL = "patients entered"


@dataclass(frozen=True)
class _Converted:
    """A number that the unit switch rewrote. While the box still shows that, what was typed counts."""

    shown: tuple[str, str]
    typed: tuple[str, str]


@dataclass(frozen=True)
class FindingsForm:
    definition: Definition

    @cached_property
    def key(self) -> str:
        """Cohorts with the same fields share one patient. Others keep their own findings, name and file."""
        fields = [(field.name, field.levels, field.units) for field in self.definition.fields]
        return f"patient/{hashlib.sha256(repr(fields).encode()).hexdigest()[:16]}"

    @property
    def patient_key(self) -> str:
        """Changes with each new patient."""
        return f"{self.key}/{st.session_state.get(_SERIAL, 0)}"

    def _key(self, field: Field, part: str = "") -> str:
        return f"{self.key}{part}/{field.name}"

    @property
    def _name_key(self) -> str:
        return f"{self.key}:name"

    def _unit_key(self, field: Field) -> str:
        return f"unit/{self._key(field)}"

    @property
    def name(self) -> str:
        return (st.session_state.get(self._name_key) or "").strip()

    @property
    def file_notes(self) -> tuple[str, ...]:
        """What bears on the answer in the reading of the file that this patient came from."""
        return st.session_state.get(f"{self.key}:notes") or ()

    @property
    def findings(self) -> dict[str, str]:
        """As typed."""
        return {field.name: text for field in self.definition.fields if (text := self._typed(field)[0])}

    @property
    def units(self) -> dict[str, str]:
        return {field.name: self._typed(field)[1] for field in self.definition.fields if field.other_units}

    @cached_property
    def problems(self) -> dict[str, str]:
        """By field, what is wrong with its value."""
        try:
            read_findings(self.definition, self.findings, self.units)
        except InputError as error:
            return {each.column or "": f"'{each.value}': {each.message}" for each in error.problems}
        return {}

    def _shown(self, field: Field) -> tuple[str, str]:
        text = st.session_state.get(self._key(field)) or st.session_state.get(self._key(field, ":unread")) or ""
        return text.strip(), st.session_state.get(self._unit_key(field), field.unit)

    def _typed(self, field: Field) -> tuple[str, str]:
        shown, converted = self._shown(field), st.session_state.get(self._key(field, ":converted"))
        return converted.typed if converted and converted.shown == shown else shown

    def fill(self, entry: Entry, name: str = "") -> None:
        """Replace the whole patient. For a widget's callback, or before the form is drawn."""
        state = st.session_state
        state[self._name_key], state[f"{self.key}:notes"] = name, entry.notes
        _next_patient()
        for field in self.definition.fields:
            value = entry.bounds.get(field.name, entry.findings.get(field.name))
            unit = entry.units.get(field.name, field.unit)
            unread = entry.unread.get(field.name)
            if value is not None and not isinstance(value, str):
                value = f"{field.in_unit(unit).shown(value):.12g}"
            # A word that is no level has no button, so it waits beside them.
            state[self._key(field)] = value if field.levels else value or unread or ""
            state[self._key(field, ":unread")] = unread if field.levels else None
            state[self._key(field, ":converted")] = None
            if field.other_units:
                state[self._unit_key(field)] = unit

    def draw(self) -> None:
        fields = [
            field for at, field in enumerate(self.definition.fields) if at < _MOST_FIELDS or field.name in self.problems
        ]
        for step in (None, *self.definition.steps):
            if members := [field for field in fields if field.step == step]:
                heading(capitalised(step or "findings"))
                with st.container(horizontal=True, gap="xsmall"):
                    for field in members:
                        with st.container(
                            gap="xxsmall", width="content", key=f"field-{self.definition.index(field.name)}"
                        ):
                            self._draw_field(field)
        if hidden := len(self.definition.fields) - len(fields):
            write(f"The other {hidden:,} findings can only be given in a file.", style="small")

    def draw_name(self) -> None:
        st.text_input(
            "Name or reference, for the report",
            key=self._name_key,
            placeholder="optional",
            live=_TYPING_PAUSE,
            autocomplete="off",
            persist_state="session",
        )

    def _draw_field(self, field: Field) -> None:
        unread = self._key(field, ":unread")
        if not field.levels:
            self._draw_number(field)
        elif pick_level(field, plain(field.label), self._key(field), plain(field.help) or None):
            st.session_state[unread] = None
        if problem := self.problems.get(field.name):
            st.html(f'<div class="problem at-field" role="alert">{element("p", problem)}</div>')
        if st.session_state.get(unread):
            st.button("Leave it as not known", key=f"drop/{unread}", on_click=st.session_state.pop, args=(unread,))

    def _draw_number(self, field: Field) -> None:
        unit = self._shown(field)[1]
        # Text, not a number box: that would drop or round what it cannot read, and here nothing typed is lost.
        st.text_input(
            plain(f"{field.label} ({unit})" if unit else field.label),
            key=self._key(field),
            help=plain(field.help) or None,
            placeholder=NOT_KNOWN,
            autocomplete="off",
            live=_TYPING_PAUSE,
            persist_state="session",
        )
        if field.other_units:
            st.session_state.setdefault(self._unit_key(field), field.unit)
            st.segmented_control(
                plain(f"{field.label}: unit"),
                list(field.units),
                required=True,
                format_func=plain,
                key=self._unit_key(field),
                label_visibility="collapsed",
                size="small",
                on_change=self._convert,
                args=(field, unit),
                persist_state="session",
            )

    def _convert(self, field: Field, old_unit: str) -> None:
        """A number that made sense in the old unit is converted. One that did not was meant for the new unit."""
        (text, unit), earlier = self._shown(field), st.session_state.get(self._key(field, ":converted"))
        typed = earlier.typed if earlier and earlier.shown == (text, old_unit) else (text, old_unit)
        try:
            values, entry = read_patient(self.definition, {field.name: typed[0]}, {field.name: typed[1]})
        except InputError:
            return
        if not np.isnan(number := field.in_unit(unit).shown(values[self.definition.index(field.name)])):
            rounded = np.format_float_positional(number, _CONVERTED_DIGITS, fractional=False, trim="-")
            st.session_state[self._key(field)] = shown = (
                typed[0] if unit == typed[1] else entry.bounds.get(field.name, rounded)
            )
            st.session_state[self._key(field, ":converted")] = _Converted((shown, unit), typed)


def clear_patient() -> None:
    """Empty every cohort's form. For a widget's callback."""
    for key in [str(key) for key in st.session_state if str(key).startswith("patient/")]:
        st.session_state[key] = None
    _next_patient()


def _next_patient() -> None:
    """What was supposed of the last patient goes with that patient."""
    st.session_state[_SERIAL] = st.session_state.get(_SERIAL, 0) + 1
    for key in [key for key in st.session_state if str(key).startswith("what-if/")]:
        del st.session_state[key]
