/* Finds the sites, and an index of them, unless a lattice serves. A bin with many vertices is
 * divided into a grid over their bounding box, level by level, so the index follows any density.
 * Equal points end in one leaf. */
#include "ops/contours/topology/lattice.h"
#include "ops/contours/topology/swath.h"

#include <stdlib.h>

#define MOST_PARTS 256 /* of a bin, so that a part's number fits a byte */
#define PART_VERTICES 20
#define LEAF_VERTICES 56
#define HASH_BITS 7
#define MOST_LEVELS 64
#define LEAST_EXTENT 1e-290 /* of a bin that is divided, so that its scale is finite */
#define LEVEL_TASKS 1024
#define POLLED_VERTICES (1 << 20)
#define VERTEX_COST 10.0

typedef struct indexing {
    vc_topology *t;
    uint32_t *vertices, *moved; /* positions in the batch, ascending within each bin */
    uint8_t *parts;
    vc_counter *bins_taken;
    int64_t bin_room;
    int64_t begin, end, step; /* the bins of a pass, and how many a task takes */
    bool is_last_level;
} indexing;

/* Numbers a leaf's sites from 0, and leaves the first vertex of each in `moved`. The site that
 * last had a point's hash is tried first, and a hash that none has had tells a new site. */
static void make_leaf(const indexing *x, vc_bin *bin) {
    const vc_contour_batch batch = x->t->batch;
    const uint32_t *vertices = x->vertices + bin->vertices.begin;
    uint32_t *firsts = x->moved + bin->vertices.begin;
    uint32_t hashed[1 << HASH_BITS] = {0}; /* 1 more than the site */
    uint32_t count = 0;
    for (uint32_t i = 0; i < bin->vertices.length; i++) {
        const vc_point p = vc_point_at(&batch, vertices[i]);
        uint32_t *hint = hashed + (vc_hash_point(p) >> (64 - HASH_BITS));
        uint32_t site = *hint ? *hint - 1 : count;
        firsts[count] = vertices[i];
        if (!vc_same_point(vc_point_at(&batch, firsts[site]), p)) {
            for (site = 0; !vc_same_point(vc_point_at(&batch, firsts[site]), p);) {
                site++;
            }
        }
        count += site == count;
        *hint = site + 1;
        x->t->site[vertices[i]] = site;
    }
    bin->count = count;
}

/* Sorts a bin's vertices into a grid of nearly square parts, unless there is no room for them. */
static bool divide(const indexing *x, vc_bin *bin, vc_point extent, vc_worker *worker) {
    const vc_contour_batch batch = x->t->batch;
    const uint32_t begin = bin->vertices.begin;
    const uint32_t length = bin->vertices.length;
    const double wanted = (double)vc_min(length / PART_VERTICES, MOST_PARTS);
    vc_bin grid = *bin;
    grid.cols = (uint16_t)fmax(1, fmin(sqrt(wanted * extent.x / extent.y) + 0.5, wanted));
    grid.rows = (uint16_t)(wanted / grid.cols);
    grid.scale.x = grid.cols > 1 ? grid.cols / extent.x : 0;
    grid.scale.y = grid.rows > 1 ? grid.rows / extent.y : 0;
    grid.count = (uint32_t)grid.cols * grid.rows;
    for (vc_counter taken = vc_atomic_read(x->bins_taken);;) {
        if ((int64_t)(taken + grid.count) > x->bin_room) {
            return false;
        }
        grid.first = (uint32_t)taken;
        if ((taken = vc_atomic_replace(x->bins_taken, taken, taken + grid.count)) == grid.first) {
            break;
        }
    }
    uint32_t *vertices = x->vertices + begin;
    uint8_t *parts = x->parts + begin;
    uint32_t places[MOST_PARTS];
    memset(places, 0, grid.count * sizeof *places);
    for (uint32_t i = 0; i < length; i++) {
        const int part = vc_bin_within(&grid, vc_point_at(&batch, vertices[i]));
        parts[i] = (uint8_t)part;
        places[part]++;
        if (i % POLLED_VERTICES == POLLED_VERTICES - 1 && vc_worker_cancelled(worker)) {
            return true;
        }
    }
    for (uint32_t part = 0, place = begin; part < grid.count; part++) {
        x->t->bins[grid.first + part] = (vc_bin){.vertices = {place, places[part]}};
        place += places[part];
        places[part] = place - places[part];
    }
    for (uint32_t i = 0; i < length; i++) {
        x->moved[places[parts[i]]++] = vertices[i];
    }
    memcpy(vertices, x->moved + begin, length * sizeof *vertices);
    *bin = grid;
    return true;
}

