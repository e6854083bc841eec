/* Window sums on the CPU. Each thread takes a tile, and moves its windows down it a row at a time.
 * A digit is the integer that a cell adds to a sum, a lane is the size of a word in bytes, and a
 * tap is one read from a table of digits. */
#ifndef VC_SUMS_CPU_CPU_H
#define VC_SUMS_CPU_CPU_H

#include "base/rows.h"
#include "sums/exact/limbs.h"
#include "sums/transform/transform.h"

/* A row of the table has three parts: each digit, each sum of two neighboring digits, and the
 * running sums. So a run of one or two cells is one read, and a longer run is two. */
enum { VC_SINGLES, VC_DOUBLES, VC_RUNNING_SUMS, VC_TABLE_PARTS };

/* The words of a table to add, or to subtract, to get the change of a window's sum from one row to
 * the next. */
typedef struct vc_taps {
    int64_t *offsets; /* in words, by row */
    int64_t *first;   /* for each row, as vc_footprint's first_pair */
} vc_taps;

typedef struct vc_tap_set {
    vc_taps added, subtracted;
} vc_tap_set;

/* The sets of taps. The first reads runs from all parts of the table. The others are for
 * vc_sum_bytes: the second reads the singles alone, the third reads the doubles, and the fourth
 * reads the cells that the doubles leave over. */
enum { VC_ALL_TAPS, VC_CELL_TAPS, VC_DOUBLE_TAPS, VC_ODD_TAPS, VC_TAP_SETS };

/* The sizes and taps that all tiles of a call share. */
typedef struct vc_tile_layout {
    int64_t rows, cols;             /* of a full tile */
    int64_t part_pitch, sums_pitch; /* in words */
    int64_t table_bytes;
    int planes; /* of 64-bit sums, one after another */
    vc_tap_set taps[VC_TAP_SETS];
    vc_transform transform; /* which takes the place of the taps, and has its plane in the table */
    bool sums_bytes;
    uint32_t coarse_limit; /* the largest digit of vc_sum_coarsely; 0 where that does not pay */
    /* Where the buffers of vc_tile_work start in a thread's scratch. */
    size_t raw, codes, marks, values, digits, lines, row_counts, centers, table, counts, sums;
    size_t bytes;
} vc_tile_layout;

/* Fills the layout's taps, `sums_bytes` and `coarse_limit`, or else its transform. Release `room`
 * afterwards, also on failure. */
vicinal_status vc_create_taps(vicinal_context *context, const vc_grid *grid, vc_tile_layout *layout,
                              void **room);

/* The state of one thread's work on one tile. */
typedef struct vc_tile_work {
    vicinal_context *context; /* only for vc_note_method */
    const vc_focal_spec *spec;
    const vc_source *source;
    const vc_target *target;
    const vc_footprint *footprint;
    const vc_tile_layout *layout;
    vc_worker *worker;
    vc_box tile;
    int64_t top, left, height,
        width; /* the input, with a spare column on the left, and whole vectors wide */

    /* Each of these holds one row of input. */
    char *raw;
    uint8_t *codes, *marks;
    void *values, *digits;

    double *lines; /* two rows of results in the making, and one to commit */
    uint32_t *row_counts;
    float cap; /* of weights; the caller of vc_load_weights sets it */
    char *table;
    uint8_t *centers;            /* a plane: the codes of the tile's own cells */
    bool has_centers, has_holes; /* what the first pass over the input finds */
    char *counts;                /* a plane: the valid cells of each window */
    int count_lane; /* the bytes of a count; 0 when the spec's `cells` serves for every window */
    char *sums[VC_MAX_LIMBS + 1]; /* planes: one for each limb, and one for infinities */
    const void *state;            /* as given to vc_run_tiles */

    /* If this is set, the summing may pass it each row of window sums while that is in the cache,
     * and not keep the row in its plane. Returning false ends the summing, as a cancellation
     * does. */
    bool (*drain)(struct vc_tile_work *work, int64_t i, const char *sums, int lane);
    void *drain_state;
} vc_tile_work;

VC_INLINE vc_row vc_work_row(const vc_tile_work *work, int64_t y, int64_t x, int64_t count) {
    return vc_source_row(work->source, work->tile.layer, y, x, count, work->raw);
}

/* The condition of a plain loop over the input's rows, which ends early when the call is cancelled.
 */
VC_INLINE bool vc_has_input_row(const vc_tile_work *work, int64_t y) {
    return y < work->top + work->height && (y % 64 != 0 || !vc_worker_cancelled(work->worker));
}

/* Gives the words to be summed for input row y, of `lane` bytes each, in one of the work's rows. */
typedef const void *vc_digit_source(vc_tile_work *work, int64_t y, int lane, void *state);

