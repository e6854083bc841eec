/* What all paths need to know of a call to one of the signal operations. Tables are in the call's
 * precision. */
#ifndef VC_SIGNAL_RULE_H
#define VC_SIGNAL_RULE_H

#include "core/cell.h"

/* How the analytic signal is had. IQ input is given as it is. */
typedef enum vc_signal_form { VC_BY_FIR, VC_BY_FFT, VC_GIVEN } vc_signal_form;

/* B-mode is levels, after a pass for the peak unless it has a reference. */
typedef enum vc_signal_result {
    VC_ANALYTIC,
    VC_IQ,
    VC_ENVELOPE,
    VC_PEAK,
    VC_LEVELS
} vc_signal_result;

/* A line's mean is taken from its origin, the first finite sample of its first VC_ORIGIN_SAMPLES,
 * so that an offset changes no bit and a constant line gives exactly 0. The finite differences are
 * added in float64: in blocks of VC_MEAN_BLOCK, within each by their index modulo VC_MEAN_WAYS. */
#define VC_ORIGIN_SAMPLES 64
#define VC_MEAN_BLOCK 65536
#define VC_MEAN_WAYS 32

typedef struct vc_signal_rule {
    vc_signal_form form;
    vc_signal_result result;
    bool along_rows; /* the grid's columns are the lines */
    bool is_single, has_band;
    int64_t length; /* of a whole line */

    /* FIR: weights 0 to `reach`, for x[i−j] − x[i+j] and, with a band, for x[i−j] + x[i+j]. Each is
     * added by one fma, from the farthest in. Without a band only the odd ones count. */
    int reach;
    const void *sines, *cosines;
    int64_t skipped; /* samples at each end */

    /* FFT: the bins that are kept, and the sign of the imaginary part. */
    int64_t first_bin, last_bin;
    int sign;

    int64_t decimation;
    double
        *found_peak; /* on the host, for a call that ends with the pass for the peak; else NULL */
    const void *phases; /* complex, for each result of a whole line */

    const void
        *centers;      /* for each line of the output, its origin and its mean from that; or NULL */
    const void *gains; /* for each sample, or NULL */
    double slope;      /* levels for each doubling */
    double reference;  /* NaN while it is to be found */
} vc_signal_rule;

VC_INLINE bool vc_has_complex_results(const vc_signal_rule *rule) { return rule->result <= VC_IQ; }

/* Whether lines are taken less their means. */
VC_INLINE bool vc_is_centered(const vc_signal_rule *rule) {
    return rule->result >= VC_PEAK && rule->form != VC_GIVEN;
}

/* A box of results, as its lines and the samples that lead to them. */
typedef struct vc_lines {
    int64_t first_line, lines; /* in each layer */
    int64_t first, count;
} vc_lines;

VC_INLINE vc_lines vc_lines_of(const vc_signal_rule *rule, const vc_box *box) {
    const bool down = rule->along_rows;
    const vc_lines found = {down ? box->col : box->row, down ? box->cols : box->rows,
                            (down ? box->row : box->col) * rule->decimation,
                            ((down ? box->rows : box->cols) - 1) * rule->decimation + 1};
    return found;
}

/* The place in `centers` of a line of the output's box. */
VC_INLINE int64_t vc_line_index(const vc_signal_rule *rule, const vc_box *box, int64_t layer,
                                int64_t line) {
    return rule->along_rows ? layer * box->cols + line - box->col
                            : layer * box->rows + line - box->row;
}

/* Where sample i of a line lies, with the border applied; NULL where it is 0. */
VC_INLINE const char *vc_sample_at(const vc_signal_rule *rule, const vc_source *source,
                                   int64_t layer, int64_t line, int64_t i) {
    const int64_t row = vc_locate(&source->y, rule->along_rows ? i : line);
    const int64_t col = vc_locate(&source->x, rule->along_rows ? line : i);
    return row == VC_OUTSIDE || col == VC_OUTSIDE ? NULL
                                                  : vc_plane_at(&source->cells, layer, row, col);
}

/* Result n of a line. */
VC_INLINE char *vc_result_at(const vc_signal_rule *rule, const vc_target *target, int64_t layer,
                             int64_t line, int64_t n) {
    return vc_target_at(target, layer, rule->along_rows ? n : line, rule->along_rows ? line : n);
}

/* The weight of a bin in the spectrum of the analytic signal. */
VC_INLINE int vc_bin_weight(const vc_signal_rule *rule, int64_t bin) {
    return bin < rule->first_bin || bin > rule->last_bin ? 0
           : bin == 0 || 2 * bin == rule->length         ? 1
                                                         : 2;
}

#endif
