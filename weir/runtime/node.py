"""A running window: its operator, its output stage and its counts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import perf_counter_ns

from weir.kernels.batch import Batch
from weir.model.window import Window
from weir.runtime.context import Context
from weir.runtime.operator import Operator
from weir.runtime.output import OutputStage

Tap = Callable[[Batch], None]


@dataclass(eq=False)
class Node:
    window: Window
    context: Context
    operator: Operator
    stage: OutputStage
    parents: list[tuple[Node, int | None]]  # each with its splitter slot
    taps: list[Tap] = field(default_factory=list)
    reach: list[Node] | None = None  # itself and its descendants, in running order
    output: Batch | None = None  # during a step, and never empty
    events: int = 0  # an update block counts as two
    rejected: int = 0
    busy_ns: int = 0
    only_parent: Node | None = None  # if it has just one, and takes no splitter slot from it

    def __post_init__(self) -> None:
        if len(self.parents) == 1 and self.parents[0][1] is None:
            self.only_parent = self.parents[0][0]

    def inputs(self) -> list[Batch | None]:
        """What each parent has sent it in this step."""
        inputs = []
        for parent, slot in self.parents:
            batch = parent.output
            if batch is not None and slot is not None:
                batch = parent.stage.route(slot) or None
            inputs.append(batch)
        return inputs

    def run(self, inputs: Sequence[Batch | None]) -> tuple[Batch | None, Batch | None]:
        """What the operator produces, and what the output stage makes of that."""
        began = perf_counter_ns()
        produced = output = self.operator.push(inputs)
        if produced is not None and not self.stage.idle:
            output = self.stage.push(produced) if len(produced.events) else None
        self.busy_ns += perf_counter_ns() - began
        return produced, output
