/* The passes of transform.h over a tile. The rows are transformed a vector's worth at a time, as
 * the lanes of their transpose, and the columns a panel at a time. */
#include "sums/cpu/cpu.h"
#include "sums/transform/residues.h"

#define PANELS_AHEAD 2

/* The room that vc_line_bytes counts. */
typedef struct transform_lines {
    vc_u32s *rows, *turned;
    int64_t pitch; /* of the rows, in vectors */
    uint64_t *sums;
} transform_lines;

static transform_lines lines_in(const vc_transform *t, char *room) {
    const int64_t pitch = t->cols / VC_LANES + 1;
    vc_u32s *turned = (vc_u32s *)room + VC_LANES * pitch;
    return (transform_lines){(vc_u32s *)room, turned, pitch, (uint64_t *)(turned + t->cols)};
}

static vc_u32s *panel_at(const vc_transform *t, char *plane, int64_t panel) {
    return (vc_u32s *)(plane + panel * (t->rows * VC_VECTOR + VC_PANEL_GAP));
}

static void prefetch_square(const vc_transform *t, char *plane, int64_t panel, int64_t row) {
    for (int64_t at = 0; panel < t->cols / VC_LANES && at < VC_LANES * VC_VECTOR;
         at += VC_CACHE_LINE) {
        __builtin_prefetch((const char *)(panel_at(t, plane, panel) + row) + at, 0, 2);
    }
}

/* Puts the transform of the lines' rows into the plane, from `row` on. */
static void transform_rows(const vc_transform *t, const transform_lines *l, char *plane,
                           int64_t row) {
    for (int64_t i = 0; i < t->cols / VC_LANES; i++) {
        vc_transpose_square(l->rows + i, l->pitch, l->turned + i * VC_LANES, 1);
    }
    vc_forward(l->turned, t->cols, 0, t->forward);
    for (int64_t i = 0; i < t->cols / VC_LANES; i++) {
        prefetch_square(t, plane, i + PANELS_AHEAD, row);
        vc_transpose_square(l->turned + i * VC_LANES, 1, panel_at(t, plane, i) + row, 1);
    }
}

static void restore_rows(const vc_transform *t, const transform_lines *l, char *plane, int64_t row,
                         int64_t cols) {
    for (int64_t i = 0; i < t->cols / VC_LANES; i++) {
        prefetch_square(t, plane, i + PANELS_AHEAD, row);
        vc_transpose_square(panel_at(t, plane, i) + row, 1, l->turned + i * VC_LANES, 1);
    }
    vc_inverse(l->turned, t->cols, 0, t->inverse);
    for (int64_t i = 0; i < vc_ceil_div(cols, VC_LANES); i++) {
        vc_transpose_square(l->turned + i * VC_LANES, 1, l->rows + i, l->pitch);
    }
}

/* A convolution reads backward, so the runs lie at the negatives of their places. */
void VC_THIS_LEVEL(vc_spectrum_rows)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_spectrum_job *job = argument;
    const vc_transform *t = job->transform;
    const vc_footprint *footprint = job->footprint;
    const transform_lines l = lines_in(t, worker->scratch);
    for (int64_t first = index * VC_MOST_LANES; first < (index + 1) * VC_MOST_LANES;
         first += VC_LANES) {
        memset(l.rows, 0, (size_t)(VC_LANES * l.pitch) * sizeof *l.rows);
        for (int32_t i = 0; i < footprint->pair_count; i++) {
            const vc_corner_pair run = footprint->pairs[i];
            const int64_t row = (-run.row & (t->rows - 1)) - first;
            for (int64_t x = vc_min(run.plus, run.minus) + 1;
                 row >= 0 && row < VC_LANES && x <= vc_max(run.plus, run.minus); x++) {
                uint32_t *cell = (uint32_t *)(l.rows + row * l.pitch) + (-x & (t->cols - 1));
                *cell =
                    (*cell + (run.plus > run.minus ? job->entering : VC_PRIME - job->entering)) %
                    VC_PRIME;
            }
        }
        transform_rows(t, &l, t->spectrum, first);
    }
}

