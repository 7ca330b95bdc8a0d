"""A notebook before it runs: where it is found, which parameters it takes, and whether given values suit them."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from coldpost import shipped
from coldpost.checks import one_of
from coldpost.parameters import convert, validate

_ANNOTATED = {"float": 1.0, "int": 1, "bool": True, "str": ""}


@dataclass(frozen=True)
class Notebook:
    name: str
    content: nbformat.NotebookNode  # with no outputs
    folder: Path  # where it runs, and where its own modules are found
    is_shipped: bool

    @property
    def parameters(self) -> dict[str, Any]:
        """Each name that the cell tagged `parameters` assigns, with a value of its type: None if that is unknown."""
        return {name: _example(node) for name, node in self._assignments()}

    def check(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """`values` in their parameters' types. Anything that the notebook could not honour is a ValueError."""
        known = self.parameters
        if values and not known:
            raise ValueError(f"{self.name} takes no parameters: they belong in a cell tagged `parameters`")
        checked = {name: convert(name, values[name], known[one_of("parameter", name, known)]) for name in values}
        for name, node in self._assignments():
            used = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)} - {name}
            if name not in values and (stale := used & set(values)):
                raise ValueError(
                    f"{self.name} derives {name} from {min(stale)} inside its parameters cell, "
                    f"so it would not follow the new value: move {name} to a later cell"
                )
        if self.is_shipped:
            validate(checked)
        return checked

    def _assignments(self) -> list[tuple[str, ast.Assign | ast.AnnAssign]]:
        cells = [cell for cell in self.content.cells if "parameters" in cell.metadata.get("tags", ())]
        if len(cells) > 1:
            raise ValueError(f"{self.name} has {len(cells)} cells tagged `parameters`: join them into one")
        try:
            body = ast.parse(TransformerManager().transform_cell(cells[0].source)).body if cells else []
        except SyntaxError as error:
            raise ValueError(f"the parameters cell of {self.name} is not valid Python: {error}") from None
        return [
            (part.id, node)
            for node in body
            if isinstance(node, ast.Assign | ast.AnnAssign)
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
            for part in ast.walk(target)
            if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
        ]


def load(notebook: str | Path) -> Notebook:
    """A shipped notebook by its name or number, or any .ipynb or jupytext .py file by its path."""
    path, names = Path(notebook), shipped.notebook_names()
    if path.suffix not in (".py", ".ipynb"):
        numbered = {name.partition("_")[0]: name for name in names}
        path = shipped.NOTEBOOKS / f"{one_of('notebook', numbered.get(str(notebook), str(notebook)), names)}.py"
    if not path.is_file():
        hint = f" For the shipped notebook, write {path.stem}." if path.stem in names else ""
        raise ValueError(f"there is no notebook at {path}.{hint}")
    try:
        text = path.read_text(encoding="utf-8-sig")
        content = nbformat.reads(text, as_version=4) if path.suffix == ".ipynb" else jupytext.reads(text, fmt="py")
        cells = list(content.cells)
    except Exception as error:  # the readers raise many kinds
        raise ValueError(f"{path} cannot be read as a notebook: {error}") from None
    content.metadata.pop("jupytext", None)  # an executed copy is paired with nothing
    content.metadata.setdefault("kernelspec", {"name": "python3", "display_name": "Python 3", "language": "python"})
    content.nbformat_minor = max(content.nbformat_minor, 5)
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    folder = path.resolve().parent
    is_shipped = folder == shipped.NOTEBOOKS and path.stem in names
    return Notebook(path.stem, content, Path.cwd() if is_shipped else folder, is_shipped)


def _example(node: ast.Assign | ast.AnnAssign) -> Any:
    if isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) in _ANNOTATED:
        return _ANNOTATED[ast.unparse(node.annotation)]
    if node.value is None or (isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Name)):
        return None
    try:
        return ast.literal_eval(node.value)
    except (ValueError, TypeError):
        return None
