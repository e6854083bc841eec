/* Distances on the CPU. After the first axis, each further one finds for every cell of a line the
 * position whose target is nearest. Where targets are near, vectors of cells look to both sides
 * until no position can win. Otherwise the line takes the lower envelope of its parabolas
 * (Meijster, Roerdink and Hesselink 2000), whose cost does not depend on the distances. */
#ifndef VC_OPS_OBJECTS_DISTANCE_CPU_H
#define VC_OPS_OBJECTS_DISTANCE_CPU_H
#include "ops/objects/distance/meridian.h"

#define VC_MARKED_LINES 1536 /* in a task; a multiple of 64 and of VC_BAND */
#define VC_SEARCHED_STEPS 256

typedef struct vc_distance_work {
    vicinal_context *context;
    vc_distances d;
    vc_bands bands;
    int64_t rows; /* in a task on a plane */
    int64_t most; /* of the integer that ranks targets, with some slack */
} vc_distance_work;

/* The bytes of scratch for a line of this length, and the rows of a layer's offsets. */
VC_INLINE int64_t vc_line_bytes(int64_t length) {
    return 48 * vc_round_up(length + 64, 64) + 8 * VC_SEARCHED_STEPS;
}
VC_INLINE int64_t vc_offset_pitch(int64_t cols) { return vc_round_up(cols, 16) | 16; }

/* The first has a task for each band of some lines, and the second for all bands of some. */
vc_task VC_EVERY_LEVEL(vc_mark_bands), VC_EVERY_LEVEL(vc_carry_bands);

/* These have a task for some rows, for a layer, and for some columns. */
vc_task VC_EVERY_LEVEL(vc_plane_distances), VC_EVERY_LEVEL(vc_layer_distances),
    VC_EVERY_LEVEL(vc_globe_distances);

#define VC_GLOBE_TASK_COLS 16

/* The tasks of vc_mark_bands across the columns. */
VC_INLINE int64_t vc_marked_panels(const vc_field *f) {
    return vc_ceil_div(f->sides[VC_X], VC_MARKED_LINES);
}

#endif
