"""Run folders of formats 1 and 2, which kept some facts only in sentences and names."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from irismask import runs
from irismask.data.catalogue import KNOWN_SETS, family
from irismask.data.splits import read_split
from irismask.errors import IrisMaskError
from irismask.runs.seen import subject_keys

_SCORE_LINE = re.compile(r"^Snapshot (\d+): iris F1 = ([\d.]+) on (\d+) (training|validation) images", re.M)


def to_format_3(stored: dict[str, Any], folder: Path) -> None:
    settings, data = stored["settings"], stored["data"]
    stored["periods"] = [each | {"mixed_precision": "mixed" in each["description"]} for each in stored.pop("stints")]
    is_standard, is_random = data.pop("standard_split"), "a random fifth" in data["split"]
    data["split_method"] = (
        "fold" if settings["fold"] else "random_images" if is_random else "standard" if is_standard else "file"
    )
    # A merged set's rule names each part, and its subjects are keys already.
    name, names = settings["dataset"], settings["dataset"].split("+")
    subjects = data["train_subjects"]
    is_merged = len(names) > 1 and (f"{names[0]}: " in data["split"] or any("/" in each for each in subjects))
    data["parts"] = names if is_merged else [name]
    keys = set(subjects) if is_merged else {f"{family(name)}/{subject}" for subject in subjects}
    # Its files' names may show a copy of a known set. A shared run need not have a split.csv.
    with suppress(IrisMaskError):
        if set(data["parts"]) - KNOWN_SETS.keys():
            keys |= subject_keys(read_split(folder / runs.SPLIT, folder).train, name)
    data["subject_keys"] = sorted(keys)
    # A fine-tuned run has a merged source's keys after that source's name.
    data["inherited_subjects"] = [
        re.sub(r"^[^/]*\+[^/]*/(?=.*/)", "", key) for key in data.get("inherited_subjects", [])
    ]
    log = folder / runs.LOG
    lines = _SCORE_LINE.findall(log.read_text(encoding="utf-8", errors="replace")) if log.is_file() else []
    stored["scores"] = [
        {"iteration": int(iteration), "f1": float(f1), "images": int(images), "side": side}
        for iteration, f1, images, side in lines
    ]
