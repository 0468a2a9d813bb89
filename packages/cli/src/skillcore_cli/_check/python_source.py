"""What Python source imports and starts, read from its syntax tree."""

import ast
import re
import warnings
from collections.abc import Iterator

_STARTERS = {"run", "call", "check_call", "check_output", "Popen", "system", "popen"}
_CATCHES_IMPORT_ERROR = re.compile(r"\b(ImportError|ModuleNotFoundError|(Base)?Exception)\b")


def parse(source: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        compile(source, "script", "exec", dont_inherit=True)  # it finds faults that parsing misses
        return ast.parse(source)


def required_imports(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """The top-level modules that it cannot do without, each with its line."""
    pending: list[ast.AST] = [tree]
    for node in pending:
        match node:
            case ast.Import(names=names):
                yield from ((node.lineno, alias.name.partition(".")[0]) for alias in names)
            case ast.ImportFrom(module=str(module), level=0):
                yield node.lineno, module.partition(".")[0]
            case ast.Try(handlers=handlers) if any(map(_carries_on, handlers)):
                pass
            case ast.If(test=test) if _depends_on_the_system(test):
                pass
            case _ if not isinstance(node, ast.expr):
                pending += ast.iter_child_nodes(node)


def started_programs(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """The programs that it names outright in calls such as `subprocess.run(["git", ...])`."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id="subprocess" | "os"), attr=function),
                args=[
                    ast.Constant(value=str(command))
                    | ast.List(elts=[ast.Constant(value=str(command)), *_]),
                    *_,
                ],
            ) if function in _STARTERS and command.strip():
                yield node.lineno, command.split()[0]


def _carries_on(handler: ast.ExceptHandler) -> bool:
    """Whether it catches a failed import, and does something other than give up."""
    catches = not handler.type or _CATCHES_IMPORT_ERROR.search(ast.dump(handler.type))
    gives_up = re.match(r"raise\b|(sys\.)?exit\(", ast.unparse(handler.body[-1]))
    return bool(catches and not gives_up)


def _depends_on_the_system(test: ast.expr) -> bool:
    return bool(re.search(r"TYPE_CHECKING|platform|version_info|os\.name", ast.unparse(test)))
