"""Writing the predictions of the network on screen for a new table."""

from functools import partial
from pathlib import Path

from layerscope.atomic import replacing
from layerscope.data.reading.options import Question, QuestionError, Reading
from layerscope.progress import Progress, between
from layerscope_app.document.document import Document
from layerscope_app.document.notices import Notice


def predict_to_file(
    document: Document, source: Path, out: Path, reading: Reading | None = None
) -> None:
    snapshot, reading = document.snapshot, reading or Reading()
    spread = document.viewing.choices.spread and snapshot.setup.ensemble > 1
    document.notices.clear("done")

    def work(progress: Progress) -> str | Question:
        from layerscope.model.prediction import (  # slow to import
            flag_notice,
            predict_for,
            write_csv,
        )

        try:
            frame = predict_for(
                snapshot.intact, source, between(progress, 0, 0.6), spread, **vars(reading)
            )
        except QuestionError as error:
            return error.question
        with replacing(out) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
            write_csv(frame, file, between(progress, 0.6, 1))
        wrote = f"{len(frame):,} predictions were written to {out.name}."
        return " ".join(filter(None, [wrote, flag_notice(frame), *frame.attrs["notices"]]))

    def done(result: str | Question) -> None:
        if isinstance(result, Question):
            again = partial(predict_to_file, document, source, out)
            mends = tuple(
                (each.label, partial(again, each.applied(reading))) for each in result.answers
            )
            document.notices.post("done", Notice(result.text, True, mends))
        else:
            document.notices.post("done", Notice(result))

    document.jobs.start("predict", "Predicting", work, done)