/* Sums the windows of the tile into a plane, in the narrowest words that digits from 0 to `largest`
 * allow. Gives the bytes of the plane's words (2, 4 or 8), or 0 when the call was cancelled. */
typedef int vc_window_summer(vc_tile_work *work, double largest, vc_digit_source *source,
                             void *state, void *plane);

/* For digits with any bits, pass these as `largest` to get 4- or 8-byte words. */
#define VC_ANY_32_BITS (-1.0)
#define VC_ANY_64_BITS INFINITY

/* Sums 32-bit digits from `least` to `most` into 64-bit sums, as vc_window_summer does, but adds up
 * their changes in 32 bits. Gives −1, having done nothing, when that would not pay. */
typedef int vc_widening_summer(vc_tile_work *work, int32_t least, int32_t most,
                               vc_digit_source *source, void *state, void *plane);

/* The range of the valid cells in a tile's float32 input. */
typedef struct vc_float_survey {
    float least, most; /* of 0 and the cells, which may be infinite */
    float unit;        /* a power of two that divides them all */
} vc_float_survey;

typedef vc_float_survey vc_float_surveyor(vc_tile_work *work);

/* Sums 32-bit digits into sums[0] as vc_window_summer does, but in units of 2^shift where that
 * pays. Such a sum is off by less than the footprint's turnover, and becomes exact in units of 1
 * once its remainder is added. The summer sets *shift as it goes. It is −1 from when a digit
 * outgrows the guessed unit until the tile is summed again, and a drain must then ignore the sums.
 * A remainder's `row` and `col` are within the tile. */
typedef int vc_coarse_summer(vc_tile_work *work, vc_digit_source *source, void *state, int *shift);
typedef int64_t vc_remainder_finder(const vc_tile_work *work, int64_t row, int64_t col);

/* Each loader converts `count` cells from (y, x). */
/* This one writes center codes (vc_center_code) to work->codes. */
typedef void vc_code_loader(vc_tile_work *work, int64_t y, int64_t x, int64_t count);
/* This one writes doubles to work->values: NaN where invalid, and not negative for the habitat
 * model. */
typedef void vc_value_loader(vc_tile_work *work, int64_t y, int64_t x, int64_t count);
/* The weight loader writes to work->digits, by vc_weight and vc_weight_digit. */
typedef struct vc_weighing {
    float scale;
    uint32_t largest; /* the bits of the largest weight so far */
    uint32_t rounded; /* nonzero once a weight has been rounded */
} vc_weighing;

typedef void vc_weight_loader(vc_tile_work *work, int64_t y, int64_t x, int64_t count,
                              vc_weighing *weighing);
/* This one writes uint16 to work->values, from 8- or 16-bit integers: 0 unless valid and
 * positive. */
typedef void vc_whole_loader(vc_tile_work *work, int64_t y, int64_t x, int64_t count);

/* The sum in float64, in any order, of the positive cells of the window of (y, x). */
typedef double vc_window_estimator(vc_tile_work *work, int64_t y, int64_t x);

/* On the first pass over an input row, keeps its center codes and notes whether it has invalid
 * cells. `has_codes` says that work->codes holds the row already. */
typedef void vc_row_noter(vc_tile_work *work, int64_t y, bool has_codes);

/* Counts each window's valid cells, where that matters, and loads the center codes if no pass has
 * yet. False when the call was cancelled. */
typedef bool vc_valid_counter(vc_tile_work *work);

VC_INLINE void vc_copy_digits(const char *restrict in, int from, char *restrict out, int to,
                              int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        vc_write_bits(out + i * to, to, vc_read_bits(in + i * from, from));
    }
}

/* Gives the counts of row i of the tile, after vc_count_valid. They hold until the next request. */
VC_INLINE const uint32_t *vc_count_row(const vc_tile_work *work, int64_t i) {
    const int64_t start = i * work->layout->sums_pitch;
    const int64_t cols = work->tile.cols;
    if (work->count_lane == 2) {
        vc_copy_digits(work->counts + 2 * start, 2, (char *)work->row_counts, 4, cols);
    }
    return work->count_lane == 4 ? (const uint32_t *)work->counts + start : work->row_counts;
}

/* The results from `begin` to `end` of the tile's row y are not skipped. */
typedef struct vc_kept_cols {
    int64_t begin, end;
} vc_kept_cols;

