/* A window that shows a picture, and tells of the keys that are pressed. */
#ifndef VC_CLI_VIEWER_H
#define VC_CLI_VIEWER_H

#include "cli/command.h"

/* A job's function `show`, which takes a cli_run. It opens the window when it is first called. */
vicinal_cue cli_show(void *user, const vicinal_view *pixels, const char *caption);

void cli_close_viewer(cli_run *run);

#endif
