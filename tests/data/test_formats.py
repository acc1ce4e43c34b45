"""However a table is saved, it gives the same rows."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import dump_svmlight_file

from sgdlab import InputError
from sgdlab.data.files import read_table
from sgdlab.data.reading import delimited

CLEAN = pd.DataFrame(
    {
        "Größe": [1.5, -2.25, 3.125, 40.0, 0.5, 6.75, -7.5, 8.25],
        "price": [1200, 35, 1234567, 8000, 12, 4500, 77, 2100],
        "city": ["São Paulo", "Zürich", "Zürich", "New York", "São Paulo", "New York", "Zürich", "Zürich"],
        "sold": ["yes", "no", "no", "yes", "yes", "no", "yes", "no"],
    }
)
CSV = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CSV.splitlines()


def read(content):
    return read_table(content.encode() if isinstance(content, str) else content, "sample")


def saved(frame=CLEAN, **options):
    return frame.to_csv(**{"index": False} | options)


def workbook(rows, top=0, left=0, edit=lambda book: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for i, row in enumerate(rows, top + 1):
        for j, value in enumerate(row, left + 1):
            book.active.cell(i, j, value)
    edit(book)
    book.save(file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


SAMPLES = Path(__file__).parent / "samples"
ARFF = """% A remark, with commas
@RELATION shop sales
@attribute Größe real
@attribute\tprice\tinteger
@attribute 'city' string
@attribute sold {yes, no}
@data
""" + saved(header=False, quoting=csv.QUOTE_NONNUMERIC)
CELLS = [list(CLEAN), *CLEAN.to_numpy().tolist()]
SAME = {
    "clean": CSV,
    "tabs": saved(sep="\t"),
    "bars": saved(sep="|"),
    "spaces": saved(sep=" "),
    "aligned": saved(sep="\t", quoting=csv.QUOTE_NONNUMERIC).replace("\t", "    "),
    "european": saved(sep=";", decimal=",").encode("utf-8-sig"),
    "quoted decimal commas": saved(decimal=","),
    "separator hint": "sep=;\n" + saved(sep=";"),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CSV.replace("\n", "\r"),
    "utf-16": saved(sep="\t").encode("utf-16"),
    "utf-16 unmarked": CSV.encode("utf-16-le"),
    "gzip": gzip.compress(CSV.encode()),
    "bz2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zip": zipped({"data/": "", "data/sales.csv": CSV, "README.txt": "Sales", "__MACOSX/data/._sales.csv": "x"}),
    "zipped workbook": zipped({"sales.xlsx": workbook(CELLS)}),
    "parquet": CLEAN.astype({"sold": "category"}).to_parquet(),
    "arff": ARFF,
    # CLEAN below a title, with formulas for the prices and their total, as LibreOffice Calc saves it.
    **{f"LibreOffice {kind}": (SAMPLES / f"sales.{kind}").read_bytes() for kind in ("xlsx", "xls", "ods")},
    "title as wide as the table": "Sales,Shop 4,First quarter,Draft\n" + CSV,
    "titles": "Sales, first quarter\nExported,2024\n\n" + CSV,
    "padded title": "Sales,,,\n,,,\n" + CSV,
    "comments": "# one, two, three, four, five\n" + CSV.replace("40.0", "# halfway\n40.0"),
    "units row": "\n".join([HEADER, "(m),(€),,", *ROWS]),
    "bare units row": "\n".join([HEADER, "m,EUR,text,text", *ROWS]),
    "empty rows": "\n\n" + CSV.replace("\n", "\n\n") + ",,,\n",
    "stray spaces": CSV.replace(",", " , "),
    "space before quotes": saved(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + ",\n".join(ROWS) + ",",
    "mixed case": CSV.replace("yes", "YES", 1).replace("Zürich", "ZÜRICH", 1),
    "decomposed accent": CSV.replace("ü", "u\u0308", 1),
    "footers": CSV + "Total,1250491,,\n\nSource: our shop, till 1, till 2, till 3, till 4\n",
    "unlabelled total": CSV + f"{CLEAN['Größe'].sum()},{CLEAN['price'].sum()},,\n",
    "repeated header": "\n".join([HEADER, *ROWS[:4], HEADER, *ROWS[4:]]),
    "thousands": saved(CLEAN.assign(price=CLEAN["price"].map("${:,}".format))),
    "point thousands": saved(
        CLEAN.assign(price=[f"{p:,}".replace(",", ".") for p in CLEAN["price"]]), sep=";", decimal=","
    ),
    "other minus signs": CSV.replace("-2.25", "−2.25").replace("-7.5", "7.5-"),
    "full-width digits": CSV.replace("4500", "４５００"),
    "xlsx": workbook(CELLS),
    "xlsx away from A1": workbook([["Sales"], [], *CELLS, [], ["Total", 1250491]], top=3, left=2),
    "xlsx with a cover": workbook(CELLS, edit=lambda book: book.create_sheet("About", 0).append(["Read", "me"])),
    "xlsx merged": workbook(CELLS, edit=lambda book: book.active.merge_cells("C3:C4")),
    "xlsx numbers as text": workbook([[str(cell) for cell in row] for row in CELLS]),
}


@pytest.mark.parametrize("name", SAME)
def test_same_table(name):
    assert read(SAME[name]).frame.to_dict("list") == CLEAN.to_dict("list")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("titles", "lines 1, 2 above"),
        ("footers", "lines 10, 12: totals"),
        ("unlabelled total", "line 10: totals"),
        ("mixed case", "letter case"),
        ("european", "decimal mark"),
        ("xlsx with a cover", "not 'About'"),
    ],
)
def test_what_was_done_is_noted(name, words):
    assert words in " ".join(read(SAME[name]).notes)


@pytest.mark.parametrize("columns", [list(CLEAN), ["Größe", "price"], ["city", "sold"]])
@pytest.mark.parametrize("header", [True, False])
def test_header_is_told_from_data(columns, header):
    table = read(saved(CLEAN[columns], header=header))
    assert table.frame.to_numpy().tolist() == CLEAN[columns].to_numpy().tolist()
    assert table.columns[0] == (columns[0] if header else "column 1")


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("0,1,2", ("0", "1", "2")),
        ("0,1,y", ("0", "1", "y")),
        ("2019,2020,2021", ("2019", "2020", "2021")),
        ("# a,b,c", ("a", "b", "c")),
        ("#,b,c", ("#", "b", "c")),
        ("a,a,a (2)", ("a", "a (3)", "a (2)")),
        (",b,c", ("unnamed 1", "b", "c")),
        ("b,c", ("unnamed 1", "b", "c")),
        ('"a\nb","c, d",e', ("a b", "c, d", "e")),
    ],
)
def test_awkward_headers(header, names):
    table = read(f"{header}\n7,0.5,1.5\n9,2.5,3.5\n4,4.5,5.5\n")
    assert table.columns == names
    assert table.frame.to_numpy().tolist() == [[7, 0.5, 1.5], [9, 2.5, 3.5], [4, 4.5, 5.5]]


@pytest.mark.parametrize("first", ["1,2,3", "?,0.5,2", "oops,0.5,2", ",,2"])
def test_first_row_of_data_is_not_taken_for_a_header(first):
    assert len(read(f"{first}\n7,0.5,1.5\n9,2.5,3.5\n4,4.5,5.5\n").frame) == 4


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("land,area,2020\nPeru,1285,33\nChad,1284,16\nMali,1240,20", ("land", "area", "2020")),
        ("land,1990,2010,2015\nPeru,22,29,30\nChad,6,12,14\nMali,9,15,18", ("land", "1990", "2010", "2015")),
        ("name,mark\nAnn,NA\nBob,2.5\nCy,3.5", ("name", "mark")),
        ("Ann,1950,2011\nBob,1962,2020\nCy,1931,1999", ("column 1", "column 2", "column 3")),
        ("Ann,2000\nBob,3500\nCy,900", ("column 1", "column 2")),
    ],
)
def test_years_as_names_and_a_gap_in_the_first_row(text, names):
    table = read(text)
    assert (table.columns, len(table.frame)) == (names, 3)


def test_surprises_far_down_a_number_column():
    rows = ["a,b,c", *(f"{i}.5,{i},{i % 7}" for i in range(500)), "oops,1.25,3", "2.5,1"]
    table = read("\n".join(rows))
    np.testing.assert_array_equal(table.frame.iloc[-2:], [[np.nan, 1.25, 3], [2.5, 1, np.nan]])
    assert "'oops' counts as missing (line 502)" in " ".join(table.notes)
    assert "too few cells on line 503" in " ".join(table.notes)


def test_line_breaks_in_cells_keep_line_numbers():
    frame = read('a,b,c\n1,"one\ntwo",2\n3,x,4\n5,x,6\n').frame
    assert frame.index.tolist() == [2, 4, 5]
    assert frame["b"].tolist() == ["one\ntwo", "x", "x"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1,234;0,5\n2,345;1,5", 1.234),
        ("a;b\n1,234;0.5\n2,345;1.5", 1234),
        ("a;b\n1.234;0,5\n2.345;1,5", 1234),
        ("a,b\n1.234,5\n2.345,7", 1.234),
        ("a;b\n1 234,5;5\n2,5;7", 1234.5),
        ("a b\n1,5 2,5\n3,5 4,5", 1.5),
        ("a,b\n12.5%,5\n3%,7", 0.125),
        ("a,b\n(12.5),5\n3,7", -12.5),
    ],
)
def test_the_rest_of_the_file_settles_a_number(text, expected):
    assert read(text).frame["a"].iloc[0] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3,4,5\n6,7", "Line 3 has 3 cells where the table has 2"),
        ('a,b,c\n1,2,x\n3,4,"y\n5,6,x\n7,8,y\n', "Line 3 opens a quotation mark"),
        ('a,b,c\n1,x,2\n3,"y,4\n5,x,6\n7,y,8\n', "Line 3 opens a quotation mark"),
        ("", "no rows"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "holds 'a.csv', 'b.csv': give one table"),
        (SAME["xz"][:60], "damaged"),
        (SAME["parquet"][:900], "damaged"),
        (SAME["LibreOffice xls"][:3000], "damaged"),
        (ARFF + "1,2,a,maybe", "maybe not found in nominal declaration, at line 16"),
        (workbook(CELLS, edit=lambda book: book.active.cell(499_999, 24, "x")), "499,999 rows and 24 columns but"),
        ("made by hand\n1 1:2 2:3 3:4", "Line 1 is not LIBSVM at 'made'"),
        ("a,b,c\n", "no rows"),
        ("a\n1\n2\n", "only one column"),
        ("<html><table>", "web page"),
        (bytes(range(256)) * 4, "not text"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "damaged"),
        (gzip.compress(CSV.encode())[:40], "damaged"),
        (SAME["xlsx"][:900], "damaged"),
        (workbook([]), "no rows"),
        ("1 1:2\n1 2:3 2:4", "Line 2 gives the same index twice"),
        ("1 1:2\n\n1 2:3 x", "Line 3 is not LIBSVM at 'x'"),
        ("1 1:2\n1 -2:3", "Line 2 is not LIBSVM"),
        ("1,2 1:2\n1 2:3", "Line 1 is not LIBSVM"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_libsvm_with_empty_rows_index_zero_and_any_order():
    table = read("# made up\n-1\n+1 qid:3 2:0.5 0:7 # a remark\n\n-1 1:-2e1\n")
    assert table.columns == ("x0", "x1", "x2", "label")
    assert table.frame.to_numpy().tolist() == [[0, 0, 0, -1], [7, 0, 0.5, 1], [0, -20, 0, -1]]


def test_libsvm_below_a_line_of_counts():
    table = read("2 3 2\n0 1:0.5 3:2\n1 2:4\n")
    assert table.frame.to_numpy().tolist() == [[0.5, 0, 2, 0], [0, 4, 0, 1]]
    assert "line 1, which holds counts" in table.notes[0]


def test_arff_with_sparse_rows_dates_gaps_and_numbered_classes():
    head = "@relation r\n@attribute 'a b' numeric\n@attribute c {1,2,3}\n"
    sparse = read(head + "@data\n{0 1.5, 1 3}\n{1 2}\n{0 ?}\n")
    np.testing.assert_array_equal(sparse.frame["a b"], [1.5, 0, np.nan])
    assert sparse.frame["c"].tolist() == ["3", "2", "1"]
    dated = read(head + "@attribute day date 'yyyy-MM-dd'\n@data\n1,2,2020-01-02\n3,?,2021-03-04\n")
    assert dated.frame["day"].dt.year.tolist() == [2020, 2021]


def test_libsvm_as_scikit_learn_writes_it():
    rng, file = np.random.default_rng(0), io.BytesIO()
    X, y = rng.normal(size=(30, 6)) * (rng.random((30, 6)) < 0.4), rng.normal(size=30)
    dump_svmlight_file(X, y, file, zero_based=False)
    np.testing.assert_allclose(read(bz2.compress(file.getvalue())).frame, np.c_[X, y], rtol=1e-14)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    arrays(float, st.tuples(st.integers(1, 12), st.integers(2, 5)), elements=st.floats(-1e12, 1e12)),
    st.sampled_from([(",", "."), ("\t", "."), (" ", "."), (";", ","), ("\t", ","), ("|", ",")]),
    st.booleans(),
)
def test_numbers_survive_exactly(values, marks, header):
    text = saved(
        pd.DataFrame(values).add_prefix("x"), sep=marks[0], decimal=marks[1], header=header, float_format="%.17e"
    )
    np.testing.assert_array_equal(read(text).frame, values)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*'\n\n\n,,,;\t "#:.-%', "1", "20", "3.5", "1,234", "a", "NA", "inf", "é"]), max_size=40)
)
def test_any_text_gives_a_table_or_a_message(pieces):
    try:
        assert len(read("".join(pieces)).frame) > 0
    except InputError as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "Москва"), ("cp1250", "Łódź"), ("gbk", "北京市")])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_other_code_pages_keep_the_numbers_and_get_a_note(encoding, word, ending):
    table = read((f"{word},b\n" + f"{word},1.5\n" * 30 + ending).encode(encoding))
    assert table.frame["b"].tolist() == [1.5] * 30
    assert "UTF-8" in table.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("word", ["é", "€x", "1\xa0a"])
def test_a_few_odd_letters_do_not_mislead_the_decoding(encoding, word):
    assert read((f"a,b\n{word},1.5\n{word},2.5").encode(encoding)).classes("a") == (word,)


@pytest.mark.parametrize("size", [80, 150])
@pytest.mark.parametrize("city", ["Zürich", '"Zü\nrich"'])
def test_the_blocks_that_a_file_is_parsed_in_do_not_change_it(monkeypatch, size, city):
    content = CSV.replace("Zürich", city)
    whole = read(content).frame
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", size)
    pd.testing.assert_frame_equal(read(content).frame, whole)
    assert whole["price"].tolist() == CLEAN["price"].tolist()
