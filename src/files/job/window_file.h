/* Windows that are read from a file. */
#ifndef VC_FILES_JOB_WINDOW_FILE_H
#define VC_FILES_JOB_WINDOW_FILE_H

#include "files/job/job.h"

/* If the option `window` is a path, passes the file's weights in its place. It also refuses options
 * on the size of cells that the window has no use for. */
bool io_take_window_file(io_job *job);

#endif
