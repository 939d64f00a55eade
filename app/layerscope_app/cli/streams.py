"""Standard output and error that cannot stop a command, whatever becomes of their readers."""

import errno
import io
import os
from typing import Any, TextIO

# Windows reports a closed pipe as an invalid argument.
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)


class Stream:
    """It notes the first failure, such as a full disk, and drops the rest.

    A closed pipe is no failure: its reader, such as head, has all that it wants.
    """

    def __init__(self, stream: TextIO | None) -> None:
        """Python gives None for a stream that was closed when the program started."""
        self._stream = stream or io.StringIO()
        self.failure: OSError | None = None
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except OSError as error:
            self._give_up(error)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._give_up(error)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _give_up(self, error: OSError) -> None:
        """Python flushes the stream once more as it exits, and that must not fail either."""
        if error.errno not in _CLOSED_PIPE:
            self.failure = self.failure or error
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())
