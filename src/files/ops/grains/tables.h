/* The grains' orientations and stored energies, from tables or as a program passed them. */
#ifndef VC_FILES_OPS_GRAINS_TABLES_H
#define VC_FILES_OPS_GRAINS_TABLES_H

#include "files/ops/grains/labels.h"

/* The value of --orientations or of --stored-energy. */
typedef struct io_by_label {
    const char *path;     /* of its table, or NULL */
    io_reader *reader;    /* which stays open, so that no output replaces it */
    vicinal_view array;   /* of what was read */
    const double *values; /* by label from 0, whether read or passed; or NULL */
    int64_t count;        /* of labels */
} io_by_label;

/* It starts as zeros. */
typedef struct io_grain_tables {
    io_by_label orientations, stored_energy;
    bool are_random; /* the orientations are drawn from the seed */
    uint64_t seed;   /* of the run */
} io_grain_tables;

/* Finds the options, and keeps those that name files from the operation. */
void io_find_grain_tables(io_job *job, io_grain_tables *tables);

/* Reads those files, and passes their arrays to the operation. `input` gave the labels. */
bool io_read_grain_tables(io_job *job, const io_reader *input, const io_labels *labels,
                          io_grain_tables *tables);

static inline bool io_has_orientations(const io_grain_tables *tables) {
    return tables->are_random || tables->orientations.values;
}

void io_close_grain_tables(io_grain_tables *tables);

#endif
