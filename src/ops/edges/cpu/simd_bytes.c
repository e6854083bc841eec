/* The CPU's kernel for 8-bit pixels. It computes in 16-bit integer lanes, which hold every gradient
 * exactly. A vector of bytes is split into its even and its odd pixels by a mask and a shift, with
 * no shuffle. Two such loads, two pixels apart, hold every pixel's left and right neighbors. */
#include "base/simd.h"
#include "ops/edges/cpu/cpu.h"

#include <stdlib.h>

#define PREFETCH_BYTES 2048
#define LEAST_DIRECT_COLS 512

/* A tile's input, worked out in advance so that a row is cheap to start. In small images, starting
 * rows takes most of the time. */
typedef struct byte_tile {
    vc_edge_tile tile;
    vc_edge_spec spec;
    vc_source source;
    const char *layer;
    int64_t first_col;    /* the tile's first column in the source */
    int64_t halo_cols[4]; /* the source's columns for the two pixels on each side */
    bool is_plain;        /* the rows are dense, and at least a vector long */
    bool is_direct;       /* the rows are read in place, and not copied to the ring */
    bool streams;
    bool by_diagonals; /* the result is Sobel's edge map in L1, for which see sobel_flags */
} byte_tile;

static void gather_row(const vc_source *source, const vc_box *box, const char *cells,
                       uint8_t *line) {
    const int64_t stride = source->cells.col_stride;
    for (int64_t done = 0; done < box->cols;) { /* a region that wraps may hold two stretches */
        const int64_t col = vc_locate(&source->x, box->col + done);
        const int64_t count = vc_min(box->cols - done, source->x.length - col);
        vc_copy_cells((char *)line + done, 1, cells + col * stride, stride, count, 1, false);
        done += count;
    }
}

/* Puts pixels −halo to cols + halo of row y into the ring. */
VC_INLINE void load_row(const byte_tile *t, int64_t y, int64_t halo) {
    const vc_source *source = &t->source;
    const int64_t cols = t->tile.box.cols;
    uint8_t *restrict line = vc_ring_line(&t->tile, VC_PIXEL_LINES, y);
    const int64_t row = vc_locate(&source->y, y);
    const char *cells = t->layer + vc_max(row, 0) * source->cells.row_stride;
    if (t->is_direct && row != VC_OUTSIDE) {
        return;
    }
    if (row == VC_OUTSIDE) {
        memset(line, 0, (size_t)cols);
    } else if (t->is_plain) {
        for (int64_t x = 0; x + VC_VECTOR < cols; x += VC_VECTOR) {
            vc_vector v = vc_load(cells + t->first_col + x);
            VC_KEEP_IN_REGISTER(v); /* else this becomes a call */
            vc_store(line + x, v);
        }
        vc_store(line + cols - VC_VECTOR, vc_load(cells + t->first_col + cols - VC_VECTOR));
    } else {
        gather_row(source, &t->tile.box, cells, line);
    }
    for (int64_t i = 2 - halo; i < 2 + halo; i++) {
        const int64_t col = t->halo_cols[i];
        line[i - 2 + (i < 2 ? 0 : cols)] =
            (row | col) == VC_OUTSIDE ? 0 : (uint8_t)cells[col * source->cells.col_stride];
    }
    const vicinal_type type = source->type;
    for (int64_t x = -halo; type == VICINAL_INT8 && x < cols + halo; x++) {
        line[x] = vc_edge_byte(line[x], VICINAL_INT8);
    }
    for (int64_t x = -halo; type == VICINAL_BOOL && x < cols + halo; x++) {
        line[x] = vc_edge_byte(line[x], VICINAL_BOOL);
    }
}

typedef struct neighborhood {
    const uint8_t *rows[3];
    /* From column `turn` on, what is prefetched lies in the next row, `jump` bytes farther. */
    int64_t turn, jump;
} neighborhood;

