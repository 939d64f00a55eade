"""The file that a command writes: checked before the long work, and saved before the report."""

from itertools import count
from pathlib import Path

from layerscope.atomic import NO_FILE, FileChangedError, check_writable, same_file, stamp_of
from layerscope.errors import LayerscopeError
from layerscope.opening import ENDING, is_project
from layerscope.project.project import Project
from layerscope.storage.overwriting import loss_from_save
from layerscope.storage.saving import save_project, without_data
from layerscope_app.cli.options import Parser


def add_force(parser: Parser) -> None:
    parser.add_argument(
        "--force",
        action="store_true",
        help="Write even if that drops kept runs or the project's own rows, "
        "or replaces a file that Layerscope did not write.",
    )


def refuse(loss: str | None) -> None:
    if loss:
        raise LayerscopeError(f"{loss} Choose another name, or add --force.")


class Destination:
    """The project file that --out names. Make it before the project is read."""

    def __init__(self, path: Path, force: bool, with_data: bool = True) -> None:
        if not is_project(path):
            raise LayerscopeError(f"--out needs a name that ends in {ENDING}, not {path}.")
        check_writable(path)
        self._path, self._force, self._with_data = path, force, with_data
        self._stamp = stamp_of(path)
        self._failure: Exception | None = None

    def check(self, project: Project, source: str = "") -> None:
        if self._force:
            return
        if self._with_data:
            refuse(loss_from_save(self._path, project.experiments.runs, False))
        else:
            refuse(loss_from_save(self._path, (), same_file(self._path, Path(source))))

    def save(self, project: Project) -> None:
        """A failure waits for `confirm`, so that the report is still printed."""
        try:
            self._write(project if self._with_data else without_data(project))
        except (LayerscopeError, MemoryError) as error:
            self._failure = error

    def confirm(self) -> None:
        if self._failure:
            raise self._failure

    def _write(self, project: Project) -> None:
        path = self._path
        try:
            save_project(project, path, expected=self._stamp)
        except FileChangedError:
            raise LayerscopeError(
                f"{path.name} changed on disk during this run, and was left as it is. "
                f"This run was saved as {self._write_beside(project)}."
            ) from None

    def _write_beside(self, project: Project) -> Path:
        numbers = count(2)
        while True:
            path = self._path.with_stem(f"{self._path.stem}-{next(numbers)}")
            if not path.exists():
                try:
                    save_project(project, path, expected=NO_FILE)
                except FileChangedError:  # a third command took the name meanwhile
                    continue
                return path
