/* Simplifying and evolving that keep the topology of a batch.
 *
 * A site is a distinct point of a layer. It is a node if contours meet, part or end there, or if it
 * lies on another's edge or is an end of such an edge. Nodes stay, and cut the contours into arcs.
 * Each arc is thinned once, whatever number of contours run along it, which leaves chords between
 * the points that stay. A chord is then split for as long as another site that stays lies on it, or
 * is wound around by the chord and the points that it replaces. Without such a site, two chords can
 * cross only if their points did, and nothing changes sides.
 *
 * Where a chord is split depends on its own points alone, and a site that stays never goes again.
 * So all orders of work end with the same points, and threads need not wait for one another. */
#ifndef VC_OPS_CONTOURS_TOPOLOGY_TOPOLOGY_H
#define VC_OPS_CONTOURS_TOPOLOGY_TOPOLOGY_H

#include "base/atomic.h"
#include "engine/pool.h"
#include "ops/contours/host_points.h"
#include "ops/contours/stages.h"

/* A cell of the index of sites. It is a leaf, or is divided into a grid of further bins. */
typedef struct vc_bin {
    vc_point least, greatest; /* a box around its points */
    union {
        vc_point scale; /* columns and rows for a unit of length */
        struct {
            uint32_t begin, length; /* its vertices, while the index is built */
        } vertices;
    };
    uint32_t first, count; /* its bins, or a leaf's sites */
    uint32_t stamp;        /* the greatest of its sites' */
    uint16_t cols, rows;   /* 0 in a leaf */
} vc_bin;

/* See lattice.h. */
typedef struct vc_site_lattice {
    vc_pixel origin;
    int64_t cols, rows;            /* of a layer's tiles */
    struct vc_lattice_tile *tiles; /* or NULL */
} vc_site_lattice;

typedef struct vc_topology {
    vicinal_context *context;
    const vc_thinning *plan;
    bool is_reference;
    vc_part part; /* of the progress, that is left */

    vc_contour_batch batch;
    int64_t longest;
    /* For each point. Until the end, `stays` marks the vertices: all but repeats and spikes that
     * are to be dropped. Only vertices have a site. */
    uint8_t *stays;
    uint32_t *site;
    uint32_t *root; /* for each contour: the bin that holds its layer */

    vc_site_lattice lattice;
    vc_bin *bins; /* they begin with the roots */
    int64_t bin_count, site_count;
    /* For each site. */
    vc_point *points;
    uint32_t *first_vertex;
    uint32_t *stamp; /* 0 if it is dropped, and else the round from which it stays */
    /* The sites that it lies between (see nodes.c). If it is no node, evolution replaces them by
     * the relevance from which it can go, and notes its rank in the order of its arc. */
    union vc_site_note {
        vc_counter neighbors;
        double level;
    } * notes;
    uint32_t *rank;

    vc_contour_batch arcs; /* it has offsets, but no points */
    uint32_t *arc_root;
    /* For each point of an arc. */
    uint32_t *arc_site;
    uint8_t *marks;
} vc_topology;

/* Threads share the stamps. All that they write in one round is that round's number. */
VC_INLINE uint32_t vc_read_stamp(const uint32_t *stamp) {
    return __atomic_load_n(stamp, __ATOMIC_RELAXED);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it
VC_INLINE void vc_write_stamp(uint32_t *stamp, uint32_t round) {
    __atomic_store_n(stamp, round, __ATOMIC_RELAXED);
}

/* passes.c */

/* Runs one of the passes over a batch, whose number is not known beforehand. */
vicinal_status vc_run_pass(vc_topology *t, double nanoseconds, int64_t tasks, int64_t point_bytes,
                           vc_task *task, const void *argument);

/* Runs a task for each contour or arc that has points, with scratch for each point of the longest.
 */
typedef void vc_line_task(const vc_topology *t, int64_t number, void *user, vc_worker *worker);
vicinal_status vc_each_line(vc_topology *t, const vc_contour_batch *lines, int64_t point_bytes,
                            vc_line_task *task, void *user);

/* Sets up a selection with a byte for each point, and at last counts and delivers it. */
vicinal_status vc_begin_passes(const vc_work *work, vc_topology *t);
void vc_end_passes(const vc_topology *t, vc_work *work);

/* Lists a contour's vertices as positions in the batch, and returns their number. */
VC_INLINE int64_t vc_list_vertices(const vc_topology *t, vc_contour c, uint32_t *vertices) {
    const uint8_t *stays = t->stays;
    int64_t count = 0;
    for (int64_t at = c.begin; at < c.begin + c.count; at++) {
        vertices[count] = (uint32_t)at;
        count += stays[at];
    }
    return count;
}

/* The steps, in their order. */
vicinal_status vc_find_vertices(vc_topology *t);                    /* nodes.c */
vicinal_status vc_find_sites(vc_topology *t, const int64_t *layer); /* sites.c */
vicinal_status vc_find_nodes(vc_topology *t);                       /* nodes.c */
vicinal_status vc_cut_arcs(vc_topology *t);                         /* arcs.c */
vicinal_status vc_evolve_arcs(vc_topology *t);                      /* evolve.c */
vicinal_status vc_draw_chords(vc_topology *t);                      /* chords.c */
vicinal_status vc_mend_chords(vc_topology *t);                      /* mend.c */

/* Makes nodes of a site that lies within an edge, and of the edge's ends. */
void vc_pin_touch(const vc_topology *t, uint32_t from, uint32_t to, uint32_t site);

/* Whether a chord from one node to another may run along an edge that the first lies within. */
bool vc_runs_along_edge(const vc_topology *t, uint32_t node, uint32_t other);

/* Gives the sites room, once their number is known. */
vicinal_status vc_make_sites(vc_topology *t);

/* The reference's own steps (reference.c). */
vicinal_status vc_find_sites_plainly(vc_topology *t);
void vc_pin_touches_plainly(const vc_topology *t, uint32_t root, uint32_t from, uint32_t to);
vicinal_status vc_mend_plainly(vc_topology *t);

#endif