VC_INLINE neighborhood around(const byte_tile *t, int64_t y) {
    const int64_t cols = t->tile.box.cols;
    const int64_t stride = t->source.cells.row_stride;
    neighborhood n = {.turn = cols - PREFETCH_BYTES, .jump = stride - vc_min(cols, llabs(stride))};
    for (int i = 0; i < 3; i++) {
        const int64_t row = t->is_direct ? vc_locate(&t->source.y, y + i - 1) : VC_OUTSIDE;
        n.rows[i] = row == VC_OUTSIDE ? vc_ring_line(&t->tile, VC_PIXEL_LINES, y + i - 1)
                                      : (const uint8_t *)t->layer + row * stride + t->first_col;
    }
    return n;
}

/* Prefetches what lies PREFETCH_BYTES + `more` ahead, which may be beyond the array. */
VC_INLINE void prefetch(const void *place, int64_t more) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)place + (uintptr_t)(PREFETCH_BYTES + more)), 0, 2);
}

/* The gradients of a vector's even pixels (0) and of its odd ones (1). */
typedef struct slopes {
    vc_i16s x[2], y[2];
} slopes;

VC_INLINE slopes slopes_at(const neighborhood *n, int64_t x, int16_t side, int16_t middle) {
    vc_i16s sums[4];
    vc_i16s rises[4];
    prefetch(n->rows[2] + x, x < n->turn ? 0 : n->jump);
    for (int i = 0; i < 4; i++) {
        vc_i16s column[3];
        for (int row = 0; row < 3; row++) {
            const vc_u16s pairs = (vc_u16s)vc_load(n->rows[row] + x - 1 + (i & 2));
            column[row] = (vc_i16s)(i % 2 ? pairs >> 8 : pairs & 255);
        }
        sums[i] = (column[0] + column[2]) * side + column[1] * middle;
        rises[i] = column[2] - column[0];
    }
    slopes g;
    for (int i = 0; i < 2; i++) {
        g.x[i] = sums[i + 2] - sums[i];
        g.y[i] = (rises[i] + rises[i + 2]) * side + rises[i + 1] * middle;
    }
    return g;
}

VC_INLINE void store_in_order(int16_t *out, vc_i16s even, vc_i16s odd) {
    vc_store(out, vc_interleave((vc_u16s)even, (vc_u16s)odd, 0));
    vc_store(out + VC_VECTOR / 2, vc_interleave((vc_u16s)even, (vc_u16s)odd, 1));
}

VC_INLINE vc_i16s l1_of(const slopes *g, int i) {
    return vc_absolute(g->x[i]) + vc_absolute(g->y[i]);
}

VC_INLINE vc_vector merge_flags(vc_i16s even, vc_i16s odd) {
    return (vc_vector)((even & 255) | (odd & ~255));
}

/* Tests a vector of pixels against the threshold. With Sobel's weights, |gx| + |gy| is twice the
 * larger of the two differences across the diagonals, and those take fewer operations than gx and
 * gy. */
VC_INLINE vc_vector sobel_flags(const neighborhood *n, int64_t x, int16_t half_level) {
    vc_i16s above[3];
    vc_i16s below[3];
    vc_i16s flags[2];
    for (int i = 0; i < 3; i++) {
        above[i] = vc_pair_sums(vc_load(n->rows[0] + x - 1 + i));
        below[i] = vc_pair_sums(vc_load(n->rows[2] + x - 1 + i));
    }
    const vc_u16s left = (vc_u16s)vc_load(n->rows[1] + x - 1);
    const vc_u16s right = (vc_u16s)vc_load(n->rows[1] + x + 1);
    for (int i = 0; i < 2; i++) {
        const vc_i16s across =
            (vc_i16s)(i ? (right >> 8) - (left >> 8) : (right & 255) - (left & 255));
        flags[i] = vc_larger(vc_absolute(across + below[i + 1] - above[i]),
                             vc_absolute(across + above[i + 1] - below[i])) > half_level;
    }
    return merge_flags(flags[0], flags[1]);
}

