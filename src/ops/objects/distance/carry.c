#include "ops/objects/distance/carry.h"

/* Each note has the keys of its targets' values, and then their coordinates in the whole grid. The
 * first is of two such lists: of the last targets, and of the first ones. */
enum { ENDS_NOTE, BEFORE_NOTE, AFTER_NOTE };

#define LINE_BYTES 12

static bool is_target(int32_t at) { return at > -VC_FAR && at < VC_FAR; }

vicinal_status vc_note_ends(const vc_object_job *job, const vc_distances *d) {
    const vicinal_slabs *slabs = job->plan->setting.slabs;
    const vc_field *f = &d->field;
    const size_t bytes = LINE_BYTES * (size_t)d->lines;
    vc_bands bands;
    uint64_t *keys = NULL;
    VC_TRY(vc_find_bands(job, d, &bands));
    VC_TRY(vc_store_reserve(job->context, VICINAL_HOST, VC_NOTE_STORE, bytes, (char **)&keys));
    int32_t *ends = (int32_t *)(keys + d->lines);
    for (int side = 0; side < 2; side++) {
        const int32_t *found = side ? bands.afters : bands.befores + bands.count * d->lines;
        for (int64_t line = 0; line < d->lines; line++) {
            int32_t at[3] = {0, (int32_t)(d->axis == VC_Z ? line / f->sides[VC_X] : line),
                             (int32_t)(line % f->sides[VC_X])};
            at[d->axis] = found[line];
            keys[line] = is_target(found[line]) ? vc_field_key(f, at[0], at[1], at[2]) : 0;
            ends[line] = found[line] + (is_target(found[line]) ? f->firsts[d->axis] : 0);
        }
        VC_TRY(vc_write_note(job->context, slabs, slabs->index, ENDS_NOTE, keys, bytes));
    }
    return VICINAL_OK;
}

/* Takes a slab's ends into those that are carried. */
static void take_ends(uint64_t *carried, const uint64_t *own, int64_t lines) {
    const int32_t *ends = (const int32_t *)(own + lines);
    for (int64_t line = 0; line < lines; line++) {
        if (is_target(ends[line])) {
            carried[line] = own[line];
            ((int32_t *)(carried + lines))[line] = ends[line];
        }
    }
}

/* On a globe a first turn finds what comes around from the far side. */
vicinal_status vc_carry_ends(vicinal_context *context, const vicinal_slabs *slabs, int64_t lines,
                             bool is_on_globe) {
    const size_t bytes = LINE_BYTES * (size_t)lines;
    uint64_t *carried = NULL;
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_NOTE_STORE, 32 * (size_t)lines,
                            (char **)&carried));
    uint64_t *own = carried + 2 * lines;
    for (int side = 0; side < 2; side++) {
        for (int64_t line = 0; line < lines; line++) {
            carried[line] = 0;
            ((int32_t *)(carried + lines))[line] = side ? VC_FAR : -VC_FAR;
        }
        for (int64_t i = is_on_globe ? -slabs->count : 0; i < slabs->count; i++) {
            const int64_t slab = vc_modulo(side ? -1 - i : i, slabs->count);
            VC_TRY(vc_poll(context, side / 2.0));
            VC_TRY(vc_write_note(context, slabs, slab, BEFORE_NOTE + side, carried,
                                 i < 0 ? 0 : bytes));
            VC_TRY(
                vc_read_note(context, slabs, slab, ENDS_NOTE, side * (int64_t)bytes, own, bytes));
            take_ends(carried, own, lines);
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_read_ends(const vc_object_job *job, vc_distances *d) {
    const vicinal_slabs *slabs = job->plan->setting.slabs;
    const size_t lines = (size_t)d->lines;
    uint64_t *keys = NULL;
    VC_TRY(vc_store_reserve(job->context, VICINAL_HOST, VC_NOTE_STORE, 2 * lines * LINE_BYTES,
                            (char **)&keys));
    int32_t *ends = (int32_t *)(keys + 2 * lines);
    for (size_t side = 0; side < 2; side++) {
        const int note = BEFORE_NOTE + (int)side;
        VC_TRY(vc_read_note(job->context, slabs, slabs->index, note, 0, keys + side * lines,
                            8 * lines));
        VC_TRY(vc_read_note(job->context, slabs, slabs->index, note, 8 * d->lines,
                            ends + side * lines, 4 * lines));
    }
    for (size_t i = 0; i < 2 * lines; i++) {
        ends[i] -= is_target(ends[i]) ? d->field.firsts[d->axis] : 0;
    }
    VC_TRY(vc_send_table(job, VC_NOTE_STORE, keys, 2 * lines * LINE_BYTES,
                         (const void **)&d->beyond_values));
    d->beyond = (const int32_t *)(d->beyond_values + 2 * lines);
    return VICINAL_OK;
}
