"""The patient's findings as a form, derived from the cohort's definition. Every field starts as not known."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import streamlit as st
from propcache import cached_property

from reliability.cohorts.definition import Definition, Field
from reliability.cohorts.patients import read_findings
from reliability.cohorts.values import units_of
from reliability.errors import InputError
from reliability.reports.numbers import capitalised
from reliability.ui.parts.text import heading, plain, write

_NOT_KNOWN = "not known"
_TYPING_PAUSE = "100ms"
_MOST_FIELDS = 120
_CONVERTED_DIGITS = 4


@dataclass(frozen=True)
class FindingsForm:
    definition: Definition

    @cached_property
    def key(self) -> str:
        """Cohorts with the same fields share one patient. Others keep their own findings, name and file."""
        fields = [(field.name, field.levels, units_of(field)) for field in self.definition.fields]
        return f"patient/{hashlib.sha256(repr(fields).encode()).hexdigest()[:16]}"

    def _key(self, field: Field) -> str:
        return f"{self.key}/{field.name}"

    @property
    def _name_key(self) -> str:
        return f"{self.key}:name"

    def _unit_key(self, field: Field) -> str:
        return f"unit/{self._key(field)}"

    @property
    def name(self) -> str:
        return (st.session_state.get(self._name_key) or "").strip()

    @property
    def findings(self) -> dict[str, str]:
        """As typed."""
        typed = {field.name: st.session_state.get(self._key(field)) for field in self.definition.fields}
        return {name: value for name, value in typed.items() if value and value.strip()}

    @property
    def units(self) -> dict[str, str]:
        fields = (field for field in self.definition.fields if field.other_units)
        return {field.name: st.session_state.get(self._unit_key(field), field.unit) for field in fields}

    def fill(self, findings: Mapping[str, str | float], name: str = "") -> None:
        """Replace the whole patient. For a widget's callback, or before the form is drawn."""
        st.session_state[self._name_key] = name
        for field in self.definition.fields:
            value, unit = findings.get(field.name), field.unit
            if value is not None and not isinstance(value, str):
                value, unit = _as_written(field, value)
            st.session_state[self._key(field)] = value or (None if field.levels else "")
            if field.other_units:
                st.session_state[self._unit_key(field)] = unit

    def draw(self) -> None:
        fields = self.definition.fields[:_MOST_FIELDS]
        for step in (None, *self.definition.steps):
            if members := [field for field in fields if field.step == step]:
                heading(capitalised(step or "findings"))
                with st.grid(3, min_column_width=175, gap="xsmall"):
                    for field in members:
                        with st.container(gap="xxsmall"):
                            self._draw_field(field)
        if hidden := len(self.definition.fields) - len(fields):
            write(f"The other {hidden:,} findings can only be given in a file.", style="small")
        st.text_input(
            "Name or reference, for the report",
            key=self._name_key,
            placeholder="optional",
            live=True,
            autocomplete="off",
            persist_state="session",
        )

    def _draw_field(self, field: Field) -> None:
        key, help_text = self._key(field), plain(field.help) or None
        if field.levels:
            label = plain(field.label)
            st.selectbox(
                label, field.levels, None, key=key, help=help_text, placeholder=_NOT_KNOWN, persist_state="session"
            )
            return
        unit = self.units.get(field.name, field.unit)
        # Text, not a number box: that would drop or round what it cannot read, and here nothing typed is lost.
        st.text_input(
            plain(f"{field.label} ({unit})" if unit else field.label),
            key=key,
            help=help_text,
            placeholder=_NOT_KNOWN,
            autocomplete="off",
            live=_TYPING_PAUSE,
            persist_state="session",
        )
        if field.other_units:
            st.session_state.setdefault(self._unit_key(field), field.unit)
            st.segmented_control(
                plain(f"{field.label}: unit"),
                list(units_of(field)),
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
        key = self._key(field)
        if not (typed := self.findings.get(field.name)):
            return
        try:
            values = read_findings(self.definition, {field.name: typed}, {field.name: old_unit})
        except InputError:
            return
        converted = values[self.definition.index(field.name)] * units_of(field)[self.units[field.name]]
        if not np.isnan(converted):
            st.session_state[key] = np.format_float_positional(converted, _CONVERTED_DIGITS, fractional=False, trim="-")


def _as_written(field: Field, value: float) -> tuple[str, str | None]:
    """Unrounded, in the first unit that gives a short number: 5.2 mmol/L from a file is not shown as 201.08275…"""
    for unit, factor in units_of(field).items():
        if (short := f"{value * factor:.6g}") == f"{value * factor:.14g}":
            return short, unit
    return f"{value:.15g}", field.unit


def clear_patient() -> None:
    """Empty every cohort's form. For a widget's callback."""
    for key in [str(key) for key in st.session_state if str(key).startswith("patient/")]:
        st.session_state[key] = None