VC_INLINE vc_kept_cols vc_mark_skipped(const vc_tile_work *work, int64_t y, char *out) {
    const vc_focal_spec *spec = work->spec;
    const int64_t cols = work->tile.cols;
    const int size = vc_type_size(work->target->type);
    const bool is_inner = y >= spec->top && y < spec->bottom;
    const int64_t begin = is_inner ? vc_clamp(spec->left - work->tile.col, 0, cols) : cols;
    const int64_t end = vc_clamp(spec->right - work->tile.col, begin, cols);
    const uint64_t missing = spec->missing_bits;
    for (int64_t i = 0; i < begin; i++) {
        vc_write_bits(out + i * size, size, missing);
    }
    for (int64_t i = end; i < cols; i++) {
        vc_write_bits(out + i * size, size, missing);
    }
    return (vc_kept_cols){begin, end};
}

/* Gives digits in words of `lane` bytes, through work->digits if they are in others. */
VC_INLINE const void *vc_resize_digits(const vc_tile_work *work, const void *digits, int from,
                                       int lane) {
    if (lane == from) {
        return digits;
    }
    if (lane == 4) {
        vc_copy_digits(digits, from, work->digits, 4, work->width);
    } else {
        vc_copy_digits(digits, from, work->digits, from == 1 ? 2 : 1, work->width);
    }
    return work->digits;
}

/* Sums the windows of uint8 cells into sums[0], in 32 bits. If every window needs the same sum to
 * be habitat, pass that as `needed`, and it writes the tile's results instead. False when the call
 * was cancelled. */
typedef bool vc_byte_summer(vc_tile_work *work, const uint32_t *needed);

/* False when the method cannot settle this tile. One that can fall back notes its name when it has
 * settled a tile. */
typedef bool vc_tile_method(vc_tile_work *work);

/* Lays out tiles of at most this size, cut down until every thread has some and the budget holds
 * them. */
vc_tile_layout vc_fit_tiles(const vicinal_context *context, const vc_grid *grid, int64_t rows,
                            int64_t cols, int64_t most_table, int planes);

/* Gives the layout, or one with as many planes and a transform if that is quicker for digits of
 * `lane` bytes. */
vc_tile_layout vc_consider_transform(const vicinal_context *context, const vc_grid *grid,
                                     vc_tile_layout layout, int lane);

vc_tile_layout vc_lay_out_sums(const vicinal_context *context, const vc_grid *grid);

/* Runs a method that settles every tile. */
vicinal_status vc_run_tiles(vicinal_context *context, const vc_grid *grid,
                            const vc_tile_layout *layout, vc_tile_method *method,
                            const void *state);

/* Sums each tile exactly, unless `shortcut` settles it first. That method may be NULL. */
vicinal_status vc_run_sum_tiles(vicinal_context *context, const vc_grid *grid,
                                vc_tile_method *shortcut);

/* Writes the keys (see key.h) of `count` cells from (y, x), at their own width, in whole vectors.
 * With `flips` their order is reversed. An invalid cell gets 0. Gives false only if no cell within
 * the grid is invalid. */
typedef bool vc_key_row_loader(vc_tile_work *work, int64_t y, int64_t x, int64_t count, bool flips,
                               char *keys);

/* After vc_count_valid, does to row i of the tile's results what vc_result_bits does to a cell, and
 * commits it. */
typedef void vc_row_finisher(const vc_tile_work *work, int64_t i, char *results);

vc_key_row_loader VC_EVERY_LEVEL(vc_load_key_row);
vc_row_finisher VC_EVERY_LEVEL(vc_finish_row);
vc_code_loader VC_EVERY_LEVEL(vc_load_codes);
vc_value_loader VC_EVERY_LEVEL(vc_load_values);
vc_weight_loader VC_EVERY_LEVEL(vc_load_weights);
vc_whole_loader VC_EVERY_LEVEL(vc_load_wholes);
vc_window_summer VC_EVERY_LEVEL(vc_sum_windows), VC_EVERY_LEVEL(vc_sum_by_transform);
vc_widening_summer VC_EVERY_LEVEL(vc_sum_widening);
vc_float_surveyor VC_EVERY_LEVEL(vc_survey_floats);
vc_digit_source VC_EVERY_LEVEL(vc_class_digits);
vc_digit_source VC_EVERY_LEVEL(vc_float_digits); /* whose state is a float to scale them by */
vc_coarse_summer VC_EVERY_LEVEL(vc_sum_coarsely);
vc_remainder_finder VC_EVERY_LEVEL(vc_coarse_remainder);
vc_window_estimator VC_EVERY_LEVEL(vc_estimate_window);
vc_row_noter VC_EVERY_LEVEL(vc_note_row);
vc_byte_summer VC_EVERY_LEVEL(vc_sum_bytes);
vc_valid_counter VC_EVERY_LEVEL(vc_count_valid);
vc_tile_method VC_EVERY_LEVEL(vc_focal_limbs);

#endif
