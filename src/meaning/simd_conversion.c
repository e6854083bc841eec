/* Converting the rows of a tile, in loops that the compiler vectorizes for each type. */
#include "base/rows.h"
#include "base/simd.h"
#include "meaning/conversion.h"

VC_INLINE void convert_row(const vc_conversion c, vc_conversion_kind kind, bool has_many,
                           const vc_source source, vicinal_type type, const char *restrict in,
                           char *restrict out, int64_t count) {
    const int size = vc_type_size(type);
    const int out_size = vc_type_size(vc_converted_type(kind, type));
    for (int64_t i = 0; i < count; i++) {
        vc_write_bits(
            out + i * out_size, out_size,
            vc_convert_bits(&c, kind, has_many, &source, type, vc_read_bits(in + i * size, size)));
    }
}

void VC_THIS_LEVEL(vc_convert_tile)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                    vc_worker *worker) {
    const vc_conversion *c = setup;
    const vc_source *source = &grid->source;
    const bool has_many = c->holes.value_count > 1 || c->holes.range_count;
    char *buffer = worker->scratch;
    for (int64_t y = tile->row; y < tile->row + tile->rows; y++) {
        if (c->found && __atomic_load_n(c->found, __ATOMIC_RELAXED)) {
            return;
        }
        const char *in =
            vc_source_row(source, tile->layer, y, tile->col, tile->cols, buffer + 8 * tile->cols)
                .cells;
        char *out =
            c->found ? buffer : vc_target_row(grid->targets, tile->layer, y, tile->col, buffer);
#define ROW(kind, has_many, type)                                                                  \
    convert_row(*c, kind, has_many, *source, type, in, out, tile->cols)
#define HOLES(kind, type) (has_many ? ROW(kind, true, type) : ROW(kind, false, type))
#define CONVERT(type)                                                                              \
    (c->kind == VC_TO_MASK     ? ROW(VC_TO_MASK, false, type)                                      \
     : c->kind == VC_TO_SCALED ? HOLES(VC_TO_SCALED, type)                                         \
                               : HOLES(VC_TO_ONE_NODATA, type))
        VC_WITH_TYPE(source->type, CONVERT)
        if (!c->found) {
            vc_target_commit(grid->targets, tile->layer, y, tile->col, out, tile->cols);
        } else if (memchr(out, 1, (size_t)tile->cols)) {
            __atomic_store_n(c->found, 1, __ATOMIC_RELAXED);
        }
    }
}
