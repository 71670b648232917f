"""Any failure, as one sentence for the visitor."""

import errno
import logging

from ddm_vtg.errors import DDMError
from ddm_vtg.files import cause_of, is_disk_full

DISK_FULL = "The server's disk is full, so nothing can be saved just now: try again later."
REFUSALS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EFBIG, errno.EIO)


def sentence(error: Exception) -> str:
    """Only a fault of the program or of the machine goes to the host's log."""
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, DDMError):
        return str(error)
    logging.getLogger("ddm_vtg.app").error("A request failed", exc_info=error)
    if isinstance(error, OSError) and error.errno in REFUSALS:
        return f"The server's disk refused it: {cause_of(error)}."
    return "Something went wrong on the server, and its log has the cause: try again."
