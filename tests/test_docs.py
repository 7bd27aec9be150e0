"""The manual's links lead somewhere, and its examples run."""

import csv
import re
import shlex
import shutil
from pathlib import Path

from PIL import Image
from typer.main import get_command

import irismask
from irismask.cli.main import app
from irismask.data.images import read_image
from irismask.data.rendered import write_rendered_dataset

REPOSITORY = Path(__file__).parents[1]
PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
PYTHON_RUN_ELSEWHERE = {
    "tutorial.md",
    "architecture.md",  # nets/test_adding_a_net.py
    "onnx.md",  # convert/test_export.py
}
NEEDS_OTHER_SOFTWARE = re.compile(r"^(from dask_jobqueue |import iris$)", re.M)
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.S | re.M)


def blocks(page, language):
    return [text for kind, text in FENCED.findall(page.read_text("utf-8")) if kind == language]


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def shortened(example):
    example = example.replace("subjects=20, images_per_subject=4", "subjects=6, images_per_subject=2")
    return re.sub(r"iterations=\d+", "iterations=1", example)


def test_links_and_their_anchors_resolve():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = prose(PAGES[0])
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(REPOSITORY).as_posix()})" not in readme] == []


def test_the_pages_that_the_code_names_exist():
    sources = [REPOSITORY / "Makefile", REPOSITORY / "docker/Dockerfile"]
    sources += [path for folder in ("python", "tools") for path in (REPOSITORY / folder).rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8"))}
    assert [name for name in named if not (REPOSITORY / name).exists()] == []


def test_the_commands_have_the_options_that_the_pages_give_them():
    known = get_command(app).commands
    for page in PAGES:
        for program, *arguments in commands(page):
            if program == "irismask":
                known[arguments[0]].make_context(arguments[0], arguments[1:])


def test_the_tutorial_leads_from_images_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IRISMASK_ENGINE", raising=False)
    tutorial = REPOSITORY / "docs/tutorial.md"
    (rendering,) = blocks(tutorial, "python")
    exec(shortened(rendering), {})
    Path("my_eyes/manifest.csv").unlink()  # A reader's own folder has none.
    for program, *arguments in commands(tutorial):
        assert program == "irismask"
        assert not app(arguments + ["--iterations", "1"] * (arguments[0] == "finetune"), standalone_mode=False)

    for named in re.findall(r"`((?:first|runs|report)/[^`]*)`", prose(tutorial)):
        assert Path(named).exists()
    (table,) = Path("report/tables").glob("compared_*.csv")
    assert len(list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))) == 3
    assert Path("report/tables/recognition.csv").exists()
    assert len(list(Path("second/masks").iterdir())) == 12


def test_the_python_examples_run(tmp_path, monkeypatch, video):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IRISMASK_ENGINE", raising=False)
    write_rendered_dataset(Path("my_eyes"), subjects=3, images_per_subject=2)
    first, second, *_ = sorted(shutil.copytree("my_eyes/images", Path("eyes")).iterdir())
    for name, source in {"eye.png": first, "a.png": first, "b.jpg": second}.items():
        with Image.open(source) as picture:
            picture.save(name)
    video(Path("eye.mp4"), [read_image(first)] * 3)

    for page in PAGES:
        names = {}
        for example in blocks(page, "python"):
            if page.name not in PYTHON_RUN_ELSEWHERE and not NEEDS_OTHER_SOFTWARE.search(example):
                exec(compile(shortened(example), page.name, "exec"), names)
    assert Path("runs/tuned/summary.json").exists()


def test_the_reference_names_the_whole_api():
    words = set(re.findall(r"\w+", (REPOSITORY / "docs/python.md").read_text("utf-8")))
    assert set(irismask.__all__) - words == set()
