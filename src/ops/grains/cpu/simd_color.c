/* Drawing a tile of grains, row by row. */
#include "base/rows.h"
#include "ops/grains/color.h"
#include "ops/grains/cpu/cpu.h"
#include "ops/grains/plan.h"

typedef struct label_row {
    uint32_t labels[VC_COLOR_COLS + 1];
    uint32_t missing[VC_COLOR_COLS / VC_TILE + 1]; /* bits, which count only with `has_missing` */
    bool has_missing;
} label_row;

static void load_row(const vc_grid *grid, const vc_box *tile, int64_t y, char *buffer,
                     label_row *out) {
    const vc_reading *reading = grid->plan;
    const vc_row row =
        vc_source_row(&grid->source, tile->layer, y, tile->col, tile->cols + 1, buffer);
    vc_loading loading = {.source = &grid->source,
                          .reading = reading,
                          .missing = reading->may_miss ? out->missing : NULL,
                          .stride = 1};
    memset(out->labels + row.end, 0, (size_t)(tile->cols + 1 - row.end) * sizeof *out->labels);
    VC_THIS_LEVEL(vc_load_labels)(&loading, &row, out->labels);
    out->has_missing = loading.found & VC_FOUND_MISSING;
}

VC_INLINE void draw_row(const label_row *row, const uint32_t *restrict below, bool has_lines,
                        int64_t count, int size, char *restrict out) {
    const uint32_t *restrict own = row->labels;
    for (int64_t i = 0; i < count; i++) {
        vc_write_bits(
            out + i * size, size,
            vc_drawn(own[i], has_lines & vc_is_on_line(own[i], own[i + 1], below[i]), size));
    }
    for (int64_t first = 0; row->has_missing && first < count; first += VC_TILE) {
        for (uint64_t bits = row->missing[first / VC_TILE] & vc_bit_range(0, count - first); bits;
             bits &= bits - 1) {
            vc_write_bits(out + (first + vc_lowest_bit(bits)) * size, size, vc_drawn_missing(size));
        }
    }
}

void VC_THIS_LEVEL(vc_color_tile)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                  vc_worker *worker) {
    (void)setup;
    const vc_target *target = &grid->targets[0];
    label_row rows[2];
    uint32_t drawn[VC_COLOR_COLS];
    load_row(grid, tile, tile->row, worker->scratch, &rows[0]);
    for (int64_t i = 0; i < tile->rows; i++) {
        char *out = vc_target_row(target, tile->layer, tile->row + i, tile->col, drawn);
        label_row *below = &rows[1 - i % 2];
        load_row(grid, tile, tile->row + i + 1, worker->scratch, below);
        if (target->type == VICINAL_UINT8) {
            draw_row(&rows[i % 2], below->labels, grid->reach_rows, tile->cols, 1, out);
        } else {
            draw_row(&rows[i % 2], below->labels, grid->reach_rows, tile->cols, 4, out);
        }
        vc_target_commit(target, tile->layer, tile->row + i, tile->col, out, tile->cols);
    }
}
