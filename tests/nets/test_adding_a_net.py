import re

import irismask
from irismask.nets import recipes


def test_the_manual_s_new_net_trains_and_segments(repository, few_eyes, tmp_path, monkeypatch):
    layers, row = re.findall(r"```python\n(.*?)```", (repository / "docs/architecture.md").read_text(), re.S)
    names = dict(vars(recipes))
    exec(layers, names)
    monkeypatch.setitem(recipes.RECIPES, "tiny", eval(row, names))
    run = irismask.train("tiny", few_eyes, engine="caffe", iterations=2, out=tmp_path / "run", monitored=False)
    image = few_eyes / "images/s001_01.png"
    first, *others = (irismask.load(run, engine)(image).probability for engine in ("caffe", "torch", "onnx"))
    assert all(abs(first - other).max() < 1e-4 for other in others)
