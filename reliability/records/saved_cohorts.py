"""Own cohorts that outlast a reload. Each is its owner's until they share it. No identifier is kept with one."""

import io
import json
import sqlite3
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reliability.cohorts.cohort import Cohort, Source
from reliability.cohorts.definition import definition_toml, parse_definition
from reliability.errors import InputError
from reliability.records.store import Store

_VISIBLE = "(owner = ? OR shared)"


class Saved(NamedTuple):
    id: int
    title: str
    owner: str
    shared: bool


@dataclass(frozen=True)
class SavedCohorts:
    store: Store

    def listed(self) -> list[Saved]:
        query = f"SELECT id, title, owner, shared FROM cohorts WHERE {_VISIBLE} ORDER BY id"
        with self.store.reading() as connection:
            return [Saved(*row) for row in connection.execute(query, (self.store.user,))]

    def save(self, cohort: Cohort) -> int:
        """Under its title. Returns its id."""
        arrays, source = io.BytesIO(), cohort.source
        np.savez_compressed(arrays, values=cohort.values, outcome=cohort.outcome, rows=cohort.rows)
        about = {
            "notes": cohort.notes,
            "repeats": cohort.repeats,
            "in_codes": sorted(source.in_codes if source else ()),
            "rows_left_out": (source.broken_rows, source.rows_without_outcome) if source else (),
        }
        content = cohort.definition.title, definition_toml(cohort.definition), json.dumps(about), arrays.getvalue()
        query = "INSERT INTO cohorts (owner, title, definition, about, arrays) VALUES (?, ?, ?, ?, ?)"
        return self._change(query, (self.store.user, *content), cohort.definition.title).lastrowid or 0

    def load(self, which: int | str) -> Cohort:
        """By its id, or by its title, the user's own first."""
        column = "id" if isinstance(which, int) else "title"
        where = f"{column} = ? AND {_VISIBLE}"
        query = f"SELECT title, definition, about, arrays FROM cohorts WHERE {where} ORDER BY owner != ?"
        with self.store.reading() as connection:
            found = connection.execute(query, (which, self.store.user, self.store.user)).fetchone()
        if found is None:
            raise InputError(f"There is no saved cohort '{which}' that you may use.")
        title, definition, about, arrays = found[0], parse_definition(found[1].encode()), json.loads(found[2]), found[3]
        with np.load(io.BytesIO(arrays), allow_pickle=False) as stored:
            values, outcome, rows = stored["values"], stored["outcome"], stored["rows"]
        source = Source((), frozenset(about["in_codes"]), {}, (), {}, *about.get("rows_left_out", ()))
        return Cohort(
            definition.replace(title=title), values, outcome, rows, (*about["notes"],), about["repeats"], source
        )

    def share(self, which: int, shared: bool = True) -> None:
        self._change("UPDATE cohorts SET shared = ? WHERE id = ? AND owner = ?", (shared, which, self.store.user))

    def rename(self, which: int, title: str) -> None:
        self._change("UPDATE cohorts SET title = ? WHERE id = ? AND owner = ?", (title, which, self.store.user), title)

    def remove(self, which: int) -> None:
        self._change("DELETE FROM cohorts WHERE id = ? AND owner = ?", (which, self.store.user))
        self.store.erase_traces()

    def _change(self, query: str, given: tuple[object, ...], title: str = "") -> sqlite3.Cursor:
        try:
            with self.store.writing() as connection:
                done = connection.execute(query, given)
        except sqlite3.IntegrityError:
            raise InputError(f"You have saved a cohort as '{title}' already. Give this one another title.") from None
        if not done.rowcount:
            raise InputError("Only its owner can change a saved cohort.")
        return done
