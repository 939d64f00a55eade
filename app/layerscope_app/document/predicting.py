"""Writing the predictions of the network on screen for a new table."""

from functools import partial
from pathlib import Path

from layerscope.atomic import replacing
from layerscope.data.reading.options import Doubt, DoubtError, Reading
from layerscope.progress import Progress, between
from layerscope_app.document.document import Document
from layerscope_app.document.notices import Notice


def predict_to_file(
    document: Document, source: Path, out: Path, reading: Reading | None = None
) -> None:
    snapshot, reading = document.snapshot, reading or Reading()
    spread = document.viewing.choices.spread and snapshot.setup.ensemble > 1
    document.notices.clear("done")

    def work(progress: Progress) -> str | Doubt:
        from layerscope.data.prediction import flag_notice, predict_for, write_csv  # slow to import

        try:
            frame = predict_for(
                snapshot.predictor, source, between(progress, 0, 0.6), spread, **vars(reading)
            )
        except DoubtError as error:
            return error.doubt
        with replacing(out) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
            write_csv(frame, file, between(progress, 0.6, 1))
        wrote = f"{len(frame):,} predictions were written to {out.name}."
        return " ".join(filter(None, [wrote, flag_notice(frame), *frame.attrs["notices"]]))

    def done(result: str | Doubt) -> None:
        if isinstance(result, Doubt):
            again = partial(predict_to_file, document, source, out)
            mends = tuple(
                (each.label, partial(again, each.applied(reading))) for each in result.answers
            )
            document.notices.post("done", Notice(result.text, True, mends))
        else:
            document.notices.post("done", Notice(result))

    document.jobs.start("predict", "Predicting", work, done)