static void settle_bins(const void *argument, int64_t index, vc_worker *worker) {
    const indexing *x = argument;
    const vc_contour_batch batch = x->t->batch;
    const int64_t begin = x->begin + index * x->step;
    for (int64_t number = begin; number < vc_min(begin + x->step, x->end); number++) {
        vc_bin *bin = x->t->bins + number;
        vc_point least = {INFINITY, INFINITY};
        vc_point greatest = {-INFINITY, -INFINITY};
        for (uint32_t i = 0; i < bin->vertices.length; i++) {
            const vc_point p = vc_point_at(&batch, x->vertices[bin->vertices.begin + i]);
            least = vc_least_corner(p, least);
            greatest = vc_greatest_corner(p, greatest);
        }
        bin->least = least, bin->greatest = greatest;
        const vc_point extent = {greatest.x - least.x, greatest.y - least.y};
        if (bin->vertices.length <= LEAF_VERTICES || x->is_last_level ||
            extent.x + extent.y < LEAST_EXTENT || !divide(x, bin, extent, worker)) {
            make_leaf(x, bin);
        }
    }
}

static void fill_leaves(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const indexing *x = argument;
    const vc_topology t = *x->t;
    for (int64_t number = index * x->step; number < vc_min((index + 1) * x->step, x->end);
         number++) {
        const vc_bin bin = t.bins[number];
        for (uint32_t i = 0; !bin.cols && i < bin.count; i++) {
            const uint32_t vertex = x->moved[bin.vertices.begin + i];
            t.first_vertex[bin.first + i] = vertex;
            t.points[bin.first + i] = vc_point_at(&t.batch, vertex);
        }
        for (uint32_t i = 0; !bin.cols && i < bin.vertices.length; i++) {
            t.site[x->vertices[bin.vertices.begin + i]] += bin.first;
        }
    }
}

static vicinal_status run_on_bins(indexing *x, int64_t begin, vc_task *task) {
    x->begin = begin;
    x->end = x->t->bin_count;
    x->step = (x->end - begin) / LEVEL_TASKS + 1;
    return vc_run_pass(x->t, VERTEX_COST * (double)x->t->batch.length,
                       vc_ceil_div(x->end - begin, x->step), 0, task, x);
}

/* Gives each root room for all its layer's points, and lists the vertices there. */
static void list_roots(const indexing *x) {
    const vc_topology *t = x->t;
    memset(t->bins, 0, (size_t)t->bin_count * sizeof *t->bins);
    for (int64_t number = 0; number < t->batch.count; number++) {
        t->bins[t->root[number]].count += (uint32_t)vc_contour_at(&t->batch, number).count;
    }
    for (int64_t root = 1; root < t->bin_count; root++) {
        t->bins[root].vertices.begin = t->bins[root - 1].vertices.begin + t->bins[root - 1].count;
    }
    for (int64_t number = 0; number < t->batch.count; number++) {
        vc_bin *root = t->bins + t->root[number];
        root->vertices.length +=
            (uint32_t)vc_list_vertices(t, vc_contour_at(&t->batch, number),
                                       x->vertices + root->vertices.begin + root->vertices.length);
    }
}

