/* The GPU's working copy of the labels, and its kernels. */
#ifndef VC_OPS_GRAINS_CUDA_GPU_H
#define VC_OPS_GRAINS_CUDA_GPU_H

#include "base/atomic.h"
#include "engine/cuda/gpu.h"
#include "ops/grains/energies.h"
#include "ops/grains/front.h"

/* What kernels tell the host, and one another. */
typedef struct vc_grain_tally {
    /* The bitwise complement of the index of the first cell that holds no label, or 0 if all do. */
    vc_counter refused;
    vc_counter found;      /* the kinds of cells in the input */
    vc_counter room;       /* the cells that could fill at the start, if the load counts them */
    vc_counter largest[2]; /* the largest label, before even and before odd rounds */
    vc_counter live;       /* the steps up to the last in which a cell could fill */
    vc_counter filled;     /* cells */
    vc_counter failed;     /* 1 more than the number of a leap's round that failed, or 0 */
    vc_counter failed_step;
    uint32_t listed[3]; /* the length of each round's list of tiles, by its number modulo 3 */
} vc_grain_tally;

typedef struct vc_gpu_labels {
    vc_lattice lattice;
    vc_grain_tally *tally;
    char *extra; /* the scratch that the operation asked for */
} vc_gpu_labels;

/* Takes scratch, and clears the tally and the first `cleared` bytes of `extra`. */
VC_EXTERN vicinal_status vc_gpu_labels_open(vc_gpu *gpu, const vc_grid *grid, size_t extra,
                                            size_t cleared, vc_gpu_labels *labels);

/* Copies the input into the working copy, and fills `bits` unless that is NULL. It waits for the
 * device only if the input could be refused. */
VC_EXTERN vicinal_status vc_gpu_labels_load(vc_gpu *gpu, const vc_grid *grid, vc_gpu_labels *labels,
                                            const vc_label_bits *bits);
VC_EXTERN vicinal_status vc_gpu_labels_store(vc_gpu *gpu, const vc_grid *grid,
                                             const vc_gpu_labels *labels);

typedef struct vc_label_copy {
    vc_source source;
    vc_target target;
    int64_t first_layer;
    vc_lattice lattice;
    vc_grain_tally *tally;
    vc_label_bits bits;
    vc_reading reading;
    bool inspects; /* it obeys `reading`, and tallies the kinds of cells */
    bool counts_room;
} vc_label_copy;

VC_EXTERN vicinal_status vc_copy_labels(vc_gpu *gpu, const vc_label_copy *copy);
VC_EXTERN vicinal_status vc_place_nuclei(vc_gpu *gpu, const vc_lattice *l, int64_t count,
                                         uint64_t seed);

typedef struct vc_gpu_round {
    vc_round round;
    vc_grain_tally *tally;
    int64_t number;
    int32_t turn;         /* the number modulo 3 */
    const uint32_t *list; /* of the tiles to visit; NULL for all */
    uint32_t *next_list;
    uint32_t *stamps; /* for each tile: 1 more than the number of the last round that woke it */
    uint32_t *births; /* the number of births in each group of blocks */
    int64_t visitors; /* that share the list */
} vc_gpu_round;

#define VC_BIRTH_GROUP 256

VC_EXTERN vicinal_status vc_launch_step(vc_gpu *gpu, vc_gpu_round *round);
VC_EXTERN vicinal_status vc_launch_leap(vc_gpu *gpu, vc_gpu_round *round);
VC_EXTERN vicinal_status vc_launch_births(vc_gpu *gpu, const vc_gpu_round *round);

/* `restless` is the bitmaps of potts.cu. It has vc_restless_bytes bytes, with all bits set at the
 * start. `e` has its tables on the device, or is NULL. */
VC_EXTERN size_t vc_restless_bytes(const vc_lattice *l);
VC_EXTERN vicinal_status vc_launch_substep(vc_gpu *gpu, const vc_lattice *l, const vc_potts *potts,
                                           const vc_energies *e, const vc_substep *substep,
                                           uint32_t *restless);

/* Raises *found, which is on the device, to the maximum of vc_rank_label. */
VC_EXTERN vicinal_status vc_search_labels(vc_gpu *gpu, const vc_lattice *l, const vc_energies *e,
                                          vc_counter *found);

#endif
