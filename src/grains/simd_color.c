/* Drawing a tile of grains, row by row. */
#include "core/rows.h"
#include "grains/color.h"
#include "grains/cpu.h"
#include "grains/plan.h"

static void load_row(const vc_source *source, const vc_box *tile, int64_t y, char *buffer,
                     uint32_t *labels) {
    const vc_row row = vc_source_row(source, tile->layer, y, tile->col, tile->cols + 1, buffer);
    uint32_t largest = 0;
    memset(labels + row.end, 0, (size_t)(tile->cols + 1 - row.end) * sizeof *labels);
    VC_THIS_LEVEL(vc_load_labels)
    (row.cells, source->type, row.end - row.begin, labels + row.begin, &largest, NULL, 0);
}

VC_INLINE void draw_row(const uint32_t *restrict own, const uint32_t *restrict below,
                        bool has_lines, int64_t count, int size, char *restrict out) {
    for (int64_t i = 0; i < count; i++) {
        vc_write_bits(
            out + i * size, size,
            vc_drawn(own[i], has_lines & vc_is_on_line(own[i], own[i + 1], below[i]), size));
    }
}

void VC_THIS_LEVEL(vc_color_tile)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                  vc_worker *worker) {
    (void)setup;
    const vc_target *target = &grid->targets[0];
    uint32_t rows[2][VC_COLOR_COLS + 1];
    uint32_t drawn[VC_COLOR_COLS];
    load_row(&grid->source, tile, tile->row, worker->scratch, rows[0]);
    for (int64_t i = 0; i < tile->rows; i++) {
        char *out = vc_target_row(target, tile->layer, tile->row + i, tile->col, drawn);
        load_row(&grid->source, tile, tile->row + i + 1, worker->scratch, rows[1 - i % 2]);
        if (target->type == VICINAL_UINT8) {
            draw_row(rows[i % 2], rows[1 - i % 2], grid->reach_rows, tile->cols, 1, out);
        } else {
            draw_row(rows[i % 2], rows[1 - i % 2], grid->reach_rows, tile->cols, 4, out);
        }
        vc_target_commit(target, tile->layer, tile->row + i, tile->col, out, tile->cols);
    }
}
