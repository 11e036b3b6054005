import pytest

from xlembed.common.errors import UserError
from xlembed.dictionary import Dictionary, read_dictionary

PAIRS = [("perro", "cão"), ("perro", "cachorro"), ("calle", "rua")]


@pytest.fixture
def read_pairs(tmp_path):
    def read_pairs(text, encoding="utf-8"):
        (tmp_path / "words.txt").write_bytes(text.encode(encoding))
        return read_dictionary(tmp_path / "words.txt", ("es", "pt")).pairs

    return read_pairs


@pytest.mark.parametrize(
    "row",
    [
        *("{} {}\n", "{}\t{}\n", "{},{}\n", "{}, {}\n", "{};{}\n", '"{}","{}"\n', '"{}"\t"{}"\n', "  {}   {} \n"),
        *("{} {} 0.93\n", "{} {} 0,93\n", "{}\t{}\t-1e-3\n", "{},{},0.9\n", "{}, {}, 0.9\n", "{};{};0,9\n"),
        *("{} {}\r\n", "\n{} {}\n \n", "{},{},\n,,\n", "{}\t{}\t\n"),
    ],
)
@pytest.mark.parametrize("prefix", ["", "\ufeff"])
def test_dictionary_variants_give_the_same_pairs(read_pairs, prefix, row):
    assert read_pairs(prefix + "".join(row.format(*pair) for pair in PAIRS)) == PAIRS


@pytest.mark.parametrize(
    "header", ["es,pt", "Source,Target", "source,target,score", "Spanish,Portuguese", "spa,por", "es-MX,pt-BR,count"]
)
@pytest.mark.parametrize("title", ["", "Word list,\n\n"])
def test_header_is_not_a_pair(read_pairs, title, header):
    assert read_pairs(f"{title}{header}\nperro,cão\ncalle,rua") == [("perro", "cão"), ("calle", "rua")]


def test_header_selects_the_columns(read_pairs):
    assert read_pairs(",pt,note,es\n0,cão,noun,perro\n1,rua,,calle\n") == [("perro", "cão"), ("calle", "rua")]


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_punctuation_and_numbers_are_words(read_pairs, separator):
    pairs = [*PAIRS, (",", ","), ('"', '"'), ("#", "#"), ("1,5", "1,5"), ("a\xa0b", "=1+1"), ("dos", "2")]
    assert read_pairs("\n".join(map(separator.join, pairs))) == pairs


@pytest.mark.parametrize("phrase", ["sin embargo no entanto", "desayuno\tcafé da manhã"])
def test_phrases_are_skipped_with_one_warning(read_pairs, caplog, phrase):
    assert read_pairs(f"perro cão\n{phrase}\ncalle rua\n{phrase}\n") == [("perro", "cão"), ("calle", "rua")]
    assert len(caplog.records) == 1
    assert "words.txt:2: skipped 2 lines with phrases" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "no word pairs"),
        ("perro cão\ncalle\n", ":2: expected a word and its translation"),
        ("1,perro,cão\n2,calle,rua\n", ":1: .*extra columns"),
        ("perro 0.1 0.2 0.3\ncalle 0.3 0.2 0.1\n", "extra columns"),
    ],
)
def test_invalid_dictionary_raises_with_its_cause(read_pairs, text, message):
    with pytest.raises(UserError, match=message):
        read_pairs(text)


def test_wrong_encoding_raises_with_the_line_number(read_pairs):
    with pytest.raises(UserError, match=r":2: .*--encoding"):
        read_pairs("calle rua\nperro cão\n", "latin-1")


def test_swapped_columns_are_reported_despite_partial_coverage(synthetic):
    swapped = [pair[::-1] for pair in synthetic.pairs[:300]]
    with pytest.raises(UserError, match=r"only 100 of .* 400 pairs, but 300 with the columns swapped"):
        Dictionary(swapped + synthetic.pairs[300:]).check_coverage(synthetic.source, synthetic.target)


def test_low_coverage_is_rejected(synthetic):
    pairs = [synthetic.pairs[0], *((f"word{index}", f"mot{index}") for index in range(99))]
    with pytest.raises(UserError, match=r"only 1 of .* 100 pairs.*swapped"):
        Dictionary(pairs).check_coverage(synthetic.source, synthetic.target)


def test_language_names_select_the_columns(read_pairs):
    assert read_pairs("Portuguese\tSpanish\ncão\tperro\n") == [("perro", "cão")]


@pytest.mark.parametrize(
    ("first_line", "pair_count"), [("Catalan Galician", 1), ("para como", 2), ("por cat", 2), ("Spanish spanish", 2)]
)
def test_header_is_recognised_without_languages(tmp_path, first_line, pair_count):
    (tmp_path / "words.txt").write_text(f"{first_line}\ngos can\n")
    assert len(read_dictionary(tmp_path / "words.txt").pairs) == pair_count


def test_decomposed_words_are_normalised(read_pairs):
    assert read_pairs("perro ca\u0303o\nperro cão\n") == [("perro", "cão")]
