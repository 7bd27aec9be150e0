import pytest

from irismask.data.datasets import Sample, load_dataset
from irismask.errors import IrisMaskError

CLEAN = "image,mask,subject\nimages/é.png,masks/é.png,s1\nimages/b.png,masks/b.png,s2\n"


@pytest.fixture
def load(tmp_path, make_pairs):
    def write_and_load(text, encoding="utf-8"):
        (path := make_pairs(tmp_path, "é", "b") / "eyes.csv").write_bytes(text.encode(encoding))
        return load_dataset(str(path), tmp_path)

    return write_and_load


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é", "e\u0301"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "My eyes,,\n\n" + CLEAN + ",,\n# the end\n",
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("image,mask,subject", '"Image Path","Mask_file","Subject ID"'),
        CLEAN.replace("s1\n", 's1,"a note\nof two lines"\nimage,mask,subject\n'),
    ],
)
def test_manifests_read_alike_however_saved(tmp_path, load, text):
    dataset = load(text)
    assert dataset.name == "eyes"
    assert dataset.samples == tuple(
        Sample(tmp_path / f"images/{stem}.png", tmp_path / f"masks/{stem}.png", subject)
        for stem, subject in (("b", "s2"), ("é", "s1"))
    )


@pytest.mark.parametrize(("one", "other"), [("s1", "S01"), ("José", "Jose\u0301")])
def test_two_spellings_of_a_subject_are_one_subject(load, one, other):
    assert len({sample.subject for sample in load(CLEAN.replace("s1", one).replace("s2", other)).samples}) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header with the columns image and mask"),
        ("image,mask\n", "lists no images"),
        (CLEAN.replace("subject", "file"), "two image columns"),
        (CLEAN.replace("s2", ""), "line 3, has no subject"),
        (CLEAN.replace("masks/b", "masks/c"), r"line 3, lists .*c\.png, which is not there"),
        (CLEAN.replace("images/b", "./images/é"), "line 3, lists .* a second time"),
        (CLEAN.replace("subject", "split"), "line 2, has the split 's1'"),
        (CLEAN.replace("s1", '"s1'), "quotation marks"),
    ],
)
def test_faults_are_named_with_their_line(load, text, message):
    with pytest.raises(IrisMaskError, match=message):
        load(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_told_how_to_save(load, encoding):
    with pytest.raises(IrisMaskError, match="save it as CSV"):
        load(CLEAN, encoding)
