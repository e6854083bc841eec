/* The spec of a call to one of the signal operations, which every path reads. Its tables are in the
 * call's precision. */
#ifndef VC_OPS_SIGNAL_ARITHMETIC_H
#define VC_OPS_SIGNAL_ARITHMETIC_H

#include "base/cell.h"

/* How the analytic signal is computed. VC_GIVEN is for IQ or an envelope as input, which need no
 * transform. */
typedef enum vc_signal_form { VC_BY_FIR, VC_BY_FFT, VC_GIVEN } vc_signal_form;

/* What a pass computes. B-mode computes VC_LEVELS, after a pass for VC_PEAK unless its reference
 * level is given. */
typedef enum vc_signal_result {
    VC_ANALYTIC,
    VC_IQ,
    VC_ENVELOPE,
    VC_PEAK,
    VC_LEVELS
} vc_signal_result;

/* B-mode centers each line by subtracting its mean. The mean is measured from the line's origin,
 * which is the first finite sample among its first VC_ORIGIN_SAMPLES, so that an offset changes no
 * bit and a constant line gives exactly 0. Every path adds the finite differences from the origin
 * in float64 and in one order: by blocks of VC_MEAN_BLOCK samples, and within a block into
 * VC_MEAN_WAYS partial sums ("ways"), by their index modulo that number. */
#define VC_ORIGIN_SAMPLES 64
#define VC_MEAN_BLOCK 65536
#define VC_MEAN_WAYS 32

typedef struct vc_signal_spec {
    vc_signal_form form;
    vc_signal_result result;
    bool along_rows; /* the grid's columns are the lines */
    bool is_single, has_passband;
    bool has_holes; /* the source has a mask or a NoData, whose samples are NaN */
    int64_t length; /* of a whole line */

    /* For the FIR form: the weights 0 to `reach`. `sines` weigh x[i−j] − x[i+j], and with a
     * passband, `cosines` weigh x[i−j] + x[i+j]. Each term is added by one fma, from the farthest
     * inward. Without a passband only the odd weights count. */
    int reach;
    const void *sines, *cosines;
    int64_t skipped; /* the results at each end of a line that the border `skip` sets to 0 */

    /* For the FFT form: a line's length once it is padded with zeros, the range of bins that are
     * kept, their gains if there is a passband, and the sign of the imaginary part. */
    int64_t points, first_bin, last_bin;
    const void *bin_gains;
    int sign;

    int64_t decimation;
    /* Where on the host to put the peak, if the call ends with that pass; otherwise NULL. */
    double *found_peak;
    const void *phases; /* IQ's complex phase for each result of a whole line */

    /* For each line of the output, its origin and then its mean measured from that; or NULL. */
    const void *centers;
    const void *gains; /* for each sample, or NULL */
    double slope;      /* the gray levels for each doubling of the envelope */
    double reference;  /* the envelope that gives white; NaN until the peak is found */
} vc_signal_spec;

VC_INLINE bool vc_has_complex_results(const vc_signal_spec *spec) { return spec->result <= VC_IQ; }

/* Whether each line's mean is subtracted from it. */
VC_INLINE bool vc_is_centered(const vc_signal_spec *spec) {
    return spec->result >= VC_PEAK && spec->form != VC_GIVEN;
}

/* A box of results, as its lines and the samples that lead to them. */
typedef struct vc_lines {
    int64_t first_line, lines; /* in each layer */
    int64_t first, count;
} vc_lines;

VC_INLINE vc_lines vc_lines_of(const vc_signal_spec *spec, const vc_box *box) {
    const bool down = spec->along_rows;
    const vc_lines found = {down ? box->col : box->row, down ? box->cols : box->rows,
                            (down ? box->row : box->col) * spec->decimation,
                            ((down ? box->rows : box->cols) - 1) * spec->decimation + 1};
    return found;
}

/* The place in `centers` of a line of the output's box. */
VC_INLINE int64_t vc_line_index(const vc_signal_spec *spec, const vc_box *box, int64_t layer,
                                int64_t line) {
    return spec->along_rows ? layer * box->cols + line - box->col
                            : layer * box->rows + line - box->row;
}

/* The address of sample i of a line, with the border applied, or NULL where the border gives 0. */
VC_INLINE const char *vc_sample_at(const vc_signal_spec *spec, const vc_source *source,
                                   int64_t layer, int64_t line, int64_t i) {
    const int64_t row = vc_locate(&source->y, spec->along_rows ? i : line);
    const int64_t col = vc_locate(&source->x, spec->along_rows ? line : i);
    return row == VC_OUTSIDE || col == VC_OUTSIDE ? NULL
                                                  : vc_cell_at(&source->cells, layer, row, col);
}

/* Whether the sample at `cell` is NoData. A complex one is if it equals that real number. */
VC_INLINE bool vc_holds_nodata(const vc_source *source, const char *cell, bool swapped) {
    const int size = vc_type_size(vc_part_type(source->type));
    const uint64_t bits = vc_read_bits(cell, size);
    return vc_bits_are_nodata(swapped ? vc_swap_bytes(bits, size) : bits, size, source->nodata_mask,
                              source->nodata_bits) &&
           (!vc_type_is_complex(source->type) ||
            vc_read_bits(cell + size, size) << (65 - 8 * size) == 0);
}

/* Whether sample i of a line, which must not be a border's 0, is masked or NoData. */
VC_INLINE bool vc_is_hole(const vc_signal_spec *spec, const vc_source *source, int64_t layer,
                          int64_t line, int64_t i) {
    if (!spec->has_holes) {
        return false;
    }
    const int64_t row = vc_locate(&source->y, spec->along_rows ? i : line);
    const int64_t col = vc_locate(&source->x, spec->along_rows ? line : i);
    return (source->mask.data && *vc_cell_at(&source->mask, layer, row, col)) ||
           vc_holds_nodata(source, vc_cell_at(&source->cells, layer, row, col), source->swapped);
}

/* The address of result n of a line. */
VC_INLINE char *vc_result_at(const vc_signal_spec *spec, const vc_target *target, int64_t layer,
                             int64_t line, int64_t n) {
    return vc_target_at(target, layer, spec->along_rows ? n : line, spec->along_rows ? line : n);
}

/* The passband's gain at a bin. */
VC_INLINE double vc_bin_gain(const vc_signal_spec *spec, int64_t bin) {
    const int64_t at = bin - spec->first_bin;
    return at < 0 || bin > spec->last_bin ? 0
           : !spec->has_passband          ? 1
           : spec->is_single              ? ((const float *)spec->bin_gains)[at]
                                          : ((const double *)spec->bin_gains)[at];
}

/* The weight of any of the `points` bins in the spectrum of the analytic signal. */
VC_INLINE double vc_bin_weight(const vc_signal_spec *spec, int64_t bin) {
    const int64_t own = spec->sign > 0 || bin == 0 ? bin : spec->points - bin;
    return vc_bin_gain(spec, own) * (own == 0 || 2 * own == spec->points ? 1 : 2);
}

#endif
