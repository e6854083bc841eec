/* The order statistics on the CPU: the state of one thread's work on a tile, and its methods. An id
 * is the rank of a cell's value among the values of its tile. */
#ifndef VC_OPS_FOCAL_ORDER_CPU_H
#define VC_OPS_FOCAL_ORDER_CPU_H

#include "ops/focal/order/order.h"

#define VC_RIBBON_BYTES 128 /* the columns that planes are counted in at once */
#define VC_ALWAYS_SORTED 50 /* for a window of up to so many cells, sorting is quickest */
#define VC_RESULT_TALLIES 9
#define VC_TABLE_FOR_A_CELL 4
#define VC_LEAST_TABLE 8192
#define VC_MOST_BINS 256

typedef struct vc_network {
    int items, count;
    uint8_t exchanges[1471][2]; /* for VC_MOST_COMMON items */
} vc_network;

typedef struct vc_order_setup {
    vicinal_context *context; /* only for vc_note_method */
    vc_moves moves;
    int64_t rows, cols; /* of a full tile */
    int64_t pitch;      /* of its input */
    int64_t result_pitch;
    bool may_sort, has_histograms, has_pivots;
    int32_t disc_limit; /* the least square of a distance outside a disc; 0 for a rectangle */
    vc_quads quads;
    vc_network networks[2]; /* for the common cells, and for a window's own */

    /* Where the buffers of vc_order_tile start in a thread's scratch. */
    size_t raw, keys, spare, entries, valid, ids, table, results, row, bytes;
} vc_order_setup;

typedef struct vc_order_tile {
    const vc_grid *grid;
    const vc_focal_spec *spec;
    const vc_order_setup *setup;
    vc_worker *worker;
    vc_box tile;
    int64_t cells; /* of its input */

    /* For each cell of the input. */
    uint64_t *keys; /* after ranking, for each id: its value as a double, or its result's bits */
    uint64_t *spare, *entries;
    uint8_t *valid;
    uint32_t *ids; /* `count` where it is invalid */

    uint32_t *table; /* VC_TABLE_FOR_A_CELL for each cell, and VC_LEAST_TABLE at least */
    char *results;   /* VC_RESULT_TALLIES for each result */
    uint32_t count;  /* of ids */
    bool has_holes;
    bool picks_cells; /* each quantile is a cell's own value */
    bool is_unique;   /* no two cells share an id */

    /* A row of results: two ids, or one, or a variety; a count; and for Shannon's index the sum of
     * the values' terms. */
    uint32_t *low, *high, *counts;
    int64_t *terms;
} vc_order_tile;

/* Whether planes count in 32 bits, and not in 16. */
VC_INLINE bool vc_has_wide_tallies(const vc_focal_spec *spec) { return spec->cells >= UINT16_MAX; }

/* Those that return bool give false when they leave the tile to another method. */
typedef void vc_order_step(vc_order_tile *t);
typedef bool vc_order_method(vc_order_tile *t);
typedef void vc_row_writer(const vc_order_tile *t, int64_t row);

vc_order_step VC_EVERY_LEVEL(vc_load_keys), VC_EVERY_LEVEL(vc_rank_keys),
    VC_EVERY_LEVEL(vc_make_unique);
vc_order_step VC_EVERY_LEVEL(vc_sort_windows), VC_EVERY_LEVEL(vc_slide_window),
    VC_EVERY_LEVEL(vc_follow_pivots), VC_EVERY_LEVEL(vc_sum_histograms);
vc_order_method VC_EVERY_LEVEL(vc_count_planes), VC_EVERY_LEVEL(vc_count_wide_planes);

/* Whether the keys span so few values that planes are quicker than sorting. */
vc_order_method VC_EVERY_LEVEL(vc_has_few_keys);

/* Both write a row of the target. The first reads the tile's row of results. The second is for a
 * quantile, and interpolates between two values for each result in `spare`. */
vc_row_writer VC_EVERY_LEVEL(vc_write_order_row), VC_EVERY_LEVEL(vc_write_between);
vc_tile_kernel VC_EVERY_LEVEL(vc_order_tile_run), VC_EVERY_LEVEL(vc_square_medians);

#endif
