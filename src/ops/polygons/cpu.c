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
    return vc_parallel(
        context, vc_threads_for(context, STRAND_NANOSECONDS * (double)scan->strand_count),
        scan->strand_count / VC_TASK_STRANDS + 1, VC_LOGGED_POINTS * sizeof *scan->log, task, scan);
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
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_WORK_STORE,
                            32 * (size_t)count + 2 * *scan->log_length + VC_CACHE_LINE, &memory));
    o->keys = (uint64_t *)memory;
    o->strands = (vc_strand *)(o->keys + count);
    o->places = (vc_strand_place *)(o->strands + count);
    scan->logged_at = (int64_t *)(o->places + count);
    scan->log = (uint16_t *)(scan->logged_at + count);
    *scan->log_length = 0;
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

/* Lists the outlines in the order of their heads. Open lines are joined first, so that all that is
 * left is closed. */
static vicinal_status join_strands(vicinal_context *context, vc_outlines *o, uint32_t strands,
                                   uint32_t *count) {
    int64_t points = 0;
    uint32_t listed = 0;
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_MORE_WORK_STORE,
                            (size_t)strands * sizeof *o->listed, (char **)&o->listed));
    for (uint32_t i = 0; o->heights && i < strands; i++) {
        points += o->places[i].head == i ? join_outline(o, i) : 0;
    }
    for (uint32_t i = 0; i < strands; i++) {
        const vc_strand_place found = o->places[i];
        points += found.head == VC_NO_STRAND ? join_outline(o, i) : 0;
        if (vc_heads_outline(o, i)) {
            o->listed[listed++] = (vc_listed_outline){i, found.before, o->places[i].before, 0};
        } else if (o->places[i].head == i) {
            o->places[i].before = VC_NO_STRAND;
        }
        VC_TRY(i % POLLED_STRANDS ? VICINAL_OK : vc_poll(context, 0));
    }
    *count = listed;
    return points <= VC_MOST_OUTLINE_POINTS ? VICINAL_OK : vc_refuse_outlines(context);
}

/* A counting sort by group, into `spare`, which then takes the place of the list. */
static void sort_rings(vc_outlines *o, uint32_t groups, uint32_t count, vc_listed_outline **spare) {
    vc_listed_outline *rings = o->listed;
    uint32_t *places = memset(o->outer_rings, 0, 4 * (size_t)groups);
    for (uint32_t i = 0; i < count; i++) {
        places[rings[i].group]++;
    }
    for (uint32_t i = 0, before = 0; i < groups; i++) {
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

static vicinal_status order_outlines(vicinal_context *context, vc_outlines *o, uint32_t count,
                                     uint32_t *length) {
    vc_listed_outline *spare = NULL;
    if (!o->heights) {
        VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_EVEN_STORE, (size_t)count * sizeof *spare,
                                (char **)&spare));
        sort_rings(o, o->parts.count, count, &spare);
    }
    if (o->objects.labels) {
        for (uint32_t i = 0; i < count; i++) {
            vc_group_by_object(o, i);
        }
        VC_TRY(vc_poll(context, 0));
        sort_rings(o, o->objects.count, count, &spare);
    }
    const vc_outlines fixed = *o;
    uint32_t begin = 0;
    for (uint32_t i = 0; i < count; i++) {
        vc_number_outline(&fixed, i, begin);
        begin += fixed.listed[i].points & ~VC_IS_CLOSED;
    }
    *length = begin;
    return VICINAL_OK;
}

vicinal_status vc_outlines_cpu(const vc_engine *engine, vc_outlines *o, vc_result *result) {
    vicinal_context *context = engine->context;
    const vc_part all = context->part;
    const int64_t beyond = o->heights ? -1 : 1;
    const int64_t layer_lines = o->heights ? (int64_t)o->level_count * o->rows : o->rows + 1;
    vc_counter log_length = 0;
    vc_outline_scan scan = {o, .log_length = &log_length,
                            .sites = {0, 0, 0, o->lines ? o->lines / layer_lines : 0,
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
    VC_TRY(order_outlines(context, o, count, &length));
    const vicinal_contours shape = vc_outline_shape(o, count, length);
    VC_TRY(vc_claim(result, &shape, &o->to));
    context->part = vc_subpart(all, 4, 5);
    return walk_strands(context, &scan, VC_AT_LEVEL(vc_write_strands, context->isa));
}
