"""File ▸ Write a report."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from layerscope import child
from layerscope.experiments.kept_runs import Experiments
from layerscope.progress import Progress
from layerscope.project.project import Project
from layerscope_app.document.document import Document
from layerscope_app.document.notices import Notice
from layerscope_app.files.commands import FileCommands


def ask_for_report(document: Document, files: FileCommands) -> None:
    chosen = partial(files.exporting, kind="html", write=partial(_start, document))
    files.ask_for_file("Write a report", "HTML (*.html)", chosen, f"{files.stem} report.html")


def _start(document: Document, path: Path) -> None:
    """A child process draws it, so the window does not stall and its theme plays no part."""
    shown = document.connection.fetch_shown()

    def work(progress: Progress) -> None:
        project = replace(shown.result(), experiments=Experiments())
        child.result_of(partial(_write, project, path), progress, f"{path.name} was not written.")

    written = Notice(f"{path.name} was written.")
    document.jobs.start(
        f"export {path}",
        f"Writing {path.name}",
        work,
        lambda _: document.notices.post("done", written),
        cancellable=False,
    )


def _write(project: Project, path: Path) -> None:
    from layerscope_app.export.report import write_report_alone  # start-up does not need Jinja

    write_report_alone(project, path)