static vicinal_status build_index(vc_topology *t, int64_t bin_room) {
    const int64_t length = t->batch.length;
    char *memory = NULL;
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_ODD_STORE,
                            (size_t)length * (2 * sizeof(uint32_t) + 1), &memory));
    vc_counter taken = (vc_counter)t->bin_count;
    indexing x = {.t = t,
                  .vertices = (uint32_t *)memory,
                  .moved = (uint32_t *)memory + length,
                  .parts = (uint8_t *)((uint32_t *)memory + 2 * length),
                  .bins_taken = &taken,
                  .bin_room = bin_room};
    list_roots(&x);
    for (int level = 1; x.end < t->bin_count; level++) {
        x.is_last_level = level == MOST_LEVELS;
        VC_TRY(run_on_bins(&x, x.end, settle_bins));
        t->bin_count = (int64_t)taken;
    }
    for (vc_bin *bin = t->bins; bin < t->bins + t->bin_count; bin++) {
        if (!bin->cols) {
            bin->first = (uint32_t)t->site_count;
            t->site_count += bin->count;
        }
    }
    VC_TRY(vc_make_sites(t));
    return run_on_bins(&x, 0, fill_leaves);
}

vicinal_status vc_make_sites(vc_topology *t) {
    const int64_t count = t->site_count;
    size_t bytes = 0;
    char *memory = NULL;
    vc_take_room(&bytes, count * (int64_t)sizeof *t->notes);
    const size_t stamp = vc_take_room(&bytes, count * (int64_t)sizeof *t->stamp);
    const size_t points = vc_take_room(&bytes, count * (int64_t)sizeof *t->points);
    const size_t first = vc_take_room(&bytes, count * (int64_t)sizeof *t->first_vertex);
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_WORK_STORE, bytes, &memory));
    t->notes = memset(memory, 0, points);
    t->stamp = (uint32_t *)(memory + stamp);
    t->points = (vc_point *)(memory + points);
    t->first_vertex = t->rank = (uint32_t *)(memory + first); /* one is used after the other */
    return VICINAL_OK;
}

typedef struct layered_contour {
    int64_t layer, number;
} layered_contour;

static int compare_layers(const void *first, const void *second) {
    const int64_t a = ((const layered_contour *)first)->layer;
    const int64_t b = ((const layered_contour *)second)->layer;
    return (a > b) - (a < b);
}

/* Numbers the layers from 0, which makes them the roots. */
static vicinal_status find_roots(vc_topology *t, const int64_t *layer) {
    const int64_t count = t->batch.count;
    bool is_sorted = true;
    for (int64_t i = 0; i < count; i++) {
        is_sorted &= !layer || i == 0 || layer[i - 1] <= layer[i];
        t->bin_count += i == 0 || (layer && layer[i - 1] != layer[i]);
        t->root[i] = (uint32_t)t->bin_count - 1;
    }
    if (is_sorted) {
        return VICINAL_OK;
    }
    char *memory = NULL;
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_ODD_STORE,
                            (size_t)count * sizeof(layered_contour), &memory));
    layered_contour *order = (layered_contour *)memory;
    for (int64_t i = 0; i < count; i++) {
        order[i] = (layered_contour){layer[i], i};
    }
    qsort(order, (size_t)count, sizeof *order, compare_layers);
    t->bin_count = 0;
    for (int64_t i = 0; i < count; i++) {
        t->bin_count += i == 0 || order[i - 1].layer != order[i].layer;
        t->root[order[i].number] = (uint32_t)t->bin_count - 1;
    }
    return VICINAL_OK;
}

vicinal_status vc_find_sites(vc_topology *t, const int64_t *layer) {
    const int64_t length = t->batch.length;
    char *memory = NULL;
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_EVEN_STORE,
                            (size_t)(length + t->batch.count) * sizeof(uint32_t), &memory));
    t->site = (uint32_t *)memory;
    t->root = t->site + length;
    VC_TRY(find_roots(t, layer));
    /* A level adds at most a bin for every PART_VERTICES. The room runs out only where points
     * crowd at many scales at once, and leaves then hold more. */
    const int64_t lattice_bins = vc_plan_lattice(t, t->bin_count);
    const int64_t room = lattice_bins ? lattice_bins : t->bin_count + 6 * length / PART_VERTICES;
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_SPATIAL_INDEX_STORE,
                            (size_t)room * sizeof *t->bins, &memory));
    t->bins = (vc_bin *)memory;
    if (t->is_reference) {
        return vc_find_sites_plainly(t);
    }
    vc_note_method(t->context, lattice_bins ? "lattice" : "bins");
    return lattice_bins ? vc_find_lattice_sites(t) : build_index(t, room);
}
