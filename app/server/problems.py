"""Any failure, as one sentence for the visitor."""

import errno
import logging

from ddm_vtg.errors import DDMError

DISK_FULL = "The server's disk is full, so nothing can be saved just now: try again later."


def is_disk_full(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return True
        error = error.__cause__
    return False


def sentence(error: Exception) -> str:
    """Only a fault of the program itself goes to the host's log."""
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, DDMError):
        return str(error)
    logging.getLogger("ddm_vtg.app").error("A request failed", exc_info=error)
    return "Something went wrong on the server, and its log has the cause: try again."
