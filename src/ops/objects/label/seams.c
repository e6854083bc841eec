#include "ops/objects/label/seams.h"

#include "ops/objects/label/runs.h"

/* The first note goes on with the nodes, and then the node of each run of the two seams. The second
 * has only the nodes. */
enum { FOUND_NOTE, JOINED_NOTE };

static vicinal_status refuse_change(vicinal_context *context) {
    return VC_BAD_ARGUMENT(context, "the input has changed between two readings of it");
}

/* Replaces the labels of a seam with one for each run, and gives their number. */
static uint32_t list_runs(uint32_t *labels, int64_t cells, int64_t cols) {
    uint32_t count = 0;
    for (int64_t first = 0; first < cells; first += cols) {
        uint32_t last = 0;
        for (int64_t i = first; i < first + cols; i++) {
            const uint32_t label = labels[i];
            labels[count] = label;
            count += label && label != last;
            last = label;
        }
    }
    return count;
}

/* `indices` has 1 for the labels that are nodes, and gets their indices. */
static void list_nodes(const vc_sweep *objects, int64_t slab, vc_counter *indices,
                       vc_seam_note *note, vc_seam_node *nodes) {
    for (int64_t label = 1; label <= objects->count; label++) {
        const uint64_t size = objects->arrays[VC_SIZES][label];
        if (indices[label]) {
            indices[label] = note->nodes;
            nodes[note->nodes++] = (vc_seam_node){(uint32_t)label, (uint32_t)note->counted, size,
                                                  (uint64_t)slab << 32 | (uint64_t)label};
        } else {
            note->counted += size >= objects->least;
        }
    }
}

vicinal_status vc_note_seams(const vc_object_job *job, const vc_sweep *objects) {
    vicinal_context *context = job->context;
    const vicinal_slabs *slabs = job->plan->setting.slabs;
    const vc_field *f = &job->field;
    const int axis = job->plan->slab_axis;
    const int64_t cells = vc_field_cells(f) / f->sides[axis];
    const bool has_seam[2] = {slabs->first > 0 || job->plan->wraps[axis],
                              f->sides[axis] > slabs->length};
    vc_counter *indices = objects->arrays[VC_LARGEST];
    vc_seam_note note = {.objects = objects->count};
    uint32_t *runs = NULL;
    vc_seam_node *nodes = NULL;
    VC_TRY(cells < INT32_MAX ? VICINAL_OK : vc_refuse_count(context));
    VC_TRY(
        vc_store_reserve(context, VICINAL_HOST, VC_SEAM_STORE, 8 * (size_t)cells, (char **)&runs));
    for (int i = 0; i < 2; i++) {
        uint32_t *seam = runs + note.runs[0];
        VC_TRY(vc_copy_bytes(context, VICINAL_HOST, seam, job->place,
                             objects->labels + (i && has_seam[i] ? slabs->length * cells : 0),
                             has_seam[i] ? 4 * (size_t)cells : 0));
        note.runs[i] = has_seam[i] ? list_runs(seam, cells, f->sides[VC_X]) : 0;
    }
    const size_t count = (size_t)note.runs[0] + note.runs[1];
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_NOTE_STORE, count * sizeof *nodes,
                            (char **)&nodes));
    for (size_t i = 0; i < count; i++) {
        indices[runs[i]] = 1;
    }
    list_nodes(objects, slabs->index, indices, &note, nodes);
    for (size_t i = 0; i < count; i++) {
        runs[i] = (uint32_t)indices[runs[i]];
    }
    VC_TRY(vc_write_note(context, slabs, slabs->index, FOUND_NOTE, &note, sizeof note));
    VC_TRY(
        vc_write_note(context, slabs, slabs->index, FOUND_NOTE, nodes, note.nodes * sizeof *nodes));
    return vc_write_note(context, slabs, slabs->index, FOUND_NOTE, runs, count * sizeof *runs);
}

static vicinal_status read_nodes(vicinal_context *context, const vicinal_slabs *slabs, int64_t slab,
                                 int which, vc_seam_note *note, vc_seam_node **nodes) {
    VC_TRY(vc_read_note(context, slabs, slab, which, 0, note, sizeof *note));
    const size_t bytes = note->nodes * sizeof **nodes;
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_NOTE_STORE, bytes, (char **)nodes));
    return vc_read_note(context, slabs, slab, which, sizeof *note, *nodes, bytes);
}

vicinal_status vc_read_seams(vicinal_context *context, const vicinal_slabs *slabs, int64_t slab,
                             const vc_sweep *objects, vc_seams *seams) {
    vc_seam_node *nodes = NULL;
    VC_TRY(read_nodes(context, slabs, slab, JOINED_NOTE, &seams->note, &nodes));
    seams->nodes = nodes;
    if (!objects) {
        return VICINAL_OK;
    }
    VC_TRY(seams->note.objects == objects->count ? VICINAL_OK : refuse_change(context));
    vc_counter *orders = objects->arrays[VC_ORDERS];
    for (int64_t label = 0; orders && label <= objects->count; label++) {
        orders[label] = (uint64_t)slab << 32 | (uint64_t)label;
    }
    for (const vc_seam_node *node = nodes; node < nodes + seams->note.nodes; node++) {
        objects->arrays[VC_SIZES][node->label] = node->size;
        if (orders) {
            orders[node->label] = node->order;
        }
    }
    return VICINAL_OK;
}

/* The nodes of all slabs, numbered through. */
typedef struct seam_graph {
    vicinal_context *context;
    const vicinal_slabs *slabs;
    uint64_t least;
    bool counts_small;
    uint32_t *firsts; /* of each slab, and the end */
    uint32_t *roots, *numbers;
    uint64_t *sizes, *orders; /* the second is NULL unless the small ones count */
} seam_graph;

