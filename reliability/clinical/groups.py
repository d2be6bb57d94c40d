"""Many patients, each with its own gaps: those with the same known findings share a model."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.clinical.method import Method
from reliability.clinical.prepared import Prepared, fields_used, prepare
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import usable_fields
from reliability.hedging.hedger import Hedges
from reliability.parallel import Progress, in_threads, silent, stage


def hedge_groups(
    cohort: Cohort,
    values: Floats,
    method: Method,
    receive: Callable[[Ints, Prepared, Hedges], None],
    progress: Progress = silent,
) -> None:
    """Pass `receive` each group's rows, model and hedges. A patient with no usable finding is in no group.

    The models are handed over, not returned, because a long list may need more of them than memory holds.
    """
    usable, groups = usable_fields(cohort), defaultdict(list)
    for row, patient in enumerate(values):
        if fields := fields_used(usable, patient):
            groups[fields].append(row)

    def hedge_group(fields: tuple[int, ...], report: Progress = silent) -> None:
        rows = np.array(groups[fields])
        preparing = len(cohort) / (len(cohort) + len(rows))
        prepared = prepare(cohort, fields, method, progress=stage(report, 0, preparing))
        receive(rows, prepared, prepared.hedge(values[rows], stage(report, preparing, 1)))

    # A group that holds most of the patients keeps the cores busy on its own; the others run side by side.
    largest = [fields for fields, rows in groups.items() if 2 * len(rows) > len(values)]
    share = 1 / len(groups) if largest else 0
    for fields in largest:
        hedge_group(fields, stage(progress, 0, share))
    in_threads(hedge_group, [fields for fields in groups if fields not in largest], stage(progress, share, 1))
