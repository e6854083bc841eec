/* The image that the command contours traces, and which of its cells are foreground. */
#ifndef VC_FILES_OPS_CONTOURS_FOREGROUND_H
#define VC_FILES_OPS_CONTOURS_FOREGROUND_H

#include "files/ops/contours/output.h"
#include "files/ops/rasters.h"

typedef struct io_foreground {
    io_rasters input;
    double threshold;
    io_part described, image; /* the file, and what is to be traced */
    bool has_classes;
    char *cells;      /* all the layers, as they were read */
    uint8_t *invalid; /* or NULL */
    uint8_t *chosen;  /* by the classes; or NULL */
} io_foreground;

/* Opens the input. `f` starts as zeros. Whatever it returns, end with io_foreground_close. */
bool io_foreground_open(io_job *job, io_foreground *f);

/* Reads the cells, sets the shapes' backdrop, and warns of a choice that is likely a mistake. */
bool io_foreground_read(io_shapes_task *task, io_foreground *f);

void io_foreground_close(io_foreground *f);

#endif
