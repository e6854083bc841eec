/* The CPU's kernel for pixels of any type. It computes row by row with the operations of real.h, in
 * the type `real`, which the including file defines. The loops are written for the compiler to
 * vectorize. */
#include "base/simd.h"
#include "ops/edges/cpu/cpu.h"

#include "ops/edges/real.h"

VC_INLINE void convert_pixels(const vc_source *source, const char *restrict cells, int64_t count,
                              vicinal_type type, real *restrict out) {
    const int size = vc_type_size(type);
    const uint64_t mask = source->nodata_mask;
    const uint64_t nodata = source->nodata_bits;
    for (int64_t i = 0; vc_type_fits_float(type) == (sizeof(real) == 4) && i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        const real value = real_value(bits, type);
        out[i] = vc_bits_are_nodata(bits, size, mask, nodata) ? (real)NAN : value;
    }
}

/* Writes pixels −halo to cols + halo of row y. */
static void load_pixels(const vc_edge_tile *tile, int64_t y, int64_t halo, real *restrict out) {
    const vc_box *box = &tile->box;
    const int64_t count = box->cols + 2 * halo;
    const vc_row row = vc_source_row(tile->source, box->layer, y, box->col - halo, count,
                                     vc_edge_line(tile, VC_RAW_LINES));
    const int64_t inside = row.end - row.begin;
    const real outside = row.outside_is_zero ? 0 : (real)NAN;
    for (int64_t i = 0; i < count - inside; i++) {
        out[i < row.begin ? i : i + inside] = outside;
    }
    out += row.begin;
#define CONVERT(type) convert_pixels(tile->source, row.cells, inside, type, out)
    VC_WITH_TYPE(tile->source->type, CONVERT)
#undef CONVERT
    for (int64_t i = 0; row.mask && i < inside; i++) {
        out[i] = row.mask[i] ? (real)NAN : out[i];
    }
}

/* Smooths along the line at `center`, or else down the ring of lines in which `center` is the
 * middle one. */
VC_INLINE void smooth_line(const vc_edge_tile *tile, const real *center, bool along, real *out) {
    typedef real reals __attribute__((vector_size(VC_VECTOR)));
    enum { LANES = VC_VECTOR / sizeof(real), WAYS = VC_VECTOR == 64 ? 4 : 8 };
    const real *weights = tile->spec->weights;
    const int64_t radius = tile->spec->radius;
    const int64_t step = along ? 1 : tile->line_bytes / (int64_t)sizeof(real);
    const real *first = vc_edge_line(tile, VC_SMOOTH_LINES);
    const real *last = first + 2 * radius * step;
    for (int64_t x = 0; x < tile->box.cols + 4; x += (int64_t)WAYS * LANES) {
        const real *before = center;
        const real *after = center;
        reals sums[WAYS];
        for (int64_t k = 0; k < WAYS; k++) {
            sums[k] = weights[0] * (reals)vc_load(center + x + k * LANES);
        }
        for (int64_t i = 1; i <= radius; i++) {
            before = !along && before == first ? last : before - step;
            after = !along && after == last ? first : after + step;
            for (int64_t k = 0; k < WAYS; k++) {
                sums[k] += weights[i] * ((reals)vc_load(before + x + k * LANES) +
                                         (reals)vc_load(after + x + k * LANES));
            }
        }
        for (int64_t k = 0; k < WAYS; k++) {
            vc_store(out + x + k * LANES, (vc_vector)sums[k]);
        }
    }
}

/* Puts row y, smoothed if need be, into the ring of pixels, starting at the halo's first column.
 * Rows must come in order. */
static void load_row(const vc_edge_tile *tile, int64_t y, int64_t halo) {
    const int64_t radius = tile->spec->radius;
    real *out = vc_ring_line(tile, VC_PIXEL_LINES, y);
    if (radius == 0) {
        load_pixels(tile, y, halo, out);
        return;
    }
    real *line = vc_edge_line(tile, VC_SPARE_LINES);
    const int64_t lines = 2 * radius + 1;
    for (int64_t row = y == tile->box.row - halo ? y - radius : y + radius; row <= y + radius;
         row++) {
        load_pixels(tile, row, halo + radius, line);
        smooth_line(tile, line + radius, true,
                    vc_edge_line(tile, VC_SMOOTH_LINES + vc_modulo(row, lines)));
    }
    smooth_line(tile, vc_edge_line(tile, VC_SMOOTH_LINES + vc_modulo(y, lines)), false, out);
}

/* Computes a row of results from the ring's rows around y, which have one more pixel at each end.
 * For Canny, `first` gets the magnitudes and `second` the sectors. */
