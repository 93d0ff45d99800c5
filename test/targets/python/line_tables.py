"""Prints the line tables of a module's functions, and the lines that Python itself takes from them.

A row is: the first line, the table in hex after an x, and then offset:line for each instruction.
"""

import dis
import types
from typing import Any, Dict


def lines_by_offset(code: Any) -> Dict[int, int]:
    if hasattr(code, "co_lines"):
        return {offset: line for start, end, line in code.co_lines() if line
                for offset in range(start, end, 2)}
    starts = dict(dis.findlinestarts(code))
    lines: Dict[int, int] = {}
    for offset in range(0, len(code.co_code), 2):
        lines[offset] = starts.get(offset) or lines[offset - 2]
    return lines


def show(code: Any) -> None:
    table = code.co_linetable if hasattr(code, "co_linetable") else code.co_lnotab
    pairs = ("%d:%d" % pair for pair in lines_by_offset(code).items())
    print(code.co_firstlineno, "x" + table.hex(), *pairs)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            show(constant)


# With a step between lines, and a line, that are too long for one entry.
FAR = "def far(a):\n  while a:\n    a = 1" + "\n" * 5000 + "    a = " + "a + " * 200 + "a\n"
with open(__file__) as source:
    show(compile(source.read() + FAR, "source", "exec"))
