import gzip
import struct

import numpy as np
import pytest

from xlembed.common.errors import UserError
from xlembed.vectors import Vectors, read_vectors

CLEAN = "3 2\ncasa 1 -2.5 \nRío 0.5 4 \nde 3 1e-2 \n"
WORDS = ["casa", "Río", "de"]
MATRIX = np.array([[1, -2.5], [0.5, 4], [3, 0.01]], dtype=np.float32)


def build_word2vec(terminator=b"\n"):
    return b"3 2\n" + b"".join(
        f"{word} ".encode() + row.tobytes() + terminator for word, row in zip(WORDS, MATRIX, strict=True)
    )


@pytest.fixture
def read_content(tmp_path):
    def read_content(content, name="es.vec", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_vectors(tmp_path / name, **options)

    return read_content


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("es.vec", CLEAN),
        ("bom.vec", "\ufeff" + CLEAN),
        ("crlf.vec", CLEAN.replace("\n", "\r\n")),
        ("unterminated.vec", CLEAN.rstrip()),
        ("blank-lines.vec", "\n" + CLEAN.replace("\n", "\n\n")),
        ("tabs.vec", CLEAN.replace(" ", "\t")),
        ("wide.vec", CLEAN.replace(" ", "  ")),
        ("nfd.vec", CLEAN.replace("í", "i\u0301")),
        ("nfd.bin", build_word2vec().replace("í".encode(), "i\u0301".encode())),
        ("glove.txt", CLEAN.removeprefix("3 2\n")),
        ("es.vec.gz", gzip.compress(CLEAN.encode())),
        ("es.bin", build_word2vec()),
        ("gensim.bin", build_word2vec(terminator=b"")),
        ("es.bin.gz", gzip.compress(build_word2vec())),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_file_variants_give_the_same_vectors(read_content, name, content):
    vectors = read_content(content, name)
    assert vectors.words == WORDS
    assert np.array_equal(vectors.matrix, MATRIX)


@pytest.mark.parametrize(
    "word",
    [
        "a\xa0b",
        "\xa0",
        "\x85",
        "a\u2028b",
        "New York",
        ". . .",
        "#",
        "=1+1",
        "12",
        "nan",
        "r$ 0,00",
        "r$ 10",
        "1 000 000",
        "2 de maio",
        "a 2 b",
    ],
)
def test_unusual_words_are_not_split(read_content, word):
    assert read_content(CLEAN.replace("Río", word)).words == ["casa", word, "de"]


def test_bom_inside_a_file_is_a_word(read_content):
    assert read_content(CLEAN.replace("Río", "\ufeff")).words[1] == "\ufeff"
    assert read_content(build_word2vec().replace("Río".encode(), "\ufeff".encode()), "es.bin").words[1] == "\ufeff"


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_non_utf8_file_requires_the_encoding_option(read_content, encoding):
    with pytest.raises(UserError, match=r"es.vec:[13]: .*--encoding"):
        read_content(CLEAN.encode(encoding))
    assert read_content(CLEAN.encode(encoding), encoding=encoding).words == WORDS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "es.vec",
            CLEAN.replace("3 2", "3 5"),
            ":2: the row has 2 numbers, but the first line gives a dimension of 5",
        ),
        ("es.vec", CLEAN.removesuffix(" 1e-2 \n"), ":4: the row has 1 numbers.*truncated"),
        ("es.vec", CLEAN.removesuffix(" 3 1e-2 \n"), ":4: the row has 0 numbers"),
        ("es.vec", CLEAN.replace("0.5", "0.5 7"), ":3: the row has 3 numbers"),
        ("es.vec", CLEAN.replace("0.5", "7 0.5 6"), ":3: the row has 4 numbers"),
        ("es.vec", "2 2\na 1 2 3\nb 4 5 6\n", ":2: the row has 3 numbers"),
        ("es.vec", CLEAN.replace("0.5", "nan"), ":3: the vector of 'Río' contains NaN"),
        ("es.vec", CLEAN.replace("0.5", "-inf"), ":3: .*infinite"),
        ("es.vec", CLEAN.replace("0.5", "0,5"), ":3: '0,5' is not a number"),
        ("es.vec", "", "expected word vectors"),
        ("es.vec", "0 300\n", "contains no word vectors"),
        ("es.vec", "perro cão\ncalle rua\n", "expected word vectors"),
        ("es.vec", "x" * 2_000_000, "over 1,000,000 characters"),
        ("es.vec", build_word2vec(), r"the suffix \.bin"),
        ("es.bin", CLEAN.removeprefix("3 2\n"), r"the suffix \.vec"),
        ("es.bin", build_word2vec()[:-4], "truncated at word 3"),
        ("es.vec.gz", gzip.compress(CLEAN.encode())[:-12], "invalid or truncated gzip file"),
        ("es.vec.gz", CLEAN, "invalid or truncated gzip file"),
    ],
    ids=lambda value: "",
)
def test_invalid_file_raises_with_its_cause(read_content, name, content, message):
    with pytest.raises(UserError, match=message):
        read_content(content, name)


