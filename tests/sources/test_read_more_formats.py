"""Attributes, counts, ARFF, zip archives, long delimiters and matrices."""

import io
import zipfile

import pytest
from reading import sets, text, transactions

from htkrimp import InputError, mine, read

HOSTS = "".join(f"{row % 2 + 1},{row % 3 + 1}\n" for row in range(12))


def test_attributes_keep_their_columns_apart():
    expected = [{f"host={row % 2 + 1}", f"rack={row % 3 + 1}"} for row in range(12)]
    assert transactions(text("host,rack\n" + HOSTS, format="attributes")) == expected
    assert transactions(text(HOSTS, format="attributes"))[1] == {"1=2", "2=2"}
    source = text('id,a,b\n1,"x, y",\n2,,z\n', format="attributes", skip_columns="id")
    assert transactions(source) == [{"a=x, y"}, {"b=z"}]


def test_a_header_of_words_above_attributes():
    content = "colour,shape\n" + "red,round\nred,flat\nblue,flat\n" * 5
    for title in ("", "Report,\n", "Report\n\n"):
        assert mine(text(title + content, format="attributes"), 1)[0][:2] == (("colour=red",), 10)
    with pytest.raises(InputError, match="header=True"):
        mine(text("colour,shape\nred,round\n", format="attributes"))


def test_counts_above_zero_are_present():
    content = "a;b;c\n2;0;0,5\n0.00;10;-1\nNA;1e-05;007\n"
    assert transactions(text(content, format="onehot")) == sets("a c", "b", "b c")


def test_an_id_among_counts_is_no_item():
    content = "id,a,b\n" + "".join(f"{row + 1},2,0\n" for row in range(12))
    with pytest.raises(InputError, match=r"column 'id' holds neither.*skip_columns"):
        mine(text(content, format="onehot"))
    assert transactions(text(content, format="onehot", skip_columns="id")) == sets("a") * 12
    with pytest.raises(InputError, match="a name for every column"):
        mine(text("2,0,0\n0,1,3\n", format="onehot"))


ARFF = """% A comment
@RELATION shop

@attribute 'oat milk' { t}
@attribute "jam, red" {t}
@ATTRIBUTE total {low, 'very high'}
@data
t,?,low
% another
?, t, 'very high'
{0 t, 2 'very high'}
{}
"""


def test_arff():
    expected = [
        {"oat milk", "total=low"},
        {"jam, red", "total=very high"},
        {"oat milk", "total=very high"},
        {"total=low"},
    ]
    assert transactions(text(ARFF)) == expected
    assert transactions(text("% long\n" * 2000 + ARFF.replace("\n", "\r\n"))) == expected
    assert transactions(text(ARFF, skip_columns="total"))[2:] == [{"oat milk"}, set()]


@pytest.mark.parametrize(
    ("row", "cause"), [("t,t", "2 of 3"), ("t,t,mid", "'mid'"), ("{7 t}", "index")]
)
def test_bad_rows_in_arff(row, cause):
    with pytest.raises(InputError, match=f"line 13: .*{cause}"):
        mine(text(ARFF + row))
    assert mine(text(ARFF + row, skip_bad_rows=True)).transactions == 4


def test_numbers_and_flags_in_arff():
    flags = "@relation r\n@attribute a {0,1}\n@attribute b {true,false}\n@data\n1,false\n{1 true}\n"
    assert transactions(text(flags)) == sets("a", "b")
    assert transactions(text(flags, format="attributes"))[0] == {"a=1", "b=false"}
    counts = "@relation r\n@attribute a numeric\n@attribute b real\n@data\n2,0\n{1 0.5}\n"
    with pytest.raises(InputError, match="format='onehot'"):
        mine(text(counts))
    assert transactions(text(counts, format="onehot")) == sets("a", "b")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_by_another_method(method):
    packed = zipped({"a.txt": "a b\nc\n" * 60_000}, method)
    assert transactions(text(packed)) == sets("a b", "c") * 60_000
    with pytest.raises(InputError, match="damaged"):
        mine(text(packed[:60] + b"zz" + packed[62:]))


def test_a_zip_of_one_file(tmp_path):
    packed = zipped({"d/": "", "d/a.txt": "a b\nc\n" * 99, "__MACOSX/d/._a.txt": "x"})
    (tmp_path / "a.zip").write_bytes(packed)
    assert transactions(tmp_path / "a.zip") == transactions(text(packed)) == sets("a b", "c") * 99
    with pytest.raises(InputError, match=r"holds 2 files.*'a', 'b'"):
        mine(text(zipped({"a": "x", "b": "y"})))
    place = packed.index(b"d/a.txt") + 9
    for bad in (packed[:-30], packed[:place] + b"\xff\xff" + packed[place + 2 :]):
        with pytest.raises(InputError, match="cut short or damaged"):
            mine(text(bad))


@pytest.mark.parametrize("delimiter", ["::", "|~|", "\uff0c", "->"])
def test_delimiters_of_several_bytes(delimiter):
    content = 'a:b@c\n"d@e"@f@"g"\n'.replace("@", delimiter) * 20_000
    found = transactions(text(content, delimiter=delimiter))
    assert found == [{"a:b", "c"}, {f"d{delimiter}e", "f", "g"}] * 20_000


def test_matrices():
    numpy = pytest.importorskip("numpy")
    counts, expected = numpy.array([[2, 0, 1], [0, 0, 0], [0, 3, 1]]), [{0, 2}, set(), {1, 2}]
    for matrix in (counts > 0, numpy.sign(counts), numpy.where(counts, 1, numpy.nan)):
        assert transactions(matrix) == expected
    assert type(mine(counts > 0)[0].items[0]) is int
    with pytest.raises(InputError, match="may hold counts"):
        mine(counts)
    assert transactions(read(counts, format="onehot")) == expected
    assert transactions(read(counts, format="basket")) == [{0, 1, 2}, {0}, {0, 1, 3}]
    assert transactions(numpy.array([[5, 7], [7, 9]])) == [{5, 7}, {7, 9}]
    sparse = pytest.importorskip("scipy.sparse")
    for kind in (sparse.csr_matrix, sparse.csc_array, sparse.coo_array):
        assert transactions(kind(counts)) == expected
