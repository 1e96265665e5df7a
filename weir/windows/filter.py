"""The Filter window."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from weir.expressions.program import NOTES, Formula, Program, compile_formulas
from weir.expressions.tree import Type
from weir.model.events import Kind
from weir.model.fields import InputFields
from weir.model.problems import Problem
from weir.model.settings import Code, Expression, Flag, Group, Text
from weir.model.window import Initialization, Window
from weir.runtime.code.checks import code_problems
from weir.runtime.code.source import Source, read_source, shares_state

if TYPE_CHECKING:
    from weir.runtime.context import Context
    from weir.runtime.operator import Operator


class Filter(Window):
    """Passes on only the events that meet a condition.

    Write the condition as an expression, such as price > 100 and symbol == "IBM", or as a Python
    or Lua function. A row that stops meeting the condition is deleted, and one that starts to meet
    it is inserted.
    """

    tag = "window-filter"
    title = "Filter"
    icon = "funnel"
    picks_events = True
    also_known = ("code-file", "@require")
    starter = "<window-filter><expression>true</expression></window-filter>"
    notes = (
        "A null condition does not pass.",
        "Both rows of an update are tested, so it may leave as an insert or a delete.",
        "In a filter that keeps rows, an upsert that fails removes the row with its key. So does a "
        "safe delete whose condition is null, as when it carries only a key.",
        "If the condition is code, or reads the clock or variables, a filter that keeps rows "
        "removes a deleted row whatever the condition now says, unless that reads the opcode or "
        "flags. A filter that keeps no rows can only test the delete, and may drop it.",
        "Code is Python if it reads as Python and defines the function, and otherwise Lua.",
        *NOTES,
    )

    expression = Expression(
        "expression", "Condition", placeholder="price > 100", control="condition"
    )
    initialization = Group("expr-initialize", "Initialization", Initialization, advanced=True)
    code = Code(
        "code", "Code", "python", advanced=True, help="Python or Lua, instead of a condition."
    )
    function = Text("@func", "Function", "filter", advanced=True)
    init = Text("@init", "Start function", advanced=True)
    use = InputFields(
        "use", "Fields for the code", lenient=True, advanced=True, help="By default, all."
    )
    use_others = Flag("use/@exclude", "All fields but those", advanced=True)

    @property
    def has_code(self) -> bool:
        node = self.element.find("code")
        return bool(self.code.strip() or (node is not None and node.attrib))

    @cached_property
    def source(self) -> Source:
        return read_source(self, Filter.code, self.function)

    @cached_property
    def program(self) -> Program:
        condition = Formula(self, Filter.expression, Type.BOOLEAN)
        return compile_formulas(self.upstream, [condition], self.initialization)

    @property
    def _is_fickle(self) -> bool:
        """Whether the expression's verdict on a row can change, other than by the event's code."""
        steps = {each.op for each in self.program.code.code}
        return (self.program.remembers or "NOW" in steps) and "CODE" not in steps

    def check(self) -> Iterator[Problem]:
        if self.element.find("plugin") is not None:
            message = "<plugin> names a native library, which Weir can't load. Use Python instead."
            yield self.problem(None, message)
        elif self.has_code and self.expression.strip():
            yield self.problem(Filter.expression, "It has a condition and also code. Remove one.")
        elif self.has_code:
            yield from code_problems(self, Filter.code, self.source, [Filter.function, Filter.init])
        elif not self.expression.strip():
            yield self.problem(
                Filter.expression, "There is no condition. Write one, such as x > 0."
            )
        else:
            yield from self.program.problems
            if self.program.types[0] in (Type.STRING, Type.DATE):
                message = f"The condition is a {self.program.types[0]}. Compare it with something."
                yield self.problem(Filter.expression, message, "warning")
            if self._is_fickle and self.kind is Kind.UPSERTS:
                message = (
                    "It keeps no rows, and its condition reads the clock or variables, so it may "
                    "drop the delete of a row that it passed. Give it an index."
                )
                yield self.problem(Window.index, message, "warning")

    def has_side_channel(self) -> bool:
        return self.has_code and shares_state(self, self.source)

    def summary(self) -> str:
        return (
            f"Where {self.function}() is true"
            if self.has_code
            else " ".join(self.expression.split())
        )

    def briefs(self) -> list[str]:
        return [f"{self.function}()"] if self.has_code else []

    def operator(self, context: Context) -> Operator:
        from weir.runtime.filtering import CodeFilter, ExpressionFilter

        if not self.has_code:
            return ExpressionFilter(context, self.program, self._is_fickle)
        names = [
            n for n in self.upstream.names if not self.use or (n in self.use) != self.use_others
        ]
        return CodeFilter(context, self.source, self.function, self.init, names)
