"""A generator method's code, as the start of a student's own."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from sgdlab.engine.plan import Plan
from sgdlab.methods.algorithm import Generated
from sgdlab.methods.line_search import Search
from sgdlab.schema.kinds import Choice, Flag, Number, Setting

_WIDTH = 80


def generator_of(plan: Plan) -> Any:
    """None for a compiled method."""
    if isinstance(plan.schedule, Search):
        return type(plan.schedule).generator
    return plan.method.parts.generator if isinstance(plan.method.parts, Generated) else None


def own_source(plan: Plan) -> str:
    return textwrap.dedent(inspect.getsource(generator_of(plan).__code__))


def to_copy(plan: Plan) -> str:
    """A file that runs as it stands, with this plan's numbers as the defaults of its settings."""
    generator, declared = generator_of(plan), plan.method.declared()
    functions, name = list(dict.fromkeys(_with_helpers(generator))), f"my_{generator.__name__}"
    settings = [_setting(one, declared[one], plan.values[one]) for one in _parameters(generator)[2:]]
    blocks = [_definition(helper.__name__, _parameters(helper)) + _body(helper) for helper in functions[1:]]
    blocks.append("@sgdlab.optimizer\n" + _definition(name, ["f", "w", *settings]) + _body(generator))
    code = "\n\n\n".join(blocks)
    return f"{_imports(functions, code)}\n\n\n{code}\n\n\n{_check(plan, name)}\n"


def _parameters(function: Any) -> list[str]:
    return list(function.__code__.co_varnames[: function.__code__.co_argcount])


def _with_helpers(function: Any) -> Iterator[Any]:
    yield function
    for value in inspect.getclosurevars(function).globals.values():
        if isinstance(value, FunctionType) and value is not function:
            yield from _with_helpers(value)


def _setting(name: str, kind: Setting, value: Any) -> str:
    if isinstance(kind, Choice):
        return f"{name}: Literal[{', '.join(map(_literal, kind.options))}] = {_literal(value)}"
    whole = isinstance(kind, Number) and kind.integer
    return f"{name}: {'bool' if isinstance(kind, Flag) else 'int' if whole else 'float'} = {_literal(value)}"


def _literal(value: Any) -> str:
    return f'"{value}"' if isinstance(value, str) else str(value)


def _definition(name: str, parameters: list[str]) -> str:
    line = f"def {name}({', '.join(parameters)}):\n"
    return line if len(line) <= _WIDTH else f"def {name}(\n{''.join(f'    {one},\n' for one in parameters)}):\n"


def _body(function: Any) -> str:
    """With its comments, and without annotations, which name the package's own types."""
    source = inspect.getsource(function)
    lines, tree = source.splitlines(), ast.parse(source).body[0]
    assert isinstance(tree, ast.FunctionDef)
    for node in ast.walk(tree):
        if isinstance(node, ast.AnnAssign):
            annotation = ast.get_source_segment(source, node.annotation)
            lines[node.lineno - 1] = lines[node.lineno - 1].replace(f": {annotation}", "", 1)
    return "\n".join(lines[(tree.returns or tree).lineno :])


def _imports(functions: list[Any], code: str) -> str:
    used = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    outer = {name: value for function in functions for name, value in function.__globals__.items() if name in used}
    modules = {name: value.__name__ for name, value in sorted(outer.items()) if isinstance(value, ModuleType)}
    standard = [f"import {name}" for name, full in modules.items() if name == full]
    standard += ["from typing import Literal"] * ("Literal" in used)
    renamed = [f"import {full} as {name}" for name, full in modules.items() if name != full]
    return "\n\n".join("\n".join(lines) for lines in (standard, renamed, ["import sgdlab"]) if lines)


def _check(plan: Plan, name: str) -> str:
    method, taken = plan.method, _parameters(generator_of(plan))
    if method.parts.tuned(plan.problem):
        return f'# Its numbers are tuned to this problem. On it, check against sgdlab.Method("{method.algorithm}").'
    settings = {one: value for one, value in method.changed().items() if one in taken}
    settings |= {"step": plan.values["step"]} if "step" in taken else {}
    words = [_literal(method.algorithm), *([_literal(method.schedule)] if isinstance(plan.schedule, Search) else [])]
    twin = ", ".join([*words, *(f"{one}={_literal(value)}" for one, value in settings.items())])
    lines = [
        'if __name__ == "__main__":',
        f"built_in = sgdlab.Method({twin})",
        f"print(sgdlab.check({name}, built_in))",
    ]
    return "\n    ".join(lines)
