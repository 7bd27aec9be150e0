from pathlib import PurePosixPath, PureWindowsPath

from hypothesis import given, settings
from hypothesis import strategies as st

from irismask.files import common_folder, path_below, read_csv, write_csv


def test_paths_on_two_drives_have_no_common_folder_and_keep_their_drives():
    one, same, other, shared = map(PureWindowsPath, (r"C:\eyes\a", r"c:\Eyes\b", r"D:\eyes\a", r"\\lab\data\a"))
    assert common_folder([one, same]) == PureWindowsPath(r"C:\eyes")
    assert path_below(same, common_folder([one, same])).as_posix() == "b"
    assert common_folder([one, other]) is None
    assert [path_below(path, None).as_posix() for path in (one, other, shared)] == [
        "C/eyes/a",
        "D/eyes/a",
        "lab/data/a",
    ]
    assert common_folder([PurePosixPath("/a/b"), PurePosixPath("/ab")]) == PurePosixPath("/")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text("a\r\n\\\"',;=- "))
def test_any_text_comes_back_from_a_csv_file(tmp_path_factory, text):
    path, rows = tmp_path_factory.getbasetemp() / "text.csv", [{"name": text, "side": "test"}]
    write_csv(path, ["name", "side"], rows)
    assert list(read_csv(path)) == rows
