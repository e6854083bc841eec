/* A window that shows a picture, and tells of the keys that are pressed. */
#ifndef VC_CLI_VIEWER_H
#define VC_CLI_VIEWER_H

#include "files/job/job.h"

typedef struct cli_viewer cli_viewer;

typedef enum cli_key {
    CLI_NO_KEY,
    CLI_PAUSE,
    CLI_STEP,
    CLI_RESTART,
    CLI_UP,
    CLI_DOWN,
    CLI_CLOSE
} cli_key;

/* NULL, with the error set, when there can be no window. */
cli_viewer *cli_open_viewer(cli_run *run, int64_t rows, int64_t cols);
void cli_close_viewer(cli_viewer *viewer);

/* Pixels are as vicinal_grain_color gives them. */
void cli_show(cli_viewer *viewer, const uint32_t *pixels, const char *title);

/* Waits until the next frame is due, at the most. */
cli_key cli_next_key(cli_viewer *viewer);

#endif