VC_INLINE void sobel_map_row(neighborhood n, int64_t cols, int16_t level, bool streams,
                             uint8_t *out) {
    const int16_t half_level = (int16_t)(level >> 1);
    int64_t x = 0;
    if (streams) {
        x = (int64_t)(-(uintptr_t)out % 64);
        for (int64_t at = 0; at < x; at += VC_VECTOR) {
            vc_store(out + at, sobel_flags(&n, at, half_level));
        }
    }
    for (; x + 64 <= cols; x += 64) {
        prefetch(n.rows[2] + x, x < n.turn ? 0 : n.jump);
        if (!streams) {
            prefetch(out + x, 0);
        }
        for (int64_t at = 0; at < 64; at += VC_VECTOR) {
            const vc_vector flags = sobel_flags(&n, x + at, half_level);
            streams ? vc_stream(out + x + at, flags) : vc_store(out + x + at, flags);
        }
    }
    for (; x < cols; x += VC_VECTOR) {
        const int64_t at = vc_min(x, vc_max(cols - VC_VECTOR, 0));
        vc_store(out + at, sobel_flags(&n, at, half_level));
    }
}

/* Writes a row of gradients, or of results in the L1 norm. It writes exactly `cols` of them, or a
 * whole vector if they are fewer. */
VC_INLINE void l1_row(neighborhood n, int64_t cols, vc_edge_result result, int16_t side,
                      int16_t middle, int16_t level, void *first, void *second) {
    for (int64_t next = 0; next < cols; next += VC_VECTOR) {
        const int64_t x = vc_min(next, vc_max(cols - VC_VECTOR, 0));
        const slopes g = slopes_at(&n, x, side, middle);
        if (result == VC_THRESHOLD) {
            vc_store((uint8_t *)first + x, merge_flags(l1_of(&g, 0) > level, l1_of(&g, 1) > level));
        } else if (result == VC_MAGNITUDE) {
            store_in_order((int16_t *)first + x, l1_of(&g, 0), l1_of(&g, 1));
        } else {
            store_in_order((int16_t *)first + x, g.x[0], g.x[1]);
            store_in_order((int16_t *)second + x, g.y[0], g.y[1]);
        }
    }
}

static void l2_row(const vc_edge_spec *spec, const int16_t *restrict gx, const int16_t *restrict gy,
                   int64_t cols, void *restrict out) {
    const float level = (float)spec->whole_low;
    const bool is_map = spec->result == VC_THRESHOLD;
    for (int64_t x = 0; x < cols; x++) {
        const float squares = (float)gx[x] * (float)gx[x] + (float)gy[x] * (float)gy[x];
        if (is_map) {
            ((uint8_t *)out)[x] = squares > level ? 255 : 0;
        } else {
            ((float *)out)[x] = sqrtf(squares);
        }
    }
}

VC_INLINE void sobel_row(const byte_tile *t, int64_t y) {
    const vc_edge_tile *tile = &t->tile;
    const vc_edge_spec *spec = &t->spec;
    const int64_t cols = tile->box.cols;
    const neighborhood n = around(t, y);
    const int16_t side = (int16_t)spec->side;
    const int16_t middle = (int16_t)spec->middle;
    const int outputs = spec->result == VC_GRADIENT ? 2 : 1;
    void *out[2] = {NULL, NULL};
    for (int i = 0; i < outputs; i++) {
        out[i] =
            cols < VC_VECTOR ? vc_edge_line(tile, VC_OUT_LINES + i) : vc_result_row(tile, i, y);
    }
    if (spec->result == VC_GRADIENT || spec->is_l2) {
        void *gx = outputs == 2 ? out[0] : vc_edge_line(tile, VC_SPARE_LINES);
        void *gy = outputs == 2 ? out[1] : vc_edge_line(tile, VC_SPARE_LINES + 1);
        l1_row(n, cols, VC_GRADIENT, side, middle, 0, gx, gy);
        if (outputs == 1) {
            l2_row(spec, gx, gy, cols, out[0]);
        }
    } else if (spec->result == VC_MAGNITUDE) {
        l1_row(n, cols, VC_MAGNITUDE, side, middle, 0, out[0], NULL);
    } else if (t->by_diagonals && t->streams) {
        sobel_map_row(n, cols, (int16_t)spec->whole_low, true, out[0]);
    } else if (t->by_diagonals) {
        sobel_map_row(n, cols, (int16_t)spec->whole_low, false, out[0]);
    } else {
        l1_row(n, cols, VC_THRESHOLD, side, middle, (int16_t)spec->whole_low, out[0], NULL);
    }
    for (int i = 0; i < outputs; i++) {
        vc_commit_result(tile, i, y, out[i]);
    }
}