void VC_THIS_LEVEL(vc_spectrum_columns)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_transform *t = ((const vc_spectrum_job *)argument)->transform;
    (void)worker;
    for (int64_t i = 0; i < VC_MOST_LANES / VC_LANES; i++) {
        vc_u32s *panel = panel_at(t, t->spectrum, index * (VC_MOST_LANES / VC_LANES) + i);
        vc_forward(panel, t->rows, 0, t->forward);
        for (int64_t y = 0; y < t->rows; y++) {
            panel[y] = vc_reduced(vc_reduced(panel[y], 2 * VC_PRIME), VC_PRIME);
        }
    }
}

/* One pass, which takes the bits of the digits from `shift` up. */
typedef struct piece_pass {
    vc_tile_work *work;
    const vc_transform *transform;
    transform_lines lines;
    vc_digit_source *source;
    void *state;
    char *sums;
    int lane, shift;
    uint64_t bias; /* half of each piece's range so far, so that small negative digits end too */
    uint64_t rest; /* 0 if no digit has more pieces */
} piece_pass;

VC_INLINE uint64_t digit_at(const char *digits, int64_t i, int lane) {
    return lane == 4 ? (uint64_t)(int32_t)vc_read_bits(digits + 4 * i, 4)
                     : vc_read_bits(digits + 8 * i, 8);
}

/* The bias adds nothing to a change, since as many cells leave a window as enter it. */
VC_INLINE void cut_pieces(piece_pass *p, const char *restrict digits, int lane,
                          uint32_t *restrict pieces) {
    const int64_t width = p->work->width;
    const uint64_t bias = p->bias;
    const int shift = p->shift;
    const uint64_t mask = vc_bit_range(0, p->transform->piece_bits);
    uint64_t all = 0;
    for (int64_t i = 0; i < width; i++) {
        const uint64_t bits = (digit_at(digits, i, lane) + bias) >> shift;
        all |= bits;
        pieces[i] = (uint32_t)(bits & mask);
    }
    p->rest |= all & ~mask;
    memset(pieces + width, 0, (size_t)(p->transform->cols - width) * sizeof *pieces);
}

/* Adds the spans that lie in input row i to the first row of sums. */
VC_INLINE void add_spans(const piece_pass *p, const char *digits, int64_t i, int32_t *span,
                         int lane) {
    const vc_footprint *footprint = p->work->footprint;
    uint64_t *restrict running = p->lines.sums;
    char *restrict sums = p->sums;
    uint64_t total = 0;
    for (int64_t x = 0, width = p->work->width;
         i <= 2 * (int64_t)footprint->reach_rows && x < width; x++) {
        running[x] = total += digit_at(digits, x, lane);
    }
    for (; *span < footprint->span_count && footprint->spans[*span].dy + footprint->reach_rows == i;
         ++*span) {
        const vc_corner_pair ends = vc_span_ends(footprint, footprint->spans[*span]);
        for (int64_t x = 0, cols = p->work->tile.cols; x < cols; x++) {
            vc_write_bits(sums + x * lane, lane,
                          vc_read_bits(sums + x * lane, lane) + running[x + ends.plus] -
                              running[x + ends.minus]);
        }
    }
}

/* These three give false when the call was cancelled. */
static bool load_pieces(piece_pass *p) {
    vc_tile_work *work = p->work;
    int32_t span = 0;
    for (int64_t i = 0; i < vc_round_up(work->height, VC_LANES); i++) {
        uint32_t *pieces = (uint32_t *)(p->lines.rows + i % VC_LANES * p->lines.pitch);
        if (i < work->height) {
            const char *digits = p->source(work, work->top + i, p->lane, p->state);
            vc_prefetcher ahead = vc_prefetcher_for(work->source, work->tile.layer,
                                                    work->top + i + 2, work->left, 1, work->width);
            vc_prefetch(&ahead, work->width);
            p->lane == 4 ? cut_pieces(p, digits, 4, pieces) : cut_pieces(p, digits, 8, pieces);
            if (p->shift == 0) {
                p->lane == 4 ? add_spans(p, digits, i, &span, 4)
                             : add_spans(p, digits, i, &span, 8);
            }
            if (!work->has_centers) {
                VC_THIS_LEVEL(vc_note_row)(work, work->top + i, work->spec->has_classes);
            }
        } else {
            memset(pieces, 0, (size_t)p->transform->cols * sizeof *pieces);
        }
        if (i % VC_LANES == VC_LANES - 1) {
            transform_rows(p->transform, &p->lines, work->table, i + 1 - VC_LANES);
            if (vc_worker_cancelled(work->worker)) {
                return false;
            }
        }
    }
    work->has_centers = true;
    return true;
}