static vicinal_status unite_seam(const seam_graph *g, int64_t slab) {
    const int64_t pair[2] = {(slab + 1) % g->slabs->count, slab};
    vc_seam_note notes[2];
    uint32_t *runs = NULL;
    for (int i = 0; i < 2; i++) {
        VC_TRY(
            vc_read_note(g->context, g->slabs, pair[i], FOUND_NOTE, 0, &notes[i], sizeof *notes));
    }
    const size_t count = notes[0].runs[0];
    VC_TRY(notes[1].runs[1] == count ? VICINAL_OK : refuse_change(g->context));
    VC_TRY(vc_store_reserve(g->context, VICINAL_HOST, VC_SEAM_STORE, 8 * count, (char **)&runs));
    for (size_t i = 0; i < 2; i++) {
        const size_t offset =
            sizeof *notes + notes[i].nodes * sizeof(vc_seam_node) + 4 * i * notes[i].runs[0];
        VC_TRY(vc_read_note(g->context, g->slabs, pair[i], FOUND_NOTE, (int64_t)offset,
                            runs + i * count, 4 * count));
    }
    for (size_t i = 0; i < count; i++) {
        vc_unite(g->roots, g->firsts[pair[0]] + runs[i], g->firsts[pair[1]] + runs[count + i]);
    }
    return VICINAL_OK;
}

/* Also points each node at its root, since parents come first. */
static vicinal_status add_sizes(const seam_graph *g, int64_t slab) {
    vc_seam_note note;
    vc_seam_node *nodes = NULL;
    VC_TRY(read_nodes(g->context, g->slabs, slab, FOUND_NOTE, &note, &nodes));
    for (uint32_t i = 0; i < note.nodes; i++) {
        const uint32_t own = g->firsts[slab] + i;
        const uint32_t root = g->roots[own] = g->roots[g->roots[own]];
        const uint64_t before = root == own ? 0 : g->sizes[root];
        g->sizes[root] = (before + (nodes[i].size & ~VC_ON_EDGE)) | (nodes[i].size & VC_ON_EDGE);
        if (g->orders) {
            g->orders[own] = nodes[i].order;
        }
    }
    return VICINAL_OK;
}

static vicinal_status answer(const seam_graph *g, int64_t slab, uint64_t *counted) {
    vc_seam_note note;
    vc_seam_node *nodes = NULL;
    VC_TRY(read_nodes(g->context, g->slabs, slab, FOUND_NOTE, &note, &nodes));
    const uint64_t others = g->counts_small ? 0 : note.counted;
    note.counted = *counted;
    for (uint32_t i = 0; i < note.nodes; i++) {
        const uint32_t root = g->roots[g->firsts[slab] + i];
        if (root == g->firsts[slab] + i && !g->counts_small) {
            g->numbers[root] =
                g->sizes[root] >= g->least ? (uint32_t)++ * counted + nodes[i].number : 0;
        }
        nodes[i] = (vc_seam_node){nodes[i].label, g->numbers[root], g->sizes[root],
                                  g->orders ? g->orders[root] : 0};
    }
    *counted += others;
    VC_TRY(*counted < UINT32_MAX ? VICINAL_OK : vc_refuse_count(g->context));
    VC_TRY(vc_write_note(g->context, g->slabs, slab, JOINED_NOTE, &note, sizeof note));
    return vc_write_note(g->context, g->slabs, slab, JOINED_NOTE, nodes,
                         note.nodes * sizeof *nodes);
}

static vicinal_status join(const seam_graph *g) {
    const int64_t slabs = g->slabs->count;
    uint64_t counted = 0;
    for (uint32_t i = 0; i < g->firsts[slabs]; i++) {
        g->roots[i] = i;
    }
    for (int64_t slab = 0; slab < slabs; slab++) {
        VC_TRY(vc_poll(g->context, (double)slab / (double)slabs));
        VC_TRY(unite_seam(g, slab));
    }
    for (int64_t slab = 0; slab < slabs; slab++) {
        VC_TRY(add_sizes(g, slab));
    }
    for (uint32_t i = 0; g->counts_small && i < g->firsts[slabs]; i++) {
        g->numbers[i] = g->roots[i] == i && g->sizes[i] < g->least ? (uint32_t)++counted : 0;
    }
    for (int64_t slab = 0; slab < slabs; slab++) {
        VC_TRY(answer(g, slab, &counted));
    }
    return VICINAL_OK;
}

vicinal_status vc_join_seams(vicinal_context *context, const vicinal_slabs *slabs, uint64_t least,
                             bool counts_small) {
    seam_graph g = {context, slabs, least, .counts_small = counts_small};
    size_t count = 0;
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_NUMBER_STORE, 4 * (size_t)(slabs->count + 1),
                            (char **)&g.firsts));
    g.firsts[0] = 0;
    for (int64_t slab = 0; slab < slabs->count; slab++) {
        vc_seam_note note;
        VC_TRY(vc_read_note(context, slabs, slab, FOUND_NOTE, 0, &note, sizeof note));
        g.firsts[slab + 1] = (uint32_t)(count += note.nodes);
    }
    VC_TRY(count < UINT32_MAX ? VICINAL_OK : vc_refuse_count(context));
    if (!(g.sizes = vc_allocate(context, count * (counts_small ? 24 : 16)))) {
        return VICINAL_ERROR_MEMORY;
    }
    g.roots = (uint32_t *)(g.sizes + count);
    g.numbers = g.roots + count;
    g.orders = counts_small ? g.sizes + 2 * count : NULL;
    const vicinal_status status = join(&g);
    vc_release(context, g.sizes);
    return status;
}