/* For Canny, a pixel's key is 4 times its measure (|gx| + |gy| in 16 bits, or gx² + gy² in 32),
 * plus its sector. The bound between two sectors, |gx|·tan 22.5°, is never a whole number unless gx
 * is 0, so comparing with its floor is exact. */
VC_INLINE vc_i16s sectors_of(const slopes *g, int i) {
    const vc_i16s x = vc_absolute(g->x[i]);
    const vc_i16s y = vc_absolute(g->y[i]);
    const vc_i16s rise = (vc_i16s)vc_multiply_high((vc_u16s)x, 2 * VC_TAN_SECTOR);
    const vc_i16s diagonal = VC_FALLING - ((g->x[i] ^ g->y[i]) >> 15);
    const vc_i16s is_down = y - x - x > rise;
    return (y > rise) & ((diagonal & ~is_down) - is_down);
}

/* Fills the ring's keys for pixels −1 to cols of row y, from the line's start. */
VC_INLINE void key_row(const byte_tile *t, int64_t y) {
    const vc_edge_tile *tile = &t->tile;
    const int64_t count = tile->box.cols + 2;
    const neighborhood n = around(t, y);
    const bool is_l2 = tile->spec->is_l2;
    void *keys = vc_ring_line(tile, VC_RIDGE_LINES, y);
    int16_t *gx = vc_edge_line(tile, VC_SPARE_LINES);
    int16_t *gy = vc_edge_line(tile, VC_SPARE_LINES + 1);
    for (int64_t x = 0; !is_l2 && x < count; x += VC_VECTOR) {
        const slopes g = slopes_at(&n, x - 1, 1, 2);
        store_in_order((int16_t *)keys + x, l1_of(&g, 0) * 4 + sectors_of(&g, 0),
                       l1_of(&g, 1) * 4 + sectors_of(&g, 1));
    }
    for (int64_t x = 0; is_l2 && x < count; x += VC_VECTOR) {
        const slopes g = slopes_at(&n, x - 1, 1, 2);
        store_in_order(gx + x, g.x[0] * 4 + sectors_of(&g, 0), g.x[1] * 4 + sectors_of(&g, 1));
        store_in_order(gy + x, g.y[0], g.y[1]);
    }
    for (int64_t x = 0; is_l2 && x < count; x++) {
        const int16_t across = (int16_t)(gx[x] >> 2);
        ((int32_t *)keys)[x] = (across * across + gy[x] * gy[x]) * 4 + (gx[x] & 3);
    }
    vc_clear_outside(tile->spec, y, tile->box.col - 1, count, is_l2 ? 4 : 2, keys);
}

/* Non-maximum suppression on keys: a pixel's sector picks the neighbors whose keys it must exceed.
 * Where a tie is enough, 4 is taken from the neighbor's key. That may wrap around in the unused
 * lanes past the row's end, so it is unsigned. */
#define CLASSIFY(key)                                                                              \
    do {                                                                                           \
        const key *restrict above = vc_ring_line(tile, VC_RIDGE_LINES, y - 1);                     \
        const key *restrict row = vc_ring_line(tile, VC_RIDGE_LINES, y);                           \
        const key *restrict below = vc_ring_line(tile, VC_RIDGE_LINES, y + 1);                     \
        const key weak = (key)(4 * vc_max(tile->spec->whole_low, 0));                              \
        const key strong = (key)(4 * tile->spec->whole_high);                                      \
        for (int64_t x = 0; x < cols; x++) {                                                       \
            const key across = LARGER(row[x], (key)(row[x + 2] - 4U));                             \
            const key down = LARGER(above[x + 1], (key)(below[x + 1] - 4U));                       \
            const key falling = LARGER(above[x], below[x + 2]);                                    \
            const key rising = LARGER(above[x + 2], below[x]);                                     \
            const key straight = row[x + 1] & 1 ? down : across;                                   \
            const key diagonal = row[x + 1] & 1 ? rising : falling;                                \
            const key rival = row[x + 1] & 2 ? diagonal : straight;                                \
            const key own = (key)(row[x + 1] & ~3);                                                \
            const key level = own > strong ? VC_STRONG : VC_WEAK;                                  \
            classes[x] = (uint8_t)(own > LARGER(rival, weak) ? level : VC_NO_EDGE);                \
        }                                                                                          \
    } while (0)
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