@pytest.mark.parametrize("count", [2, 9])
def test_wrong_header_count_loses_no_word(read_content, caplog, count):
    assert read_content(CLEAN.replace("3 2", f"{count} 2")).words == WORDS
    assert f"declares {count} words; using the 3" in caplog.text


def test_duplicate_word_keeps_its_first_vector(read_content, caplog):
    assert np.array_equal(read_content(CLEAN + "casa 9 9\n").matrix, MATRIX)
    assert ":5: skipped duplicate words: 1, such as 'casa'" in caplog.text


def test_zero_vector_is_skipped(read_content, caplog):
    assert read_content(CLEAN.replace("0.5 4", "0 0")).words == ["casa", "de"]
    assert "zero vector: 1, such as 'Río'" in caplog.text


def test_rows_beyond_max_words_are_not_read(read_content):
    assert read_content(CLEAN + "broken\n", max_words=2, extra_words={"casa"}).words == ["casa", "Río"]


def test_extra_words_are_kept_in_any_case(read_content):
    vectors = read_content(CLEAN + "mar 5 6\n", max_words=1, extra_words={"mar", "río", "absent"})
    assert vectors.words == ["casa", "Río", "mar"]
    assert vectors.matrix[2].tolist() == [5, 6]


def test_find_prefers_exact_spelling_then_frequency():
    vectors = Vectors(["Río", "RÍO", "río"], MATRIX)
    assert [vectors.find(word) for word in ("río", "RÍO", "rÍo", "ri\u0301o", "rio")] == [2, 1, 0, 2, None]


def build_fasttext_model(buckets=50, words=WORDS, labels=()):
    """A skip-gram model with random weights in fastText's binary layout; training one this small is unreliable."""
    arguments = struct.pack("<12id", 2, 5, 1, 1, 5, 1, 2, 2, buckets, 2, 3, 100, 1e-4)
    vocabulary = struct.pack("<3i2q", 3 + len(labels), 3, len(labels), 30, -1)
    vocabulary += b"".join(word.encode(errors="surrogateescape") + struct.pack("<xqb", 10, 0) for word in words)
    vocabulary += b"".join(label.encode() + struct.pack("<xqb", 10, 1) for label in labels)
    weights = [np.random.default_rng(0).normal(size=(rows, 2)).astype("<f4") for rows in (3 + buckets, 3)]
    matrices = b"".join(struct.pack("<?2q", False, *matrix.shape) + matrix.tobytes() for matrix in weights)
    return struct.pack("<2i", 793712314, 12) + arguments + vocabulary + matrices


def test_fasttext_model_composes_out_of_vocabulary_words(read_content, tmp_path):
    fasttext = pytest.importorskip("fasttext")
    vectors = read_content(build_fasttext_model(), "es.bin", max_words=2, extra_words={"de", "casitas"})
    model = fasttext.load_model(str(tmp_path / "es.bin"))
    assert vectors.words == [*WORDS, "casitas"]
    assert np.array_equal(vectors.matrix, [model[word] for word in vectors.words])


@pytest.mark.parametrize("size", [30, 100, 300, -4])
def test_truncated_fasttext_model_is_rejected(read_content, size):
    pytest.importorskip("fasttext")
    with pytest.raises(UserError, match="truncated"):
        read_content(build_fasttext_model()[:size], "es.bin")


def test_fasttext_model_with_a_label_token_loads(read_content):
    pytest.importorskip("fasttext")
    assert read_content(build_fasttext_model(labels=["__label__a"]), "es.bin").words == WORDS


def test_fasttext_words_are_normalised_and_keep_their_vectors(read_content, tmp_path, caplog):
    fasttext = pytest.importorskip("fasttext")
    vectors = read_content(build_fasttext_model(words=["casa", "Ri\u0301o", "informa\udcc3"]), "es.bin")
    assert vectors.words == ["casa", "Río"]
    assert np.array_equal(vectors.matrix[1], fasttext.load_model(str(tmp_path / "es.bin"))["Ri\u0301o"])
    assert "truncated inside a character" in caplog.text


@pytest.mark.parametrize("word", [b"informa\xc3", b"a\xc3\xa7\xe2\x82", b"\xf0\x9f\x98"])
@pytest.mark.parametrize(
    ("name", "content"), [("es.vec", CLEAN.encode()), ("es.bin", build_word2vec())], ids=["vec", "bin"]
)
def test_word_truncated_inside_a_character_is_skipped(read_content, caplog, name, content, word):
    vectors = read_content(content.replace("Río".encode(), word), name)
    assert (vectors.words, vectors.matrix.tolist()) == (["casa", "de"], MATRIX[::2].tolist())
    assert len(caplog.records) == 1
    assert "truncated inside a character" in caplog.text


def test_in_memory_words_are_normalised():
    vectors = Vectors(["Ri\u0301o", "Río", "de"], MATRIX).validate()
    assert (vectors.words, vectors.matrix.tolist()) == (["Río", "de"], MATRIX[::2].tolist())
