/* The image that the command contours traces, and which of its cells are foreground. */
#ifndef VC_FILES_OPS_CONTOURS_FOREGROUND_H
#define VC_FILES_OPS_CONTOURS_FOREGROUND_H

#include "files/ops/contours/output.h"
#include "files/stream/rasters.h"

typedef struct cli_foreground {
    cli_strips input;
    vicinal_trace_options options;
    vicinal_view image, mask; /* what is to be traced, by those options */
    vicinal_number *classes;
    size_t class_count;
    char *cells;      /* all the layers, as they were read */
    uint8_t *invalid; /* or NULL */
    uint8_t *chosen;  /* by the classes; or NULL */
} cli_foreground;

/* Takes --threshold, --invert and --classes, and opens IN. `f` starts as zeros but for the defaults
 * of its options. Whatever it returns, end with cli_foreground_close. */
bool cli_foreground_open(cli_run *run, cli_foreground *f);

/* Reads the cells, sets the shapes' backdrop, and warns of a choice that is likely a mistake. */
bool cli_foreground_read(cli_shapes *job, cli_foreground *f);

void cli_foreground_close(cli_foreground *f);

#endif
