/* Objects that span slabs. Each slab is labeled with the row or layer after it, so two neighbors
 * both have labels for the runs of their seam. A slab's objects that lie on a seam are its nodes.
 * Joining unites the nodes, and tells each slab what their whole objects are. All other objects are
 * whole within their slab, so memory grows only with the seams.
 *
 * The first node of an object is in the slab where the object begins, or has only the halo of the
 * slab before. Either way, nodes and other objects are in the order of the final labels. */
#ifndef VC_OPS_OBJECTS_LABEL_SEAMS_H
#define VC_OPS_OBJECTS_LABEL_SEAMS_H
#include "ops/objects/label/sweeps.h"

typedef struct vc_seam_node {
    uint32_t label; /* in its slab */
    /* Before the join, how many of the slab's other objects that count have a lesser label. After
     * it, the number of its whole object among those that count, or 0. */
    uint32_t number;
    uint64_t size;
    uint64_t order; /* the slab and the label of its object's first node */
} vc_seam_node;

typedef struct vc_seam_note {
    uint32_t objects, nodes;
    uint32_t runs[2]; /* on the seams before and after the slab */
    /* Before the join, the slab's other objects that count. After it, all objects that count and
     * begin in earlier slabs; or where the small ones count, all of those that have nodes. */
    uint64_t counted;
} vc_seam_note;

/* A slab after the join. Its nodes are in ascending order of labels. */
typedef struct vc_seams {
    vc_seam_note note;
    const vc_seam_node *nodes;
} vc_seams;

/* Step 0. */
vicinal_status vc_note_seams(const vc_object_job *job, const vc_sweep *objects);

/* Step 1. The objects that count are those from `least` up, or else the small ones with nodes. */
vicinal_status vc_join_seams(vicinal_context *context, const vicinal_slabs *slabs, uint64_t least,
                             bool counts_small);

/* Reads a slab's note from that step. Unless `objects` is NULL, it gives them their whole sizes,
 * and their orders if they have that array. */
vicinal_status vc_read_seams(vicinal_context *context, const vicinal_slabs *slabs, int64_t slab,
                             const vc_sweep *objects, vc_seams *seams);

#endif
