/* Outlines on the CPU. Threads scan the sites and walk the strands, and one joins and sorts them.
 */
#include "ops/polygons/cpu.h"

#define SITE_NANOSECONDS 0.7
#define STRAND_NANOSECONDS 40
#define POLLED_STRANDS (1 << 22)

static vicinal_status scan_sites(vicinal_context *context, const vc_outline_scan *scan) {
    const double sites = (double)vc_box_pieces(&scan->sites, 1, 1, 1);
    const bool are_lines = scan->o->heights;
    return vc_parallel(context, vc_threads_for(context, SITE_NANOSECONDS * sites),
                       vc_box_pieces(&scan->sites, 1, VC_SCANNED_ROWS, VC_STRETCH),
                       are_lines ? sizeof(vc_height_scratch) : 0,
                       are_lines ? VC_AT_LEVEL(vc_scan_squares, context->isa)
                                 : VC_AT_LEVEL(vc_scan_corners, context->isa),
                       scan);
}

static vicinal_status walk_strands(vicinal_context *context, const vc_outline_scan *scan,
                                   vc_task *task) {
    return vc_parallel(context,
                       vc_threads_for(context, STRAND_NANOSECONDS * (double)scan->strand_count),
                       scan->strand_count / VC_TASK_STRANDS + 1, 0, task, scan);
}

static vicinal_status count_strands(vicinal_context *context, vc_outlines *o,
                                    vc_outline_scan *scan) {
    const int64_t stretches = vc_stretch_count(o);
    size_t bytes = 0;
    char *memory = NULL;
    vc_take_room(&bytes, 4 * (stretches + 1));
    const size_t outer_rings = vc_take_room(&bytes, 4 * (int64_t)o->parts.count);
    const size_t corners = vc_take_room(&bytes, 2 * (o->lines * o->parts.pitch + 64));
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_SELECTION_STORE, bytes, &memory));
    o->firsts = memset(memory, 0, 4 * (size_t)(stretches + 1));
    o->outer_rings = (uint32_t *)(memory + outer_rings);
    o->corners = (uint16_t *)(memory + corners);
    VC_TRY(scan_sites(context, scan));
    int64_t count = 0;
    for (int64_t i = 1; i <= stretches; i++) {
        const uint32_t own = o->firsts[i];
        o->firsts[i] = (uint32_t)count;
        count += own;
    }
    VC_TRY(count <= VC_MOST_OUTLINE_POINTS ? VICINAL_OK : vc_refuse_outlines(context));
    scan->strand_count = (uint32_t)count;
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_WORK_STORE, 24 * (size_t)count, &memory));
    o->keys = (uint64_t *)memory;
    o->strands = (vc_strand *)(o->keys + count);
    o->places = (vc_strand_place *)(o->strands + count);
    return VICINAL_OK;
}

/* Gives the outline's points. */
static int64_t join_outline(const vc_outlines *o, uint32_t head) {
    int64_t points = 0;
    uint32_t at = head;
    do {
        const vc_strand strand = o->strands[at];
        o->places[at] = (vc_strand_place){head, (uint32_t)points};
        points += strand.points;
        at = strand.next;
    } while (at != head && at != VC_NO_STRAND);
    o->places[head].before = (uint32_t)points | (at == head ? VC_IS_CLOSED : 0);
    return points;
}

/* Open lines go first, so that all that is left is closed. */
static vicinal_status join_strands(vicinal_context *context, const vc_outlines *o, uint32_t count,
                                   uint32_t *listed) {
    int64_t all = 0;
    for (int closes = !o->heights; closes < 2; closes++) {
        for (uint32_t i = 0; i < count; i++) {
            if (o->places[i].head == (closes ? VC_NO_STRAND : i)) {
                const int64_t points = join_outline(o, i);
                all += points;
                *listed += points > 1;
            }
            VC_TRY(i % POLLED_STRANDS ? VICINAL_OK : vc_poll(context, 0));
        }
    }
    return all <= VC_MOST_OUTLINE_POINTS ? VICINAL_OK : vc_refuse_outlines(context);
}

/* A counting sort by region, into `spare`, which then takes the place of the list. */
static void sort_rings(vc_outlines *o, const vc_regions *regions, uint32_t count,
                       vc_listed_outline **spare) {
    vc_listed_outline *rings = o->listed;
    uint32_t *places = memset(o->outer_rings, 0, 4 * (size_t)regions->count);
    for (uint32_t i = 0; i < count; i++) {
        rings[i].group = vc_region_within(regions, vc_start_of(o, rings[i].head));
    }
    for (uint32_t i = 0; i < count; i++) {
        places[rings[i].group]++;
    }
    for (uint32_t i = 0, before = 0; i < regions->count; i++) {
        const uint32_t own = places[i];
        places[i] = before;
        before += own;
    }
    for (uint32_t i = 0; i < count; i++) {
        (*spare)[places[rings[i].group]++] = rings[i];
    }
    o->listed = *spare;
    *spare = rings;
}

static vicinal_status list_outlines(vicinal_context *context, vc_outlines *o, uint32_t strands,
                                    uint32_t count, uint32_t *length) {
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_MORE_WORK_STORE,
                            (2 * (size_t)count + 1) * sizeof *o->listed, (char **)&o->listed));
    vc_listed_outline *spare = o->listed + count + 1;
    for (uint32_t i = 0, number = 0; i < strands; i++) {
        const bool is_listed = vc_heads_outline(o, i);
        o->listed[number] = (vc_listed_outline){i, 0, o->places[i].before, 0};
        number += is_listed;
        if (o->heights && o->places[i].head == i && !is_listed) {
            o->places[i].before = VC_NO_STRAND;
        }
    }
    for (int i = 0; i < !o->heights + (o->objects.labels != NULL); i++) {
        sort_rings(o, i ? &o->objects : &o->parts, count, &spare);
        VC_TRY(vc_poll(context, 0));
    }
    for (uint32_t i = 0; i < count; i++) {
        vc_number_outline(o, i, *length);
        *length += o->listed[i].points & ~VC_IS_CLOSED;
        if (!o->heights) {
            vc_note_outer_ring(o, i);
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_outlines_cpu(const vc_engine *engine, vc_outlines *o, vc_result *result) {
    vicinal_context *context = engine->context;
    const vc_part all = context->part;
    const int64_t beyond = o->heights ? -1 : 1;
    const int64_t layer_lines = o->heights ? (int64_t)o->level_count * o->rows : o->rows + 1;
    vc_outline_scan scan = {o, .sites = {0, 0, 0, o->lines ? o->lines / layer_lines : 0,
                                         vc_max(o->rows + beyond, 0), vc_max(o->cols + beyond, 0)}};
    uint32_t count = 0;
    uint32_t length = 0;
    context->part = vc_subpart(all, 0, 5);
    VC_TRY(count_strands(context, o, &scan));
    scan.lists = true;
    context->part = vc_subpart(all, 1, 5);
    VC_TRY(scan_sites(context, &scan));
    context->part = vc_subpart(all, 2, 5);
    VC_TRY(walk_strands(context, &scan, VC_AT_LEVEL(vc_measure_strands, context->isa)));
    context->part = vc_subpart(all, 3, 5);
    VC_TRY(join_strands(context, o, scan.strand_count, &count));
    VC_TRY(list_outlines(context, o, scan.strand_count, count, &length));
    const vicinal_contours shape = vc_outline_shape(o, count, length);
    VC_TRY(vc_claim(result, &shape, &o->to));
    context->part = vc_subpart(all, 4, 5);
    return walk_strands(context, &scan, VC_AT_LEVEL(vc_write_strands, context->isa));
}
