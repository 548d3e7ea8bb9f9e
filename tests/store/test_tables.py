import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import label_of
from spoofbench.store.tables import parse_table, read_clip_table
from spoofbench.store.text_files import read_text

CLEAN = "path,label,speaker\né.wav,spoof,007\nb c.wav,bonafide,None\n"
EXPECTED = {
    "path": ["é.wav", "b c.wav"],
    "label": ["spoof", "bonafide"],
    "speaker": ["007", "None"],
}


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", ";").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.replace("\n", "\n\n,,\n").encode(),
        CLEAN.replace("\n", ",,\n").encode(),
        CLEAN.replace("path,label", "Path,LABEL").encode(),
        f"My clips, 2025\n\n{CLEAN}".encode(),
        f"sep=;\n{CLEAN.replace(',', ';')}".encode(),
    ],
    ids=range(11),
)
def test_saved_forms_read_like_the_clean_file(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    assert parse_table(read_text(tmp_path / "t.csv"), "t.csv", ["path"]).columns == EXPECTED


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.encode("cp1252"), "line 2.*UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0), "unpack it"),
        (b"file,label\na.wav,spoof\n", "no header row names the columns path"),
        (b"path,label\na,b.wav,spoof\n", "line 2: 3 cells"),
        (b"path,Label,label\n", "two columns are named label"),
        (b'path,label\n"a.wav,spoof\nb.wav,spoof\n', "quote"),
    ],
)
def test_ambiguous_files_are_refused(tmp_path, data, message):
    (tmp_path / "t.csv").write_bytes(data)
    with pytest.raises(SpoofbenchError, match=message):
        parse_table(read_text(tmp_path / "t.csv"), "t.csv", ["path"])


CELL = st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1, max_size=8)


@given(st.lists(st.tuples(CELL, CELL), max_size=6), st.sampled_from(",;\t|"))
def test_cells_come_back_as_written(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("path", "note"), *rows])
    columns = parse_table(text.getvalue(), "t", ["path"]).columns
    assert list(zip(columns["path"], columns["note"], strict=True)) == rows


@pytest.mark.parametrize("separator", "\t|")
def test_a_stray_quote_is_text_where_no_cell_needs_quotes(separator):
    texts = ['"An opening mark only.', '"Hello," she said.', '"All of it."']
    rows = "".join(f"{n}.wav{separator}{text}\n" for n, text in enumerate(texts))
    assert parse_table(f"path{separator}text\n{rows}", "t", ["path"]).columns["text"] == texts


def test_a_quoted_cell_may_span_lines_and_an_open_one_is_found():
    table = parse_table('path,text\na.wav,"one\n\ntwo\n"\nb.wav\n', "t", ["path"])
    assert (table.columns["text"], table.numbers.tolist()) == (["one\n\ntwo", ""], [2, 6])
    with pytest.raises(SpoofbenchError, match="line 3: a quoted cell"):
        parse_table('path,text\na.wav,x\nb.wav,"y\nc.wav,z\nd.wav,z\n', "t", ["path"])


def test_a_quoted_cell_may_span_lines_with_no_header_too(tmp_path):
    (path := tmp_path / "key.csv").write_text('a,"one\ntwo",fake\nb,"three\nfour",real\n')
    assert read_clip_table(path, label_of).columns["column_3"] == ["fake", "real"]


@pytest.mark.parametrize("header", ["sample_id,class\n", "audio_name,ground_truth\n", ""])
def test_a_header_is_known_by_its_column_of_labels_and_a_row_is_no_header(tmp_path, header):
    (path := tmp_path / "key.csv").write_text(f"{header}my clip 1,real\nmy clip 2,fake\n")
    sheet = read_clip_table(path, label_of)
    assert sheet.has_header == bool(header)
    assert [cells.to_pylist() for cells in sheet.cells.values()] == [
        ["my clip 1", "my clip 2"],
        ["real", "fake"],
    ]


@pytest.mark.parametrize(("first", "rows"), [("clip0,", 3), ("Key of 2025,", 2), ("Key,", 2)])
def test_a_first_row_with_no_label_is_no_title(tmp_path, first, rows):
    (path := tmp_path / "key.csv").write_text(f"{first}\nclip1,real\nclip2,fake\n")
    assert len(read_clip_table(path, label_of).numbers) == rows


def test_half_of_a_character_in_json_stays_as_it_was_typed(tmp_path):
    (path := tmp_path / "t.jsonl").write_text(r'{"path": "a.wav", "text": "\u00e9 \ud83d"}')
    assert read_clip_table(path, label_of).columns["text"] == [r"é \ud83d"]


@pytest.mark.parametrize(
    ("separator", "cell"), [(" ", "one\ntwo"), ("\t", "one\n# two"), ("|", "one\n# two")]
)
def test_a_cell_spans_lines_under_any_separator(separator, cell):
    text = f'path{separator}text \na.wav{separator}"{cell}" \nb.wav{separator}x\n'
    assert parse_table(text, "t", ["path"]).columns["text"] == [cell, "x"]


@pytest.mark.parametrize("comment", ["#", "# a note", '# the "best" take'])
def test_a_comment_does_not_change_what_quotes_mean(comment):
    text = f'path\ttext\n{comment}\na.wav\t"Hi" she said\n'
    assert parse_table(text, "t", ["path"]).columns["text"] == ['"Hi" she said']


def test_an_open_quote_in_a_comment_does_not_hide_the_next_row():
    with pytest.raises(SpoofbenchError, match="line 2: a quoted cell"):
        parse_table('path,label\n# see,"x\n"a.wav","fake"\n"b.wav","real"\n', "t", ["path"])


@pytest.mark.parametrize("above", ["My clips", "# real speech first"])
def test_words_above_the_rows_do_not_make_spaces_the_separator(tmp_path, above):
    (path := tmp_path / "key.tsv").write_text(f"{above}\nmy clip 1\treal\nmy clip 2\tfake\n")
    assert read_clip_table(path, label_of).columns["column_1"] == ["my clip 1", "my clip 2"]


def test_a_comment_under_the_header_does_not_hide_it():
    text = "path label\n# the real clips\na.wav real\n"
    assert parse_table(text, "t", ["path"]).columns == {"path": ["a.wav"], "label": ["real"]}


def test_a_row_with_tabs_and_a_quote_is_not_taken_for_a_header(tmp_path):
    rows = (f'real\tsay "a" now\tmy clip {n}.wav\ts1\n' for n in range(3))
    (path := tmp_path / "t.tsv").write_text("".join(rows))
    assert read_clip_table(path, label_of).numbers.tolist() == [1, 2, 3]
