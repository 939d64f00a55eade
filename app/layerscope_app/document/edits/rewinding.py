"""Looking at an earlier epoch. Nothing is lost until the run goes on from there."""

from functools import partial

from layerscope_app.document.document import Document
from layerscope_app.document.notices import Notice


def rewind(document: Document, epoch: float | None) -> None:
    """To the nearest checkpoint; None returns to the end."""
    connection, snapshot = document.connection, document.snapshot
    latest = len(snapshot.whole_history)
    found = None if epoch is None else snapshot.checkpoints.nearest(epoch, latest)
    if epoch is not None and epoch < latest - 1 and not snapshot.checkpoints.entries:
        document.notices.refuse("This run has no checkpoints yet, or is too large to keep any.")
    if (found and found.epoch) == connection.view.rewound:
        return
    if found:
        connection.pause()
        text = f"This is the network at epoch {found.epoch:,} of {latest:,}."
        if found is snapshot.checkpoints.entries[0] and found.epoch:
            text += " No earlier one was kept with these layers."
        mends = (
            ("Train on from here", connection.play),
            ("Back to the end", partial(rewind, document, None)),
        )
        document.notices.post("rewound", Notice(text, mends=mends, lasting=True))
    connection.look_at(rewound=found.epoch if found else None)


def step(document: Document, direction: int) -> None:
    """To the checkpoint before or after."""
    snapshot = document.snapshot
    latest, now = len(snapshot.whole_history), document.connection.view.rewound
    now = latest if now is None else now
    beyond = [e for e in (*snapshot.checkpoints.epochs, latest) if (e - now) * direction > 0]
    if beyond:
        rewind(document, beyond[0 if direction > 0 else -1])
