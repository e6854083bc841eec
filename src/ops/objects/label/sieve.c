#include "ops/objects/label/sieve.h"

#include <stdlib.h>

/* Each has a wish for each node of its slab. */
enum { WISH_NOTE = 2, OUTCOME_NOTE };

typedef struct wish {
    uint64_t size, order; /* of the neighbor; the order is 0 if there is none */
    uint64_t value;       /* that it leads to, if it is settled */
    uint32_t next;        /* else the number of the small object that it leads to, or 0 */
    uint32_t is_settled;
} wish;

/* Points each of the items from 1 to `count` at the end of its chain. An end points at itself. */
static void follow_chains(vc_counter *next, uint64_t count) {
    for (uint64_t i = 1; i <= count; i++) {
        next[i] = !next[i] || next[next[i]] == i ? i : next[i];
    }
    for (uint64_t i = 1; i <= count; i++) {
        uint64_t end = i;
        while (next[end] != end) {
            end = next[end];
        }
        for (uint64_t at = i; at != end;) {
            const uint64_t after = next[at];
            next[at] = end;
            at = after;
        }
    }
}

static void end_chains_at_nodes(const vc_sweep *objects, const vc_seams *seams) {
    for (uint32_t i = 0; i < seams->note.nodes; i++) {
        objects->arrays[VC_LARGEST][seams->nodes[i].label] = 0;
    }
    follow_chains(objects->arrays[VC_LARGEST], objects->count);
}

static vicinal_status reserve_wishes(vicinal_context *context, const vc_seams *seams, wish **wishes,
                                     size_t *bytes) {
    *bytes = seams->note.nodes * sizeof **wishes;
    return vc_store_reserve(context, VICINAL_HOST, VC_SEAM_STORE, *bytes, (char **)wishes);
}

static int by_label(const void *label, const void *node) {
    const uint32_t own = ((const vc_seam_node *)node)->label;
    return (*(const vc_counter *)label > own) - (*(const vc_counter *)label < own);
}

vicinal_status vc_note_wishes(const vc_object_job *job, const vc_sweep *objects,
                              const vc_seams *seams) {
    const vicinal_slabs *slabs = job->plan->setting.slabs;
    vc_counter *const *arrays = objects->arrays;
    wish *wishes = NULL;
    size_t bytes = 0;
    VC_TRY(reserve_wishes(job->context, seams, &wishes, &bytes));
    for (uint32_t i = 0; i < seams->note.nodes; i++) {
        const vc_counter other = arrays[VC_LARGEST][seams->nodes[i].label];
        wishes[i] = (wish){arrays[VC_SIZES][other], other ? arrays[VC_ORDERS][other] : 0,
                           .next = (uint32_t)other};
    }
    end_chains_at_nodes(objects, seams);
    for (wish *w = wishes; w < wishes + seams->note.nodes; w++) {
        const vc_counter end = arrays[VC_LARGEST][w->next];
        const vc_seam_node *node =
            end ? bsearch(&end, seams->nodes, seams->note.nodes, sizeof *node, by_label) : NULL;
        w->value = arrays[VC_OBJECT_VALUES][end];
        w->next = node ? node->number : 0;
        w->is_settled = end && arrays[VC_SIZES][end] >= objects->least;
    }
    return vc_write_note(job->context, slabs, slabs->index, WISH_NOTE, wishes, bytes);
}

/* Takes each small object's best wish from a slab's, or else gives those their outcomes. */
static vicinal_status exchange(vicinal_context *context, const vicinal_slabs *slabs, int64_t slab,
                               wish *best, const vc_counter *ends) {
    vc_seams seams;
    wish *wishes = NULL;
    size_t bytes = 0;
    VC_TRY(vc_read_seams(context, slabs, slab, NULL, &seams));
    VC_TRY(reserve_wishes(context, &seams, &wishes, &bytes));
    VC_TRY(ends ? VICINAL_OK : vc_read_note(context, slabs, slab, WISH_NOTE, 0, wishes, bytes));
    for (uint32_t i = 0; i < seams.note.nodes; i++) {
        const uint32_t number = seams.nodes[i].number;
        wish *own = &best[number];
        if (ends) {
            wishes[i] = best[ends[number]];
        } else if (number && wishes[i].order &&
                   (!own->order ||
                    vc_is_larger(wishes[i].size, wishes[i].order, own->size, own->order))) {
            *own = wishes[i];
        }
    }
    return ends ? vc_write_note(context, slabs, slab, OUTCOME_NOTE, wishes, bytes) : VICINAL_OK;
}

vicinal_status vc_join_wishes(vicinal_context *context, const vicinal_slabs *slabs) {
    vc_seams first;
    VC_TRY(vc_read_seams(context, slabs, 0, NULL, &first));
    const size_t count = first.note.counted + 1;
    wish *best = vc_allocate(context, count * (sizeof *best + sizeof(vc_counter)));
    if (!best) {
        return VICINAL_ERROR_MEMORY;
    }
    vc_counter *ends = (vc_counter *)(best + count);
    vicinal_status status = VICINAL_OK;
    memset(best, 0, count * sizeof *best);
    for (int64_t slab = 0; status == VICINAL_OK && slab < slabs->count; slab++) {
        status = exchange(context, slabs, slab, best, NULL);
    }
    for (size_t i = 0; i < count; i++) {
        ends[i] = best[i].next;
    }
    follow_chains(ends, count - 1);
    for (int64_t slab = 0; status == VICINAL_OK && slab < slabs->count; slab++) {
        status = exchange(context, slabs, slab, best, ends);
    }
    vc_release(context, best);
    return status;
}

vicinal_status vc_choose_values(const vc_object_job *job, const vc_sweep *objects,
                                const vc_seams *seams) {
    const vicinal_slabs *slabs = job->plan->setting.slabs;
    vc_counter *sizes = objects->arrays[VC_SIZES];
    vc_counter *values = objects->arrays[VC_OBJECT_VALUES];
    wish *outcomes = NULL;
    size_t bytes = 0;
    VC_TRY(reserve_wishes(job->context, seams, &outcomes, &bytes));
    VC_TRY(slabs ? vc_read_note(job->context, slabs, slabs->index, OUTCOME_NOTE, 0, outcomes, bytes)
                 : VICINAL_OK);
    for (uint32_t i = 0; i < seams->note.nodes; i++) {
        if (outcomes[i].is_settled) {
            sizes[seams->nodes[i].label] = objects->least;
            values[seams->nodes[i].label] = outcomes[i].value;
        }
    }
    end_chains_at_nodes(objects, seams);
    for (int64_t label = 1; label <= objects->count; label++) {
        const vc_counter end = objects->arrays[VC_LARGEST][label];
        values[label] = sizes[end] >= objects->least ? values[end] : values[label];
    }
    return VICINAL_OK;
}