VC_INLINE void classify_row(const vc_edge_tile *tile, int64_t y, uint8_t *restrict classes) {
    const int64_t cols = vc_round_up(tile->box.cols, 64);
    if (tile->spec->is_l2) {
        CLASSIFY(int32_t);
    } else {
        CLASSIFY(int16_t);
    }
}

/* Works down the tile's columns from `first` to `last`. Each stage runs one row later than it
 * could, so that it does not load what was only just stored. */
static void run_columns(const vc_edge_tile *tile, int64_t first, int64_t last, bool is_direct) {
    vc_box box = tile->box;
    box.col += first;
    box.cols = last - first;
    const vc_source *source = tile->source;
    const int64_t end = box.row + box.rows;
    byte_tile t = {.tile = *tile,
                   .spec = *tile->spec,
                   .source = *source,
                   .layer = vc_cell_at(&source->cells, box.layer, 0, 0),
                   .first_col = vc_locate(&source->x, box.col),
                   .is_direct = is_direct};
    t.tile.box = box;
    t.tile.spec = &t.spec;
    t.is_plain = source->cells.col_stride == 1 && box.cols >= VC_VECTOR &&
                 t.first_col + box.cols <= source->x.length;
    for (int64_t i = 0; i < 4; i++) {
        t.halo_cols[i] = vc_locate(&source->x, box.col + i - 2 + (i < 2 ? 0 : box.cols));
    }
    t.streams = box.cols >= 64 && tile->targets->cells.col_stride == 1 &&
                vc_outgrows_cache(tile->targets) && !t.spec.top;
    t.by_diagonals =
        t.spec.result == VC_THRESHOLD && !t.spec.is_l2 && t.spec.side == 1 && t.spec.middle == 2;
    vc_note_method(tile->context, t.by_diagonals ? "edge_diagonals" : "edge_bytes");
    for (int64_t y = box.row - 1; t.spec.result != VC_CANNY && y < end + 2; y++) {
        if (y <= end) {
            load_row(&t, y, 1);
        }
        if (y >= box.row + 2) {
            sobel_row(&t, y - 2);
        }
    }
    vc_end_streaming();
    uint8_t *classes = vc_edge_line(tile, VC_OUT_LINES);
    for (int64_t y = box.row - 2; t.spec.result == VC_CANNY && y < end + 4; y++) {
        if (y >= box.row + 4) {
            classify_row(&t.tile, y - 4, classes);
        }
        if (y < end + 2) {
            load_row(&t, y, 2);
        }
        if (y > box.row && y < end + 3) {
            key_row(&t, y - 2);
        }
        if (y >= box.row + 4) {
            VC_THIS_LEVEL(vc_pack_classes)(&t.tile, y - 4, classes);
        }
    }
}

/* The columns whose vectors lie wholly within the source's rows are read in place, and those at the
 * sides through the ring. Each part starts on a whole word of Canny's bit planes. */
void VC_THIS_LEVEL(vc_edges_of_bytes)(const vc_edge_tile *tile) {
    const vc_source *source = tile->source;
    const int64_t cols = tile->box.cols;
    const int64_t col = vc_locate(&source->x, tile->box.col);
    const int64_t room =
        source->x.length - col - (tile->spec->result == VC_CANNY ? VC_VECTOR + 2 : 1);
    const int64_t first = col < 2 ? 64 : 0;
    const int64_t last = room >= cols ? cols : room / 64 * 64;
    if (source->type != VICINAL_UINT8 || source->cells.col_stride != 1 ||
        last - first < LEAST_DIRECT_COLS) {
        run_columns(tile, 0, cols, false);
        return;
    }
    vc_note_method(tile->context, "edge_in_place");
    run_columns(tile, first, last, true);
    if (first > 0) {
        run_columns(tile, 0, first, false);
    }
    if (last < cols) {
        run_columns(tile, last, cols, false);
    }
}