VC_INLINE void result_row(const vc_edge_tile *tile, int64_t y, int64_t count, vc_edge_result result,
                          bool is_l2, vicinal_type type, char *restrict first,
                          char *restrict second) {
    const real *above = vc_ring_line(tile, VC_PIXEL_LINES, y - 1);
    const real *row = vc_ring_line(tile, VC_PIXEL_LINES, y);
    const real *below = vc_ring_line(tile, VC_PIXEL_LINES, y + 1);
    const real side = (real)tile->spec->side;
    const real middle = (real)tile->spec->middle;
    const real level = (real)tile->spec->low;
    const int size = vc_type_size(type);
    for (int64_t x = 0; x < count; x++) {
        const slope g = slope_at(above + x + 1, row + x + 1, below + x + 1, side, middle);
        const real magnitude = magnitude_of(g, is_l2);
        if (result == VC_GRADIENT) {
            vc_write_bits(first + x * size, size, result_bits(g.x, g.is_hole, type));
            vc_write_bits(second + x * size, size, result_bits(g.y, g.is_hole, type));
        } else if (result == VC_MAGNITUDE) {
            vc_write_bits(first + x * size, size, result_bits(magnitude, g.is_hole, type));
        } else if (result == VC_THRESHOLD) {
            ((uint8_t *)first)[x] = ((magnitude > level) & !g.is_hole) ? 255 : 0;
        } else {
            ((real *)first)[x] = g.is_hole ? 0 : magnitude;
            ((real *)second)[x] = sector_of(g);
        }
    }
}

VC_INLINE void typed_row(const vc_edge_tile *tile, int64_t y, vicinal_type type, char *const *out) {
    const int64_t cols = tile->box.cols;
    if (tile->spec->result == VC_GRADIENT) {
        result_row(tile, y, cols, VC_GRADIENT, false, type, out[0], out[1]);
    } else if (vc_type_is_float(type) && tile->spec->is_l2) {
        result_row(tile, y, cols, VC_MAGNITUDE, true, type, out[0], NULL);
    } else {
        result_row(tile, y, cols, VC_MAGNITUDE, false, type, out[0], NULL);
    }
}

static void sobel_row(const vc_edge_tile *tile, int64_t y) {
    const int outputs = tile->spec->result == VC_GRADIENT ? 2 : 1;
    const vicinal_type type = tile->targets->type;
    char *const out[2] = {vc_result_row(tile, 0, y), vc_result_row(tile, outputs - 1, y)};
    if (type == VICINAL_UINT8 && tile->spec->is_l2) {
        result_row(tile, y, tile->box.cols, VC_THRESHOLD, true, VICINAL_UINT8, out[0], NULL);
    } else if (type == VICINAL_UINT8) {
        result_row(tile, y, tile->box.cols, VC_THRESHOLD, false, VICINAL_UINT8, out[0], NULL);
    } else if (vc_type_is_float(type)) {
        typed_row(tile, y, sizeof(real) == 4 ? VICINAL_FLOAT32 : VICINAL_FLOAT64, out);
    } else if (sizeof(real) == 4 && type == VICINAL_INT16) {
        typed_row(tile, y, VICINAL_INT16, out);
    } else {
        typed_row(tile, y, sizeof(real) == 4 ? VICINAL_INT32 : VICINAL_INT64, out);
    }
    for (int i = 0; i < outputs; i++) {
        vc_commit_result(tile, i, y, out[i]);
    }
}

static void ridge_row(const vc_edge_tile *tile, int64_t y) {
    const int64_t count = tile->box.cols + 2;
    char *magnitudes = vc_ring_line(tile, VC_RIDGE_LINES, y);
    char *sectors = vc_edge_line(tile, VC_SECTOR_LINES + (y & 1));
    if (tile->spec->is_l2) {
        result_row(tile, y, count, VC_CANNY, true, VICINAL_UINT8, magnitudes, sectors);
    } else {
        result_row(tile, y, count, VC_CANNY, false, VICINAL_UINT8, magnitudes, sectors);
    }
    vc_clear_outside(tile->spec, y, tile->box.col - 1, count, sizeof(real), magnitudes);
}

static void classify_row(const vc_edge_tile *tile, int64_t y, uint8_t *restrict classes) {
    const real *above = vc_ring_line(tile, VC_RIDGE_LINES, y - 1);
    const real *row = vc_ring_line(tile, VC_RIDGE_LINES, y);
    const real *below = vc_ring_line(tile, VC_RIDGE_LINES, y + 1);
    const real *sectors = vc_edge_line(tile, VC_SECTOR_LINES + (y & 1));
    const real low = (real)tile->spec->low;
    const real high = (real)tile->spec->high;
    const int64_t cols = tile->box.cols;
    for (int64_t x = 1; x <= cols; x++) {
        classes[x - 1] = class_at(above + x, row + x, below + x, sectors[x], low, high);
    }
}

static void edges_of_reals(const vc_edge_tile *tile) {
    const vc_box box = tile->box;
    const int64_t halo = tile->spec->result == VC_CANNY ? 2 : 1;
    uint8_t *classes = vc_edge_line(tile, VC_OUT_LINES);
    vc_note_method(tile->context, "edge_reals");
    for (int64_t y = box.row - halo; y < box.row + box.rows + halo; y++) {
        if (tile->spec->radius > 16 && vc_worker_cancelled(tile->worker)) {
            return;
        }
        load_row(tile, y, halo);
        if (halo == 1 && y > box.row) {
            sobel_row(tile, y - 1);
        }
        if (halo == 2 && y >= box.row) {
            ridge_row(tile, y - 1);
        }
        if (halo == 2 && y >= box.row + 2) {
            classify_row(tile, y - 2, classes);
            VC_THIS_LEVEL(vc_pack_classes)(tile, y - 2, classes);
        }
    }
}
