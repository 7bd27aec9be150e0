"""Which trainings and scorings each protocol needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path

from irismask.classical import METHODS
from irismask.data.splits import FOLDS
from irismask.engines import TRAINING_ENGINES
from irismask.errors import IrisMaskError, UsageError
from irismask.nets.recipes import RECIPES, YOLO
from irismask.reproduction.grid.budget import Budget
from irismask.reproduction.grid.jobs import Check, Job, Scoring, Training
from irismask.reproduction.grid.sets import FIRST_PAPER_SETS, SECOND_PAPER_SETS, Division, Library, Source

_SEGNETS, _BEHIND_DETECTOR = ("original", "basic", "bayesian_basic"), ("fcn", "gan")
_SECOND_PAPER_METHODS = (*_BEHIND_DETECTOR, "osiris", "irisseg", "haindl")
METHODS_BY_PROTOCOL = {
    "holdout": (*_SEGNETS, "lite", "osiris", "caht", "wahet", "ifpp"),
    "5fold": _SEGNETS,
    "contest": _SECOND_PAPER_METHODS,
    "per_dataset": _SECOND_PAPER_METHODS,
    "suitability": _BEHIND_DETECTOR,
    "robustness": _BEHIND_DETECTOR,
    "cross": (*_SEGNETS, "lite", *_BEHIND_DETECTOR),
}
ALL_METHODS = tuple(dict.fromkeys(method for methods in METHODS_BY_PROTOCOL.values() for method in methods))
_CONTEST_SET = "nice1"


@dataclass
class Plan:
    library: Library
    budget: Budget
    engine: str
    methods: dict[str, list[str]]
    """Those chosen, by protocol."""
    scorings: list[Scoring] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """What the sets at hand do not allow."""
    _trainings: dict[tuple[str, Division], Training] = field(default_factory=dict)
    _checks: dict[Source, Check] = field(default_factory=dict)

    @property
    def trainings(self) -> list[Training]:
        """Detectors first, as others wait for them. Then a set at a time, so that few LMDBs are on the disk at once.

        Within a set, a net at a time, so that the next net finds its LMDB packed and not still being packed.
        """
        sources, nets = list(dict.fromkeys(division.source for _, division in self._trainings)), list(RECIPES)
        return sorted(
            self._trainings.values(),
            key=lambda job: (job.method != YOLO.name, sources.index(job.division.source), nets.index(job.method)),
        )

    @property
    def jobs(self) -> list[Job]:
        """Each comes after those that it needs."""
        return [*self._checks.values(), *self.trainings, *self.scorings]

    def needs_of(self, job: Job) -> list[Job]:
        if isinstance(job, Check):
            return []
        checks: list[Job] = [self._checks[part] for part in _parts_of(job.division.source)]
        return [*checks, job.upstream] if job.upstream else checks

    def add(self, protocol: str, trained_on: Division, tested_on: Division) -> None:
        for method in self.methods[protocol]:
            if method in METHODS:
                if not METHODS[method].needs_colour or tested_on.source.is_colour:
                    self._add_scoring(Scoring(method, protocol, tested_on, None))
            elif (method in _BEHIND_DETECTOR) == (trained_on.kind in ("bezerra", "contest")):
                self._add_scoring(Scoring(method, protocol, tested_on, self._training(method, trained_on)))

    def _add_scoring(self, scoring: Scoring) -> None:
        self._add_checks(scoring.division)
        self.scorings.append(scoring)

    def _training(self, net: str, division: Division) -> Training:
        if (net, division) not in self._trainings:
            self._add_checks(division)
            detector = self._training(YOLO.name, division) if net in _BEHIND_DETECTOR else None
            self._trainings[net, division] = Training(self.budget.arguments_for(net), division, self.engine, detector)
        return self._trainings[net, division]

    def _add_checks(self, division: Division) -> None:
        for part in _parts_of(division.source):
            self._checks.setdefault(part, Check(part))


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
    methods = _chosen(methods, ALL_METHODS, "method")
    by_protocol = {
        protocol: chosen
        for protocol in _chosen(protocols, list(METHODS_BY_PROTOCOL), "protocol")
        if (chosen := [method for method in METHODS_BY_PROTOCOL[protocol] if method in methods])
    }
    for net in set(methods) & set(RECIPES):
        budget.arguments_for(net)  # Refuses an impossible size before any set is read.
    needed = dict.fromkeys(name for protocol, chosen in by_protocol.items() for name in _sets_of(protocol, chosen))
    plan = Plan(Library.find(data, datasets, list(needed)), budget, engine, by_protocol)
    for protocol in by_protocol:
        if protocol == "cross":
            _add_cross(plan)
        elif protocol in ("suitability", "robustness"):
            _add_merged(plan, protocol)
        else:
            _add_each_set(plan, protocol)
    return plan


def _sets_of(protocol: str, methods: Sequence[str]) -> Sequence[str]:
    if protocol == "cross":
        return [
            name for net in methods for name in (SECOND_PAPER_SETS if net in _BEHIND_DETECTOR else FIRST_PAPER_SETS)
        ]
    if protocol == "contest":
        return [_CONTEST_SET]
    return FIRST_PAPER_SETS if protocol in ("holdout", "5fold") else SECOND_PAPER_SETS


def _add_each_set(plan: Plan, protocol: str) -> None:
    sources = plan.library.sets_of(_sets_of(protocol, ()))
    if protocol == "contest" and not (sources := [source for source in sources if source.name == _CONTEST_SET]):
        plan.left_out.append(f"contest: It needs {_CONTEST_SET}.")
    kind = {"5fold": "fold", "per_dataset": "bezerra"}.get(protocol, protocol)
    folds: Sequence[int | None] = range(1, FOLDS + 1) if kind == "fold" else [None]
    for source in sources:
        with _unless_impossible(plan, f"{protocol} on {source.name}"):
            for division in [plan.library.divide(source, kind, fold) for fold in folds]:
                plan.add(protocol, division, division)


def _add_merged(plan: Plan, protocol: str) -> None:
    library, sources = plan.library, plan.library.sets_of(SECOND_PAPER_SETS)
    if len(sources) < 2:
        plan.left_out.append(f"{protocol}: It needs two sets or more.")
        return
    groups: dict[bool, list[Source]] = {}
    for source in sources:
        with _unless_impossible(plan, f"{protocol} on {source.name}"):
            library.divide(source, "bezerra")
            groups.setdefault(protocol == "suitability" and source.is_colour, []).append(source)
    for group in groups.values():
        with _unless_impossible(plan, f"{protocol} on {', '.join(source.name for source in group)}"):
            merged = library.divide(library.merge(group), "bezerra")
            for source in group:
                plan.add(protocol, merged, library.divide(source, "bezerra"))


def _add_cross(plan: Plan) -> None:
    """Each paper's nets stay among that paper's sets, so a set never meets its twin."""
    earlier = len(plan.scorings)
    for paper, kind in ((FIRST_PAPER_SETS, "holdout"), (SECOND_PAPER_SETS, "bezerra")):
        divisions = []
        for source in plan.library.sets_of(paper):
            with _unless_impossible(plan, f"cross on {source.name}"):
                divisions.append(plan.library.divide(source, kind))
        for trained_on, tested_on in permutations(divisions, 2):
            plan.add("cross", trained_on, tested_on)
    if len(plan.scorings) == earlier:
        plan.left_out.append("cross: It needs two sets or more.")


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


def _parts_of(source: Source) -> Sequence[Source]:
    return source.parts or (source,)
