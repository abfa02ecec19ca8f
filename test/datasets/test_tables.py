import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.datasets import tables
from headpose_ros.datasets.tables import read_table, safe_cell
from headpose_ros.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "t.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, texts=["name"], numbers=["yaw_deg", "n"], optional=["n"])

    return read


@pytest.mark.parametrize(
    "content",
    [
        "name,yaw_deg\na,-1.5\nb,2",
        "\ufeffname,yaw_deg\r\na,-1.5\r\nb,2\r\n,\r\n\r\n",
        "name,yaw_deg\ra,-1.5\rb,2\r",
        "sep=;\nname;yaw_deg;\na;-1,5;\nb;2;\n",
        'name,yaw_deg\n"a","-1,5"\nb,2\n',
        "Yaw (deg)\tnote\t Name\n\N{MINUS SIGN}1.5\tx, y\ta \n+2.0E0\t\tb\n",
        "My labels, May\n\nname, yaw_deg, n\na, -1.5, NaN\nb, 2,\n",
        "name;yaw_deg;note\na;-1,5;caf\xe9\nb;2;\n".encode("cp1252"),
    ],
)
def test_every_way_of_saving_reads_the_same(read, content):
    rows = [(row.texts, row.numbers) for row in read(content)]
    assert rows == [({"name": "a"}, {"yaw_deg": -1.5}), ({"name": "b"}, {"yaw_deg": 2})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column name, yaw_deg"),
        ("name,yaw\na,1", "no column yaw_deg"),
        ("name,yaw_deg\n", "no rows"),
        ("name,yaw_deg,Yaw deg\na,1,2", "row 1: column yaw_deg appears twice"),
        ("name,yaw_deg\n\na,", "row 3: yaw_deg is empty"),
        ("name,yaw_deg\na,nan", "row 2: yaw_deg is 'nan'"),
        ("name,yaw_deg\na,1e999", "row 2.*not a number"),
        ("name,yaw_deg\na,1,5", "row 2: 3 cells"),
        ("name,n,yaw_deg\na,1", "row 2: 2 cells"),
        ("name;yaw_deg\na;1,234", "row 2.*ambiguous"),
        ("name;yaw_deg\na;1,5\nb;1.234", "row 3.*ambiguous"),
        ("name,yaw_deg\na,1".encode("utf-16"), "save it as CSV UTF-8"),
    ],
)
def test_an_error_names_the_file_the_row_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        read(content)


def test_a_file_past_the_limit_is_not_read(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        read("name,yaw_deg\na,1")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_survives_with_either_decimal_mark(read, value):
    for mark in ".,":
        rows = read(f"name;yaw_deg\na;{value!r}\nb;0.5".replace(".", mark))
        assert rows[0].numbers["yaw_deg"] == value


@given(st.text('a1,;\t"\r\n.-e ', max_size=30).map(str.encode) | st.binary(max_size=30))
def test_any_body_gives_rows_or_a_known_error(read, body):
    try:
        assert all("yaw_deg" in row.numbers for row in read(b"name,yaw_deg\n" + body))
    except InputError as error:
        assert "t.csv" in str(error)


def test_text_that_would_be_a_formula_is_quoted():
    assert [safe_cell(text) for text in ("=A1", " @x", "-2+3", "a=b")] == [
        *("'=A1", "' @x", "'-2+3", "a=b")
    ]
