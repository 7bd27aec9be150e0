"""Which trainings and scorings each protocol needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import permutations, product
from pathlib import Path

from irismask.classical import METHODS
from irismask.data.datasets import Dataset
from irismask.data.splits import FOLDS, Split
from irismask.engines import TRAINING_ENGINES
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.protocols import HOLDOUT, PER_DATASET, PROTOCOLS, Protocol
from irismask.nets.recipes import RECIPES, SECOND_PAPER, YOLO
from irismask.reproduction.grid.budget import Budget
from irismask.reproduction.grid.jobs import Check, Job, Scoring, Training
from irismask.reproduction.grid.sets import Contents, Library, label_of

_PROTOCOLS = {name: protocol for name, protocol in PROTOCOLS.items() if protocol.trains_on}
_METHODS = tuple(dict.fromkeys(method for protocol in _PROTOCOLS.values() for method in protocol.methods))


@dataclass
class Plan:
    library: Library
    budget: Budget
    engine: str
    methods: Sequence[str]
    scorings: list[Scoring] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """What the sets at hand do not allow."""
    _trainings: dict[tuple[str, str], Training] = field(default_factory=dict)
    _checks: dict[str, Check] = field(default_factory=dict)

    @property
    def trainings(self) -> list[Training]:
        """Detectors first, as others wait for them. Then a set at a time, so that few LMDBs are on the disk at once.

        Within a set, a net at a time, so that the next net finds its LMDB packed and not still being packed.
        """
        jobs, nets = self._trainings.values(), list(RECIPES)
        sets = list(dict.fromkeys(job.split.dataset.name for job in jobs))
        return sorted(
            jobs,
            key=lambda job: (
                not RECIPES[job.method].is_detector,
                sets.index(job.split.dataset.name),
                nets.index(job.method),
            ),
        )

    @property
    def jobs(self) -> list[Job]:
        """Each comes after those that it needs."""
        return [*self._checks.values(), *self.trainings, *self.scorings]

    def needs_of(self, job: Job) -> list[Job]:
        if isinstance(job, Check):
            return []
        checks: list[Job] = [self._checks[part.name] for part in job.split.dataset.parts or [job.split.dataset]]
        return [*checks, job.upstream] if job.upstream else checks

    def add(
        self, protocol: Protocol, like: Protocol, trained: Dataset, tested: Dataset, fold: int | None = None
    ) -> None:
        """The sets are divided as the protocol `like` does it, and only its methods take part."""
        training, test = (self.library.divide(dataset, like, fold) for dataset in (trained, tested))
        for method in (each for each in like.methods if each in protocol.methods and each in self.methods):
            if method in RECIPES or not METHODS[method].needs_colour or tested.name in self.library.in_colour:
                self._add_checks(tested)
                upstream = self._training(method, *training) if method in RECIPES else None
                self.scorings.append(Scoring(method, protocol, *test, upstream))

    def _training(self, net: str, split: Split, contents: Contents) -> Training:
        if (key := (net, label_of(split))) not in self._trainings:
            self._add_checks(split.dataset)
            is_behind_detector = RECIPES[net].paper == SECOND_PAPER and not RECIPES[net].is_detector
            detector = self._training(YOLO.name, split, contents) if is_behind_detector else None
            self._trainings[key] = Training(self.budget.arguments_for(net), split, contents, self.engine, detector)
        return self._trainings[key]

    def _add_checks(self, dataset: Dataset) -> None:
        for part in dataset.parts or [dataset]:
            self._checks.setdefault(part.name, Check(part, self.library.contents[part.name]))


def make_plan(
    data: Path,
    budget: Budget,
    engine: str,
    *,
    methods: Sequence[str] = (),
    datasets: Sequence[str] = (),
    protocols: Sequence[str] = (),
) -> Plan:
    """An empty choice means all."""
    _chosen([engine], TRAINING_ENGINES, "engine that trains")
    named, methods = (*methods, *protocols), _chosen(methods, _METHODS, "method")
    for net in set(methods) & set(RECIPES):
        budget.arguments_for(net)  # Refuses an impossible size before any set is read.
    # Across sets, each paper's nets stay among that paper's sets, so a set never meets its alias.
    chosen = {
        protocol: [
            like
            for like in ([protocol] if protocol.paper else [HOLDOUT, PER_DATASET])
            if set(methods).intersection(protocol.methods, like.methods)
        ]
        for protocol in (_PROTOCOLS[name] for name in _chosen(protocols, list(_PROTOCOLS), "protocol"))
    }
    used = {name for protocol, likes in chosen.items() if likes for name in (protocol.name, *protocol.methods)}
    if idle := [name for name in named if name.lower().replace("-", "_") not in used]:
        raise UsageError(f"{idle[0]} takes no part with this --method and --protocol. Leave it out, or widen those.")
    needed = dict.fromkeys(name for likes in chosen.values() for like in likes for name in like.sets)
    plan = Plan(Library.find(data, datasets, list(needed)), budget, engine, methods)
    for protocol, likes in chosen.items():
        are_enough = [_add_protocol(plan, protocol, like) for like in likes]
        if likes and not any(are_enough) and (protocol.trains_on != "each set" or len(protocol.sets) == 1):
            lacking = protocol.sets[0] if protocol.trains_on == "each set" else "two sets or more"
            plan.left_out.append(f"{protocol.name}: It needs {lacking}.")
    return plan


def _add_protocol(plan: Plan, protocol: Protocol, like: Protocol) -> bool:
    """False if there are too few sets."""
    library, usable = plan.library, []
    if len(datasets := library.sets_of(like)) < (1 if protocol.trains_on == "each set" else 2):
        return False
    folds: Sequence[int | None] = range(1, FOLDS + 1) if like.split_method == "fold" else [None]
    for dataset in datasets:
        with _unless_impossible(plan, f"{protocol.name} on {dataset.name}"):
            for fold in folds:
                library.divide(dataset, like, fold)
            usable.append(dataset)
    if protocol.merges_sets:
        groups: dict[bool, list[Dataset]] = {}
        for each in usable:
            groups.setdefault(protocol.trains_on == "each spectrum" and each.name in library.in_colour, []).append(each)
        for group in groups.values():
            with _unless_impossible(plan, f"{protocol.name} on {', '.join(each.name for each in group)}"):
                for trained, tested in product([library.merge(group)], group):
                    plan.add(protocol, like, trained, tested)
    else:
        pairs = permutations(usable, 2) if protocol.trains_on == "another set" else zip(usable, usable, strict=True)
        for (trained, tested), fold in product(pairs, folds):
            plan.add(protocol, like, trained, tested, fold)
    return True


@contextmanager
def _unless_impossible(plan: Plan, what: str) -> Iterator[None]:
    try:
        yield
    except IrisMaskError as error:
        plan.left_out.append(f"{what}: {error}")


def _chosen(names: Sequence[str], known: Sequence[str], noun: str) -> list[str]:
    names = [name.lower().replace("-", "_") for name in names]
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"There is no {noun} named {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return [name for name in known if name in names or not names]
