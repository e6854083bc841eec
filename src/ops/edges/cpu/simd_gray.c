/* Gray from color. The usual types and layouts get loops with constant strides, which vectorize. */
#include "base/rows.h"
#include "ops/edges/gray.h"

VC_INLINE void convert(const char *restrict red, int64_t step, int64_t channel_stride,
                       vicinal_type type, bool swapped, int64_t count, char *restrict out) {
    const int size = vc_type_size(type);
    for (int64_t i = 0; i < count; i++) {
        vc_write_bits(out + i * size, size,
                      vc_gray_at(red + i * step, channel_stride, type, swapped));
    }
}

VC_INLINE void convert_row(const vc_grid *grid, const char *red, vicinal_type type, int64_t count,
                           char *out) {
    const int64_t size = vc_type_size(type);
    const int64_t step = grid->source.cells.col_stride;
    const int64_t stride = grid->channel_stride;
    const bool is_usual =
        (type == VICINAL_UINT8 || type == VICINAL_UINT16 || type == VICINAL_FLOAT32) &&
        !grid->source.swapped;
    if (is_usual && step == size) {
        convert(red, size, stride, type, false, count, out);
    } else if (is_usual && step == 3 * size && stride == size) {
        convert(red, 3 * size, size, type, false, count, out);
    } else if (is_usual && step == 3 * size && stride == -size) {
        convert(red, 3 * size, -size, type, false, count, out);
    } else if (is_usual && step == 4 * size && stride == size) {
        convert(red, 4 * size, size, type, false, count, out);
    } else if (is_usual && step == 4 * size && stride == -size) {
        convert(red, 4 * size, -size, type, false, count, out);
    } else {
        convert(red, step, stride, type, grid->source.swapped, count, out);
    }
}

void VC_THIS_LEVEL(vc_gray_tile)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                 vc_worker *worker) {
    (void)setup;
    const vc_target *target = &grid->targets[0];
    for (int64_t y = tile->row; y < tile->row + tile->rows; y++) {
        const char *red = vc_red_at(&grid->source, tile->layer, y, tile->col);
        char *out = vc_target_row(target, tile->layer, y, tile->col, worker->scratch);
#define CONVERT(type) convert_row(grid, red, type, tile->cols, out)
        VC_WITH_TYPE(target->type, CONVERT)
#undef CONVERT
        vc_target_commit(target, tile->layer, y, tile->col, out, tile->cols);
    }
}
