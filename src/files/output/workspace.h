/* The private folder in which an output is made. */
#ifndef VC_FILES_OUTPUT_WORKSPACE_H
#define VC_FILES_OUTPUT_WORKSPACE_H

#include "base/os_files.h"

#define IO_PATH_SIZE (VC_PATH_SIZE + 300)

typedef struct io_workspace {
    char path[IO_PATH_SIZE]; /* or "" */
    vc_file_lock lock;
    struct io_workspace *next; /* among all that exist */
} io_workspace;

/* `parent` is "" or ends in a slash. It removes what a killed run for the same name has left. On a
 * failure errno says why. */
bool io_make_workspace(io_workspace *space, const char *parent, const char *name);

void io_remove_workspace(io_workspace *space);

/* For a process that is about to end: removes all its folders, although other threads may still be
 * writing there. From then on, the two functions above never return. */
void io_abandon_workspaces(void);

#endif
