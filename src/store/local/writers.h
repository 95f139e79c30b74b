/* Tells whether a local file is still being written. Any thread. */
#pragma once

#include "base/cancel.h"

/* Fails with ERROR_CHANGED if a process has the file open for writing. Since a writer may also open it anew for each
 * piece, this then waits until the file's last write is some time ago. The caller checks that no other has followed. */
MUST_CHECK bool await_finished(int descriptor, const char *path, const Cancel *cancel, Error *error);
