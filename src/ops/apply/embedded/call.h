/* What the library and a compiled rule pass to each other.
 *
 * The files of this folder are built into the library as text, without their #include "…" lines,
 * and compiled at run time around the user's rule. compose.c says in which order. */
#ifndef VC_OPS_APPLY_EMBEDDED_CALL_H
#define VC_OPS_APPLY_EMBEDDED_CALL_H

#include "base/cell.h"
#include "base/random.h"

#define VC_RULE_PARAMS 64
#define VC_RULE_ARRAYS 16
#define VC_RULE_SOURCES 32 /* the inputs, and then their masks */
#define VC_RULE_FIELDS 16  /* the results: the one that is returned, or the updated inputs */

/* The values that may change without a new compilation. NoData is given as the bits of a cell. */
typedef struct vc_rule_values {
    double params[VC_RULE_PARAMS];
    const double *arrays[VC_RULE_ARRAYS];
    uint64_t nodata[VC_RULE_SOURCES / 2], result_nodata[VC_RULE_FIELDS];
    uint64_t seed;
    int64_t layers_before; /* in the earlier volumes of a batch, for the random numbers */
    int64_t whole_layers, whole_rows, whole_cols;
    int64_t last_step; /* of the whole call */
} vc_rule_values;

typedef struct vc_rule_place {
    int64_t layer, row, col, step;
} vc_rule_place;

typedef enum vc_fault_kind {
    VC_FAULT_NONE,
    VC_FAULT_READ,
    VC_FAULT_INDEX, /* of the array `input`: dy and dx lie beyond it */
    VC_FAULT_NO_RETURN,
    VC_FAULT_DIVISION, /* for which only the line is known */
    VC_FAULT_CRASH,    /* for which only the signal is known, in `input` */
    VC_FAULT_INEXACT,  /* the result's type cannot hold the value */
    VC_FAULT_WIDE,     /* a 64-bit integer does not pass through a double exactly */
    VC_FAULT_NODATA,   /* a valid result equals the NoData */
    VC_FAULT_UNMARKED, /* a result is missing, and nothing can mark it so */
    VC_FAULT_MISSING   /* a missing cell is read, and may not spread */
} vc_fault_kind;

/* Where a value is refused, `input` is the number of its field. A line of the helpers is negative.
 */
typedef struct vc_fault {
    int32_t kind, input, line;
    int64_t dz, dy, dx;
    vc_rule_place place;
    double value;
} vc_fault;

/* Users' results depend on this: it may never change. */
VC_INLINE vc_random vc_rule_random(uint64_t seed, int64_t layers_before, vc_rule_place place) {
    const uint64_t purpose = 0x72756c65ULL + ((uint64_t)(layers_before + place.layer) << 32);
    const uint64_t key = vc_step_key(seed, purpose, (uint64_t)place.step);
    const uint64_t of_row = vc_mix(key + (uint64_t)place.row * VC_GOLDEN);
    const vc_random random = {vc_mix(of_row + (uint64_t)place.col * VC_GOLDEN)};
    return random;
}

/* On the host, a compiled rule has the function vc_entry, which takes one of the next two. */

/* For the reference: one cell. */
typedef struct vc_rule_cell {
    const vc_rule_values *values;
    vc_rule_place place;
    uint64_t (*read)(const struct vc_rule_cell *cell, int source, int64_t dz, int64_t dy,
                     int64_t dx);
    const void *grid;
    void *results[VC_RULE_FIELDS];
} vc_rule_cell;

/* The slower loops that the CPU's entry may need for a row: see rows_entry.h. */
enum { VC_LOOP_WATCHING = 1, VC_LOOP_CAREFUL = 2 };

/* For the CPU: rows of cells. Each source can be read out to the radius around them. Pitches count
 * bytes. A row of results overlaps nothing that it, or a later row, reads. */
typedef struct vc_rule_rows {
    const vc_rule_values *values;
    vc_rule_place place; /* of the first cell */
    int64_t rows, cols;
    char *results[VC_RULE_FIELDS];
    int64_t result_pitches[VC_RULE_FIELDS];
    const char *cells[VC_RULE_SOURCES];
    int64_t pitches[VC_RULE_SOURCES];
    /* In a volume, layers[n][dz] is the offset in bytes from a cell to its neighbor at dz. */
    const int64_t *const *layers;
    bool may_have_missing; /* false if the watched sources are known to have no missing cell */
    bool is_clean_behind;  /* in a volume, they are known to have none but in the last layer */
    bool *has_met_missing; /* is set if they, or results that are stepped again, may have one */
    int *slower_loops;     /* gains the bit of each such loop that has computed a row */
} vc_rule_rows;

typedef bool vc_row_function(const vc_rule_rows *job, int64_t y);

/* A compiled rule also has the variable vc_host, which the library sets to these functions. */
typedef struct vc_host_calls {
    void (*stop)(const vc_fault *fault); /* does not return */
    void (*pause)(void);                 /* does not return if the work is to end */
    /* Gives what `row` gives, or false if that divides by zero or crashes. */
    bool (*attempt)(vc_row_function *row, const vc_rule_rows *job, int64_t y);
} vc_host_calls;

/* For the GPU. */
typedef struct vc_rule_source {
    vc_cells cells;
    int64_t first_row, rows, first_col, cols;
} vc_rule_source;

typedef struct vc_rule_launch {
    vc_rule_values values;
    vc_box box; /* of the results */
    vc_axis z;  /* the layers that a volume's sources hold */
    int64_t first_layer, step;
    vicinal_border border, col_border; /* the second is the same, or wrap */
    int32_t steps;
    int32_t layers, rows, cols; /* of the results of a block */
    int64_t across, down;       /* blocks */
    int64_t spread;             /* a timed launch takes every so many blocks; else 1 */
    unsigned int *has_faulted;  /* on the device */
    vc_fault *fault;            /* on the host */
    vc_cells targets[VC_RULE_FIELDS];
    vc_rule_source sources[VC_RULE_SOURCES];
} vc_rule_launch;

#endif
