"""Runs the branches of a fork side by side, where their windows share nothing.

A branch only works ahead. The engine then takes its results window by window, in running order, so
taps, rejections and the journal see what they would have seen from one thread.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from weir.kernels.batch import Batch
from weir.model.events import Rejected
from weir.runtime.node import Node

WORTH_A_THREAD = 4096  # events
MOST_THREADS = 4


@dataclass
class Outcome:
    produced: Batch | None = None  # by the operator
    output: Batch | None = None
    rejected: list[Rejected] = field(default_factory=list)
    failure: Exception | None = None


class Branches:
    def __init__(self, nodes: Iterable[Node]) -> None:
        """`nodes` are in running order."""
        self.outcomes: dict[Node, Outcome] = {}  # those that the engine has yet to take
        self._working: dict[Node, Future[None]] = {}
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS), "branch")
        self._forks: dict[Node, list[list[Node]]] = {}
        branch_of: dict[Node, list[Node]] = {}
        for node in filter(_shares_nothing, nodes):
            [(parent, _)] = node.parents
            if parent in branch_of:
                branch_of[node] = branch_of[parent]
                branch_of[node].append(node)
            elif len(parent.window.children) > 1:
                branch_of[node] = [node]
                self._forks.setdefault(parent, []).append(branch_of[node])

    def run_side_by_side(self, fork: Node) -> bool:
        return len(self._forks.get(fork, ())) > 1

    def start(self, fork: Node, batch: Batch) -> None:
        """The slowest first, since the step lasts until it is done."""
        for branch in sorted(self._forks.get(fork, ()), key=_time_taken, reverse=True):
            outcomes = {node: Outcome() for node in branch}
            self.outcomes |= outcomes
            self._working |= dict.fromkeys(branch, self._threads.submit(_run, outcomes, batch))

    def take(self, node: Node) -> tuple[Batch | None, Batch | None, list[Rejected]]:
        self._working[node].result()
        del self._working[node]
        outcome = self.outcomes.pop(node)
        if outcome.failure:
            raise outcome.failure
        return outcome.produced, outcome.output, outcome.rejected

    def abandon(self) -> None:
        """After a failure, lets every window come to rest."""
        wait(self._working.values())
        self._working.clear()
        self.outcomes.clear()

    def close(self) -> None:
        self._threads.shutdown()


def _shares_nothing(node: Node) -> bool:
    return node.only_parent is not None and node.operator.only_kernels and node.stage.plain


def _time_taken(branch: list[Node]) -> int:
    return sum(node.busy_ns for node in branch)


def _run(outcomes: dict[Node, Outcome], forked: Batch) -> None:
    for node, outcome in outcomes.items():
        [(parent, _)] = node.parents
        if batch := outcomes[parent].output if parent in outcomes else forked:
            try:
                outcome.produced, outcome.output = node.run([batch])
            except Exception as error:
                outcome.failure = error
