/* Loading a volume's rows as the type `real`, and storing rows of it. A simd_*.c file defines that
 * type before it includes this one. */
#include "base/rows.h"
#include "base/simd.h"
#include "sums/volume/voxels.h"

/* What a loaded row holds: the cells' values, with `filler` for invalid ones; or with
 * `marks_valid`, 1 for a valid cell and the filler for the others. */
typedef struct row_form {
    real filler;
    bool marks_valid;
} row_form;

typedef float loose_float __attribute__((aligned(1), may_alias));
typedef double loose_double __attribute__((aligned(1), may_alias));

VC_INLINE bool convert_cells(const char *restrict cells, const vc_source *source, int64_t count,
                             vicinal_type type, row_form form, real *restrict out) {
    const int size = vc_type_size(type);
    const uint64_t mask = source->nodata_mask;
    const uint64_t nodata = source->nodata_bits;
    uint32_t has_holes = 0;
    for (int64_t i = 0; vc_type_is_float(type) && !mask && i < count; i++) {
        const real value = type == VICINAL_FLOAT32 ? (real)((const loose_float *)cells)[i]
                                                   : (real)((const loose_double *)cells)[i];
        out[i] = value == value ? value : form.filler;
        has_holes |= value != value;
    }
    for (int64_t i = 0; (!vc_type_is_float(type) || mask) && i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        const bool is_hole =
            vc_bits_are_nan(bits, type) | vc_bits_are_nodata(bits, size, mask, nodata);
        const real value = sizeof(real) == 4 && vc_type_fits_float(type)
                               ? (real)vc_bits_float_value(bits, type)
                               : (real)vc_bits_value(bits, type);
        out[i] = is_hole ? form.filler : value;
        has_holes |= is_hole;
    }
    return has_holes;
}

static void fill_reals(real *out, int64_t count, real value) {
    for (int64_t i = 0; i < count; i++) {
        out[i] = value;
    }
}

/* Loads `count` cells from (z, y, x), and tells whether one that lies in the volume is invalid.
 * `raw` has vc_row_buffer_size bytes. */
static bool load_row(const vc_voxels *v, const int64_t at[3], int64_t count, row_form form,
                     char *raw, real *out) {
    const vc_source *source = &v->source;
    const int64_t layer = vc_locate_layer(&v->z, at[0]);
    const vc_row row = layer == VC_OUTSIDE
                           ? (vc_row){.outside_is_zero = v->z.border == VICINAL_BORDER_CONSTANT}
                           : vc_source_row(source, layer, at[1], at[2], count, raw);
    const real outside = !row.outside_is_zero ? form.filler
                         : form.marks_valid   ? 1
                                              : (real)v->beyond;
    const int64_t length = row.end - row.begin;
    const bool is_plain = !row.mask && !v->has_classes && !form.marks_valid;
    const row_form first = {is_plain ? form.filler : (real)NAN, false};
    real *restrict own = out + row.begin;
    bool has_holes = false;
    fill_reals(out, row.begin, outside);
    fill_reals(out + row.end, count - row.end, outside);
#define CONVERT(type) has_holes = convert_cells(row.cells, source, length, type, first, own)
    VC_WITH_TYPE(source->type, CONVERT)
#undef CONVERT
    if (is_plain) {
        return has_holes;
    }
    const int size = vc_type_size(source->type);
    for (int64_t i = 0; row.mask && i < length; i++) {
        own[i] = row.mask[i] ? (real)NAN : own[i];
        has_holes |= row.mask[i];
    }
    for (int64_t i = 0; v->has_classes && !form.marks_valid && i < length; i++) {
        const uint64_t bits = vc_read_bits(row.cells + i * size, size);
        own[i] = own[i] == own[i] ? (real)vc_in_ranges(v->ranges, v->range_count, bits) : own[i];
    }
    for (int64_t i = 0; i < length; i++) {
        own[i] = own[i] != own[i] ? form.filler : form.marks_valid ? 1 : own[i];
    }
    return has_holes;
}

/* A prefetcher for a box of one layer. */
VC_INLINE vc_prefetcher voxels_ahead(const vc_voxels *v, const vc_box *box) {
    const int64_t layer = vc_locate_layer(&v->z, box->layer);
    return layer == VC_OUTSIDE
               ? (vc_prefetcher){0}
               : vc_prefetcher_for(&v->source, layer, box->row, box->col, box->rows, box->cols);
}

/* Loads a box of one layer into rows that lie `pitch` apart, and prefetches it in the next layer.
 */
VC_OUTLINE bool load_plane(const vc_voxels *v, vc_box box, row_form form, char *raw, int64_t pitch,
                           real *out) {
    const int64_t z = box.layer++;
    vc_prefetcher ahead = voxels_ahead(v, &box);
    bool has_holes = false;
    for (int64_t y = 0; y < box.rows; y++) {
        vc_prefetch(&ahead, vc_ceil_div(ahead.bytes, VC_CACHE_LINE));
        has_holes |= load_row(v, (const int64_t[]){z, box.row + y, box.col}, box.cols, form, raw,
                              out + y * pitch);
    }
    return has_holes;
}

/* Writes a row of statistics from (z, y, x), which are NaN where they are missing. `spare` has 16
 * bytes for each. */
VC_OUTLINE void store_statistics(const vc_focal_spec *spec, const vc_target *target,
                                 const int64_t at[3], const real *restrict values, int64_t count,
                                 char *spare) {
    char *out = vc_target_row(target, at[0], at[1], at[2], spare + 8 * count);
    const bool is_direct = sizeof(real) == 8 || vc_type_size(target->type) <= 2;
    if (target->type == VICINAL_FLOAT32) {
        for (int64_t i = 0; i < count; i++) {
            ((float *)out)[i] = (float)values[i];
        }
    } else if (target->type == VICINAL_FLOAT64 || !is_direct) {
        double *restrict doubles = (double *)(target->type == VICINAL_FLOAT64 ? out : spare);
        for (int64_t i = 0; i < count; i++) {
            doubles[i] = values[i];
        }
    }
    if (!vc_type_is_float(target->type)) {
        VC_THIS_LEVEL(vc_round_row)
        (spec, is_direct ? (const void *)values : spare,
         is_direct && sizeof(real) == 4 ? VICINAL_FLOAT32 : VICINAL_FLOAT64, count, target->type,
         out);
    }
    vc_target_commit(target, at[0], at[1], at[2], out, count);
}
