/* Labeling on the CPU, in strips of rows. Each thread unites the runs within its strip, and numbers
 * the pieces that they make. One thread then unites the pieces across the strips' seams and the
 * grid's joined edges, and all paint. */
#ifndef VC_OPS_OBJECTS_LABEL_CPU_H
#define VC_OPS_OBJECTS_LABEL_CPU_H
#include "base/rows.h"
#include "ops/objects/label/runs.h"

#define VC_LABEL_STRETCH 4096 /* the cells of a row that are handled at once */

typedef struct vc_label_scratch {
    _Alignas(64) char keys[2][8 * (VC_LABEL_STRETCH + 8)];
    uint32_t labels[VC_LABEL_STRETCH + 16], painted[VC_LABEL_STRETCH];
    char row[9 * (VC_LABEL_STRETCH + 64)];
} vc_label_scratch;

typedef struct vc_label_strip {
    int64_t first, end; /* of its rows */
    uint32_t first_piece, pieces;
    int values;   /* that its members have: 0, 1, or 2 for more */
    uint64_t key; /* of the one */
} vc_label_strip;

typedef struct vc_labeling {
    vc_field field;
    vc_run_bitmaps bitmaps;
    int64_t *row_runs; /* the runs before each row, and before the end */
    vc_label_strip *strips;
    int64_t strip_rows;
    uint32_t *runs;   /* the parent of each within its strip, and later its piece there */
    uint32_t *pieces; /* the parent of each, and later its label */
    vc_target target;
} vc_labeling;

/* Each of these is a task for one strip. The first leaves each row's own count in `row_runs`. */
vc_task VC_EVERY_LEVEL(vc_mark_runs), VC_EVERY_LEVEL(vc_unite_runs), VC_EVERY_LEVEL(vc_paint_runs);

/* This is one task for all strips. */
vc_task VC_EVERY_LEVEL(vc_unite_pieces);

#endif
