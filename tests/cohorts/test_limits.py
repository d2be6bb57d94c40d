"""Each oversized file is read in a process with capped memory and processor time, which must end in a refusal."""

import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter
import xlwt

from reliability.cohorts.catalog import load_cohort
from reliability.tables import limits
from reliability.tables.table import read_table

# One process imports the reader, and forks for each file.
CAPPED_READER = """
import os, resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from reliability.tables.table import InputError, read_file, read_table
for path in sys.stdin:
    if os.fork() == 0:
        try:
            read_table(read_file(Path(path.strip())), "file")
        except InputError as error:
            print(*str(error).split(), end="", flush=True)
        os._exit(0)
    print(f" status {os.wait()[1]}", flush=True)
"""


@pytest.fixture(scope="module")
def read_capped():
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen([sys.executable, "-c", CAPPED_READER], env=environment, **options) as reader:

        def read(path):
            print(path, file=reader.stdin, flush=True)
            return reader.stdout.readline()

        yield read


def far_cell(row, column):
    def save(path):
        with xlsxwriter.Workbook(path) as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_column(0, 0, ["age", 55])
            sheet.write(row, column, "x")

    return save


def far_cell_xls(path):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Patients")
    sheet.write(0, 0, "age")
    sheet.write(65_535, 255, "x")
    workbook.save(path)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(limits.UNPACKED_BYTES + 1))


def one_long_text_repeated(path):
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet().write_column(0, 0, ["x" * 32_000] * 60_000)


def zeros(rows, columns):
    return pd.DataFrame(np.zeros((rows, columns), dtype=np.int8)).add_prefix("x")


def repeated_text(path):
    column = pyarrow.DictionaryArray.from_arrays(np.zeros(90_000, dtype=np.int8), ["x" * 10**6])
    pyarrow.parquet.write_table(pyarrow.table({"note": column}), path, store_schema=False)


def huge_file(path):
    with path.open("wb") as file:
        file.truncate(4 * 10**9)  # Sparse, so it takes no disk.


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize(
    ("save", "limit"),
    [
        (huge_file, "50 MB"),
        (lambda path: path.write_bytes(b"a,b\n" + b"1,2\n" * 10**7), "100,000 rows"),
        (lambda path: path.write_bytes(b"ab," * 16_000_000), "10,000 columns"),
        (lambda path: path.write_bytes(b"ab cd ef\n" * 50 + b"ab " * 16_000_000), "10,000 columns"),
        (lambda path: path.write_bytes((b"1," * 999 + b"\n") * 3002), "3,000,000 cells"),
        (lambda path: path.write_bytes(b"a" * 9000 + b",b" * 9000 + b"\n" + b"1\n" * 90_000), "3,000,000 cells"),
        (far_cell(1_048_575, 16_383), "3,000,000 cells"),
        (lambda path: path.write_bytes(b"\n" * 40_000_000), "100,000 rows"),
        (far_cell(200_000, 0), "100,000 rows"),
        (far_cell_xls, "3,000,000 cells"),
        (zip_bomb, "250 MB"),
        (one_long_text_repeated, "too large"),
        (lambda path: zeros(10**7, 1).to_parquet(path), "100,000 rows"),
        (repeated_text, "too large"),
        (lambda path: pyreadstat.write_sav(zeros(100_001, 1), path, compress=True), "100,000 rows"),
        (lambda path: zeros(4000, 1000).to_stata(path), "3,000,000 cells"),
        (lambda path: pyreadstat.write_xport(zeros(100_001, 1), path), "100,000 rows"),
    ],
)
def test_a_file_past_a_limit_is_refused_under_the_caps(tmp_path, read_capped, save, limit):
    save(tmp_path / "file")
    said = read_capped(tmp_path / "file")
    assert limit in said and said.endswith(" status 0\n")


@pytest.mark.parametrize("shape", [(20_000, 30), (72, 7129)])
def test_the_largest_expected_tables_load(tmp_path, shape):
    random = np.random.default_rng(0)
    values, ill = random.normal(size=shape).round(3), np.arange(shape[0]) % 2
    header = ",".join([*(f"x{column}" for column in range(shape[1])), "ill"])
    np.savetxt(tmp_path / "large.csv", np.column_stack([values, ill]), "%g", ",", header=header, comments="")
    cohort = load_cohort(tmp_path / "large.csv", "ill")
    assert np.array_equal(cohort.values, values)
    assert np.array_equal(cohort.outcome, ill)


def test_the_header_does_not_count_among_the_cells():
    header = ",".join(f"x{column}" for column in range(10_000))
    assert len(read_table("\n".join([header, *[",".join("1" * 10_000)] * 300]).encode(), "a.csv")) == 300
