#include "ops/contours/digest.h"

#include "engine/view.h"

enum {
    X,
    Y,
    OFFSETS,
    COUNTS,
    INDEX,
    LEFT,
    RIGHT,
    PARENT,
    LAYER,
    CLOSED,
    FEATURE,
    VALUE,
    MEASURES,
    ARRAYS
};

static bool reserve(void *user, vicinal_contours *c) {
    vc_digest *d = user;
    const int64_t bytes = 8 * vc_max(2 * c->length, VICINAL_MEASURES * (c->count + 1));
    vc_release(d->context, d->memory);
    if (!(d->memory = vc_allocate(d->context, (size_t)(ARRAYS * bytes)))) {
        return false;
    }
    char *memory = memset(d->memory, 0xa5, (size_t)(ARRAYS * bytes));
    d->array_bytes = bytes;
    c->x = memory + X * bytes;
    c->y = d->parts_pairs ? memory + Y * bytes : NULL;
    c->offsets = memory + OFFSETS * bytes;
    c->counts = memory + COUNTS * bytes;
    c->index = (int32_t *)(memory + INDEX * bytes);
    c->left = (int32_t *)(memory + LEFT * bytes);
    c->right = (int32_t *)(memory + RIGHT * bytes);
    c->parent = (int64_t *)(memory + PARENT * bytes);
    c->layer = (int64_t *)(memory + LAYER * bytes);
    c->closed = (uint8_t *)(memory + CLOSED * bytes);
    c->feature = (int64_t *)(memory + FEATURE * bytes);
    c->value = memory + VALUE * bytes;
    c->contour_room = c->count;
    c->point_room = c->length;
    return true;
}

vicinal_contours *vc_begin_digest(vc_digest *d, vicinal_context *context, uint64_t seed) {
    *d = (vc_digest){.context = context, .parts_pairs = seed % 5 == 0};
    vicinal_contours_defaults(&d->contours, sizeof d->contours);
    d->contours.offset_type = seed % 7 == 0 ? VICINAL_INT32 : VICINAL_INT64;
    d->contours.reserve = reserve;
    d->contours.user = d;
    return &d->contours;
}

/* Measures the result too, unless its points lie too far out for that. This is a second call, so
 * the methods of the first are noted again for the harness. */
static vicinal_status measure_result(const vc_digest *d) {
    const char *earlier[VC_MOST_METHODS];
    memcpy((void *)earlier, (const void *)d->context->methods, sizeof earlier);
    const vicinal_status status = vicinal_measure_contours(
        d->context, &d->contours, (double *)(d->memory + MEASURES * d->array_bytes));
    for (int i = 0; i < VC_MOST_METHODS && earlier[i]; i++) {
        vc_note_method(d->context, earlier[i]);
    }
    return status == VICINAL_ERROR_ARGUMENT ? VICINAL_OK : status;
}

vicinal_status vc_end_digest(vc_digest *d, vicinal_status status, const vicinal_view *outputs) {
    const vc_cells cells = vc_view_cells(outputs);
    status = status == VICINAL_OK ? measure_result(d) : status;
    for (int64_t i = 0; status == VICINAL_OK && i < outputs->layers * ARRAYS; i++) {
        const char *array = d->memory + i % ARRAYS * d->array_bytes;
        uint64_t digest = 0;
        for (int64_t at = 0; at < d->array_bytes; at += 8) {
            digest = vc_mix(digest + vc_read_bits(array + at, 8));
        }
        vc_write_bits(vc_cell_at(&cells, i / ARRAYS, 0, i % ARRAYS), 8, digest);
    }
    vc_release(d->context, d->memory);
    return status;
}

void vc_prepare_digest(vc_trial *trial) {
    trial->output_types[0] = VICINAL_UINT64;
    trial->output_count = 1;
    trial->output_rows = 1;
    trial->output_cols = ARRAYS;
}
