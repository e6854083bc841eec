/* The windows that flags select. */
#ifndef VC_FILES_JOB_WINDOWS_H
#define VC_FILES_JOB_WINDOWS_H

#include "files/job/ground.h"

#define CLI_MOST_WINDOWS 64

extern const cli_flag cli_window_flags[];

typedef struct cli_windows {
    const char *flag; /* the one that was given */
    cli_list values;
    int count; /* one for each value of a list of lengths, else 1 */
    vicinal_window windows[CLI_MOST_WINDOWS];
    double *weights;
    bool is_ground; /* the last length has a unit */
} cli_windows;

/* Finds the flag, before any file is read. Whatever it returns, end with cli_windows_close. */
bool cli_windows_open(cli_run *run, cli_windows *set);

/* Makes the windows for a raster, which may be NULL. */
bool cli_windows_make(cli_run *run, const io_reader *raster, cli_windows *set);

void cli_windows_close(cli_windows *set);

#endif
