/* Window sums on the CPU for classes, integers of up to 16 bits, and float32. A row of sums rolls
 * down a tall tile, and takes the changes along the window's outline from a ring of recent rows.
 *
 * A digit is the integer that a cell adds to a sum, a lane is the size of a word in bytes, and a
 * tap is one read from the ring. A run of cells is a tap for each cell, or two taps of the row's
 * running sums, or fewer (taps.c). Taps are added in the digits' own lane, in groups whose total
 * fits it.
 *
 * Each part of a row in the ring begins with a spare cache line, which holds the running sum before
 * the first column.
 *
 * A float's digit is its value in a unit that the tile's largest value sets, so that no sum
 * outgrows 63 bits. The few cells too small for that unit are rounded. A result that their errors
 * could change is computed by the reference, and a tile that has many is left to the limbs. */
#ifndef VC_SUMS_ROLLING_ROLLING_H
#define VC_SUMS_ROLLING_ROLLING_H
#include "base/rows.h"
#include "sums/plan.h"

#define VC_ROLLED_COLS 128 /* rows of sums are a multiple of this long */

/* The taps before `middle` are added, and the others subtracted.
 *
 * A vector that fills a cache line is read far more slowly across two. So there, a set holds the
 * taps that lie equally far into their lines, and is read from the lines' starts. The totals so far
 * are then moved down by `shift` bytes, as in Horner's scheme. Otherwise a group is one set. */
typedef struct vc_aligned_taps {
    int32_t first, middle, end;
    int16_t shift;
    bool ends_group;
} vc_aligned_taps;

/* A tile sums its values, and where cells are invalid also the validity of its cells. */
enum { VC_VALUES, VC_VALIDITY, VC_PLANES };

typedef struct vc_rolled_plane {
    int digit, sum;        /* lanes */
    int64_t pitch;         /* of the ring, in bytes */
    int64_t running;       /* where a row's running sums start in it; or −1 if it has none */
    int64_t steps;         /* likewise for those less the row above's; or 0 */
    bool keeps_digits;     /* else they pass through one row after the ring */
    int64_t *taps;         /* in bytes, from the row above a window */
    bool aligns;           /* its taps are read from the starts of cache lines */
    vc_aligned_taps *sets; /* those that sum a whole window, and then those that move it down */
    int32_t whole_sets, set_count;
    size_t ring, changes, sums; /* in a thread's scratch */
} vc_rolled_plane;

/* The parts of tiles that are left to another method. */
typedef struct vc_leftovers {
    vc_box *boxes;
    int64_t count;
} vc_leftovers;

typedef struct vc_rolling {
    vicinal_context *context; /* only for vc_note_method */
    vc_rolled_plane planes[VC_PLANES];
    int64_t rows, cols; /* of a full tile */
    int64_t width;      /* of its input */
    int64_t batch;      /* the rows that roll at once */
    int64_t slots;      /* the rows of a ring */
    bool is_float, is_signed;
    size_t raw, codes, notes, wide_sums, counts, values, results, bytes; /* in a thread's scratch */
    vc_leftovers *leftovers;
} vc_rolling;

/* What is known of a row in the ring. */
typedef enum vc_validity { VC_STALE, VC_AS_USUAL, VC_HOLED } vc_validity;

typedef struct vc_row_note {
    vc_validity validity; /* the usual row lacks only the cells beyond the grid's sides */
    bool has_steps;       /* those of its validity are up to date */
    int32_t rounded;      /* its floats that may have been */
} vc_row_note;

/* The state of one thread's work on one tile. */
typedef struct vc_rolled_tile {
    const vc_rolling *setup;
    const vc_grid *grid;
    const vc_focal_spec *spec;
    char *scratch;
    vc_box tile;
    int64_t left, width;
    int64_t begin, end; /* of the input's columns that exist */
    float limit;        /* no float may reach it */
    double unit;
    int64_t rounded; /* floats in the ring */
    vc_prefetcher ahead;
} vc_rolled_tile;

/* What loading a row found. */
typedef struct vc_loaded_row {
    bool has_holes;
    int32_t rounded;
    float largest; /* in magnitude */
} vc_loaded_row;

/* Writes the digits of an input row. If it has holes, it also writes 1 for each valid cell. */
typedef vc_loaded_row vc_digit_loader(const vc_rolled_tile *r, int64_t y, char *digits,
                                      uint8_t *valid);

/* A stretch of a row of sums. */
typedef struct vc_summed_row {
    int64_t count;
    const char *sums, *digits; /* the second are the centers', and only habitat has them */
    const char *counts;        /* or NULL if every window is whole */
    const uint8_t *valid;      /* the centers; or NULL if all are */
    char *out;
} vc_summed_row;

/* Gives whether some floats are in doubt. Those are then marked in the tile's codes. */
typedef bool vc_sums_finisher(const vc_rolled_tile *r, vc_summed_row row);

vc_digit_loader VC_EVERY_LEVEL(vc_load_digits);
vc_sums_finisher VC_EVERY_LEVEL(vc_finish_sums);
vc_tile_kernel VC_EVERY_LEVEL(vc_roll_tile);

/* Whether this method takes a grid's sums, means, fractions or habitat of classes. */
bool vc_can_roll(const vicinal_context *context, const vc_grid *grid);

/* `general` gets the grid if it does not, and else whatever it leaves. */
vicinal_status vc_roll_or_run(vicinal_context *context, const vc_grid *grid, vc_host_work *general);

#endif
