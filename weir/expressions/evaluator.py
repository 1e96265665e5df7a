"""Runs a program over batches: feeds the machine, and answers its calls of Python."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from struct import Struct
from typing import TYPE_CHECKING, Any

import numpy as np

from weir.expressions.assembler import Mark, Site, Value
from weir.expressions.builtins import LOG
from weir.expressions.program import Program
from weir.expressions.tree import Type
from weir.kernels import machine
from weir.kernels.batch import NULL_DOUBLE, Batch, decode, encode, new_events
from weir.kernels.machine import ANSWERED, ARGUMENTS, FAULTED, FAULTS, NULL, RESULT, SITE, USED
from weir.kernels.pool import Cells
from weir.kernels.state import State, Stateful
from weir.model.convert import SECOND
from weir.model.errors import BadValue
from weir.model.events import Op
from weir.model.schema import Field, FieldType

if TYPE_CHECKING:
    from weir.runtime.context import Context

REMEMBERED = 1 << 18  # results of calls; as many again can be added before they are forgotten
QUIET = 60 * SECOND  # between warnings from one place
FAULT_REASONS = {
    "DIVIDE": "division by zero",
    "REMAINDER": "division by zero",
    "REPEAT": f"loops ran more than {machine.MOST_REPEATS:,} times for one event",
    **dict.fromkeys(("ADD", "SUBTRACT", "MULTIPLY", "TO_INTEGER"), "too large for an integer"),
    "WITHIN": "the result does not fit its type",
}
_START = Struct(f"{machine.IN_ORDER}q")  # the slots of `control` that each run sets
_CELL_TYPES = {Type.REAL: FieldType.DOUBLE, Type.STRING: FieldType.STRING}


class Evaluator(Stateful):
    """A run-time error gives null and a warning in the log, so evaluating never raises."""

    def __init__(self, program: Program, context: Context) -> None:
        self.program = program
        self.context = context
        self.pool = context.pool
        code = program.code
        self._code = np.array(
            [
                (getattr(machine, op), target.at if isinstance(target, Mark) else target, a, b)
                for op, target, a, b, *_ in code.code
            ],
            np.uint32,
        )
        self._cells = np.full(len(code.registers) + 1, NULL, np.int64)
        self._reals = self._cells.view(np.float64)
        self._texts = [at for at, kind in enumerate(code.registers) if kind is Type.STRING]
        self._objects: defaultdict[str, Any] = defaultdict(dict)
        self._warned: dict[int, int] = {}
        self._one, self._verdict = np.zeros(1, np.int64), np.zeros((1, 1), np.int64)

        self._control = np.zeros(FAULTS + len(code.code), np.int64)
        self._slots: Any = self._control.data  # far quicker for one number at a time
        self._control[machine.IN_ORDER] = program.remembers
        self._heads = np.zeros(REMEMBERED if code.sites else 1, np.int32)
        width = ARGUMENTS + max((len(site.arguments) for site in code.sites), default=0)
        room = 2 * REMEMBERED + len(code.sites) + 1 if code.sites else 1
        self._memo = np.empty((room, width), np.int64)
        # A program without state reaches each site with one set of arguments for each event.
        self._span = max(REMEMBERED // len(code.sites), 1) if code.sites else 2**62
        self._forget()

    def start(self) -> None:
        code = self.program.code
        for register, kind in enumerate(code.registers):
            self._write(Value(register, kind), code.constants.get(register))
        self._forget()
        if self.program.entry:  # the initializer sees an event of nulls
            nulls = np.full((max(self.program.columns, default=0) + 1, 1), NULL, np.int64)
            for op, register, column, _ in self._code.tolist():
                if op == machine.LOAD and code.registers[register] is Type.REAL:
                    nulls[column] = NULL_DOUBLE
            self._run(0, nulls, new_events(Op.INSERT, 0, 1), self._one, nulls)

    def evaluate(self, batch: Batch) -> Cells:
        """Cells by formula, then by event."""
        return self.run(batch.data, batch.events)

    def run(self, data: Cells, events: Cells) -> Cells:
        count = len(events)
        out = np.empty((len(self.program.types), count), np.int64)
        if count == 1:
            self._run(self.program.entry, data, events, self._one, out)
            return out
        for start in range(0, count, self._span):
            todo = np.arange(start, min(start + self._span, count))
            self._run(self.program.entry, data, events, todo, out)
        return out

    def holds(self, batch: Batch, position: int, variables: Mapping[str, Any]) -> bool:
        """Whether a lone condition is true of one event, once these variables are set."""
        for name, value in self.program.variables.items():
            if name in variables:
                self._write(value, variables[name])
        events = batch.events[position : position + 1]
        self._run(self.program.entry, batch.data, events, self._one, self._verdict)
        return bool(self._verdict.item() == 1)

    def variable(self, name: str) -> Any:
        value = self.program.variables.get(name)
        return value and self._read(value)

    def _run(self, entry: int, data: Cells, events: Cells, todo: Cells, out: Cells) -> None:
        control, slots, count = self._control, self._slots, len(todo)
        if self._generation != self.pool.generation or slots[USED] > REMEMBERED:
            self._forget()
        while count:
            _START.pack_into(slots, 0, entry, entry, 0, count, 0, 0, int(self.context.engine.now))
            while need := machine.run(
                self._code, self._cells, control, self._heads, self._memo, data, events, todo, out
            ):
                self._resume(need)
            if count := slots[machine.WAITING]:
                self._answer()
        if slots[FAULTED]:
            for at in control[FAULTS:].nonzero()[0].tolist():
                op = self.program.code.code[at].op
                self._warn(at, FAULT_REASONS.get(op, f"{op.lower()} has no result for this number"))
            control[FAULTED:] = 0

    def _forget(self) -> None:
        if self._control[USED] > 1:  # else its memory need not be touched
            self._heads[:] = 0
        self._control[USED] = self._control[ANSWERED] = 1
        self._generation = self.pool.generation

    def _resume(self, need: int) -> None:
        """Makes the call at which the machine paused, and moves it on."""
        control = self._control
        site = self.program.code.sites[self._code[control[machine.PC], 2]]
        self._write(site.result, self._call(site, [self._read(each) for each in site.arguments]))
        control[machine.PC] += 1 + len(site.arguments)
        if need == machine.NEEDS_ANSWER:
            self._memo[control[ANSWERED], RESULT] = self._cells[site.result.register]
            control[ANSWERED] += 1
            if control[USED] > REMEMBERED:
                self._forget()

    def _answer(self) -> None:
        entries = self._memo[self._control[ANSWERED] : self._control[USED]]
        for number in set(entries[:, SITE].tolist()):
            site = self.program.code.sites[number]
            which = (entries[:, SITE] == number).nonzero()[0]
            columns = [
                decode(cell_type(argument.type), entries[which, ARGUMENTS + at], self.pool)
                for at, argument in enumerate(site.arguments)
            ]
            rows = zip(*columns, strict=True) if columns else [()]
            results = [self._call(site, row) for row in rows]
            entries[which, RESULT] = encode(
                Field("", cell_type(site.result.type)), results, self.pool
            )
        self._control[ANSWERED] = self._control[USED]

    def _call(self, site: Site, arguments: Sequence[Any]) -> Any:
        if not site.takes_null and None in arguments:
            return None
        try:
            if site.owner is None:
                return site.run(*arguments)
            owner = self.context.log if site.owner == LOG else self._objects[site.owner]
            return site.run(owner, *arguments)
        except (BadValue, ValueError, OverflowError, TimeoutError) as error:
            self._warn(site.at, str(error))
            return None

    def _warn(self, at: int, reason: str) -> None:
        now = self.context.now
        if at not in self._warned or now - self._warned[at] >= QUIET:
            self._warned[at] = now
            instruction = self.program.code.code[at]
            line, column = instruction.token.place
            place = f"In {instruction.where}, line {line}, column {column}"
            self.context.log("warn", f"{place}: {reason}. The result is null.")

    def _read(self, value: Value) -> Any:
        if value.type is Type.REAL:
            number = self._reals.item(value.register)
            return number if number == number else None
        cell = self._cells.item(value.register)
        return self.pool.get(cell) if value.type is Type.STRING or cell == NULL else cell

    def _write(self, value: Value, content: Any) -> None:
        if value.type is Type.REAL:
            self._reals[value.register] = np.nan if content is None else content
        elif value.type is Type.STRING or content is None:
            self._cells[value.register] = self.pool.intern(content)
        else:
            self._cells[value.register] = content

    def pooled(self) -> Iterable[Cells]:
        return [self._cells[self._texts]]

    def save(self) -> State:
        if not self.program.remembers:
            return {}
        variables = {name: self._read(value) for name, value in self.program.variables.items()}
        return {"variables": variables, "objects": dict(self._objects)}

    def restore(self, state: State) -> None:
        for name, value in self.program.variables.items():
            if name in state.get("variables", ()):
                self._write(value, state["variables"][name])
        self._objects.update(state.get("objects", {}))


def cell_type(kind: Type) -> FieldType:
    return _CELL_TYPES.get(kind, FieldType.INT64)