static bool convolve_columns(const piece_pass *p) {
    const vc_transform *t = p->transform;
    const int64_t loaded = vc_round_up(p->work->height, VC_LANES);
    const vc_u32s primes = vc_primes();
    for (int64_t i = 0; i < t->cols / VC_LANES; i++) {
        vc_u32s *panel = panel_at(t, p->work->table, i);
        const vc_u32s *spectrum = panel_at(t, t->spectrum, i);
        memset(panel + loaded, 0, (size_t)(t->rows - loaded) * sizeof *panel);
        vc_forward(panel, t->rows, 0, t->forward);
        for (int64_t y = 0; y < t->rows; y++) {
            panel[y] = vc_residue_product(panel[y], spectrum[y], primes);
        }
        vc_inverse(panel, t->rows, 0, t->inverse);
        if (vc_worker_cancelled(p->work->worker)) {
            return false;
        }
    }
    return true;
}

/* `totals` are this piece's changes so far. The first piece starts from the first row of sums. */
VC_INLINE void add_changes(const piece_pass *p, const uint32_t *restrict changes, int lane,
                           char *out) {
    uint64_t *restrict totals = p->lines.sums;
    const char *before = p->shift ? out : p->sums;
    const int shift = p->shift;
    VC_INDEPENDENT for (int64_t x = 0, cols = p->work->tile.cols; x < cols; x++) {
        const uint32_t residue = changes[x] < VC_PRIME ? changes[x] : changes[x] - VC_PRIME;
        totals[x] += (uint64_t)(int32_t)(residue > VC_PRIME / 2 ? residue - VC_PRIME : residue);
        vc_write_bits(out + x * lane, lane,
                      vc_read_bits(before + x * lane, lane) + (totals[x] << shift));
    }
}

static bool add_up_changes(const piece_pass *p) {
    const vc_tile_work *work = p->work;
    memset(p->lines.sums, 0, (size_t)work->tile.cols * sizeof *p->lines.sums);
    for (int64_t i = 0; i + 1 < work->tile.rows; i++) {
        const uint32_t *changes = (const uint32_t *)(p->lines.rows + i % VC_LANES * p->lines.pitch);
        char *out = p->sums + (i + 1) * work->layout->sums_pitch * p->lane;
        if (i % VC_LANES == 0) {
            restore_rows(p->transform, &p->lines, work->table, i, work->tile.cols);
            if (vc_worker_cancelled(work->worker)) {
                return false;
            }
        }
        p->lane == 4 ? add_changes(p, changes, 4, out) : add_changes(p, changes, 8, out);
    }
    return true;
}

int VC_THIS_LEVEL(vc_sum_by_transform)(vc_tile_work *work, double largest, vc_digit_source *source,
                                       void *state, void *plane) {
    const vc_transform *t = &work->layout->transform;
    piece_pass p = {work,
                    t,
                    lines_in(t, work->table + vc_plane_bytes(t)),
                    source,
                    state,
                    plane,
                    largest == VC_ANY_64_BITS ? 8 : 4,
                    .rest = 1};
    memset(plane, 0, (size_t)(work->layout->sums_pitch * p.lane));
    for (; p.rest && p.shift < 8 * p.lane; p.shift += t->piece_bits) {
        p.bias += 1ULL << (t->piece_bits - 1) << p.shift;
        p.rest = 0;
        if (!load_pieces(&p) || !convolve_columns(&p) || !add_up_changes(&p)) {
            return 0;
        }
    }
    vc_note_method(work->context, "window_transform");
    return p.lane;
}
