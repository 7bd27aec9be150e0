import shutil
from collections import Counter
from contextlib import closing
from functools import partial
from os import getenv

import pytest

from irismask.errors import UsageError
from irismask.parallel.processes import Processes
from irismask.reproduction.grid.budget import Budget
from irismask.reproduction.grid.jobs import Store
from irismask.reproduction.grid.machine import visible_gpus
from irismask.reproduction.grid.plan import make_plan


def test_every_protocol_uses_its_papers_sets_and_shares_trainings(render, tmp_path):
    for seed, name in enumerate(("casia4i", "iitd", "miche")):
        render(name, seed=seed)
    own = render("own", colour=True)
    plan = make_plan(tmp_path / "data", Budget(), "caffe", datasets=["casia4i", "iitd", "miche", "nice1", str(own)])

    def pairs(protocol, method):
        jobs = [job for job in plan.scorings if (job.protocol.name, job.method) == (protocol, method)]
        return {(job.upstream and job.upstream.split.dataset.name, job.split.dataset.name) for job in jobs}

    assert pairs("holdout", "caht") == {(None, name) for name in ("casia4i", "iitd", "own")}
    assert pairs("per_dataset", "haindl") == {(None, "miche"), (None, "own")}
    assert pairs("suitability", "gan") == {
        (merged, name) for merged in ("casiai3+iitd1", "miche+own") for name in merged.split("+")
    }
    assert {trained for trained, _ in pairs("robustness", "fcn")} == {"casiai3+iitd1+miche+own"}
    assert (len(pairs("cross", "lite")), len(pairs("cross", "fcn"))) == (6, 12)
    segnets = dict.fromkeys(("original", "basic", "bayesian_basic"), 18)
    assert Counter(job.method for job in plan.trainings) == {**segnets, "lite": 3, "yolo": 7, "fcn": 7, "gan": 7}
    assert (plan.library.lacking, plan.left_out) == (["nice1"], ["contest: It needs nice1."])
    assert len({job.name for job in plan.jobs}) == len(plan.jobs)


def test_the_contest_needs_its_own_split(render, tmp_path):
    folder = render("nice1")
    contest = partial(make_plan, tmp_path / "data", Budget(), "caffe", protocols=["contest"], methods=["osiris"])
    assert "contest's own split" in contest().left_out[0]
    (folder / "manifest.csv").unlink()
    for path in list(folder.glob("*/*.png")):
        side = folder / ("test" if path.name < "s003" else "train") / path.parent.name
        side.mkdir(parents=True, exist_ok=True)
        shutil.move(path, side)
    (job,) = contest().scorings
    assert (len(job.split.train), len(job.split.test)) == (6, 4)


def test_a_folder_follows_the_settings_and_the_contents_but_not_the_place(render, tmp_path):
    def name(data=tmp_path / "data", engine="caffe", **budget):
        plan = make_plan(data, Budget(**budget), engine, protocols=["holdout"], methods=["basic"])
        return Store(tmp_path).folder_of(plan.trainings[0]).name

    folder = render("notredame")
    names = [name(), name(engine="torch"), name(seed=1), name(share=0.5), name(size="64x48"), name(narrow=2)]
    assert name(shutil.copytree(tmp_path / "data", tmp_path / "moved")) == name(iterations=10_000) == names[0]
    for changed in ("masks/s001_01.png", "images/s005_01.png"):
        shutil.copy(folder / changed.replace("_01", "_02"), folder / changed)
        names.append(name())
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("choice", [{"methods": ["yolo"]}, {"protocols": ["tenfold"]}, {"datasets": ["nowhere"]}])
def test_unknown_names_are_refused(choice, tmp_path):
    with pytest.raises(UsageError):
        make_plan(tmp_path, Budget(), "caffe", **choice)


def test_only_workers_with_a_gpu_of_their_own_train(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3, 5,-1,6")
    with closing(Processes(3, gpus=visible_gpus())) as workers:
        calls = [workers.submit(partial(getenv, "CUDA_VISIBLE_DEVICES"), on_gpu=number < 4) for number in range(5)]
        *trainings, other = (call.result() for call in calls)
    assert (set(trainings), other) == ({"3", "5"}, "")
