/* The searches along lines, and the rows of results. */
#include "ops/objects/distance/cpu.h"
#include "ops/objects/rows.h"

#define LANES (VC_VECTOR / 4)
#define NONE INT64_MAX
#define STEP_BITS 9                /* a key has the ranking integer above the position */
#define MOST_KEYED ((1 << 22) - 1) /* of that integer */
#define STEPS_A_CELL 4             /* of vectors, beyond which the envelope is quicker */
#define RESTING_LINES 7            /* that go straight to the envelope after a search has failed */

typedef struct line_work {
    int32_t length;
    int32_t *offsets[2]; /* along the first axis, and in a volume along the second */
    int32_t *chosen;
    uint32_t *keys; /* with VC_SEARCHED_STEPS more on each side */
    int64_t *ranks;
    int32_t *positions, *starts; /* of the envelope's parabolas */
    int resting;
    bool has_searched, has_enveloped;
} line_work;

static line_work place_line(char *scratch, int64_t most) {
    const int64_t room = vc_round_up(most + 64, 64);
    int32_t *words = (int32_t *)scratch;
    return (line_work){.offsets = {words, words + room},
                       .chosen = words + 2 * room,
                       .keys = (uint32_t *)words + 3 * room + VC_SEARCHED_STEPS,
                       .ranks = (int64_t *)(words + 4 * room + 2 * VC_SEARCHED_STEPS),
                       .positions = words + 6 * room + 2 * VC_SEARCHED_STEPS,
                       .starts = words + 7 * room + 2 * VC_SEARCHED_STEPS};
}

/* The integer up to MOST_KEYED. Offsets beyond `reach` give that anyway. */
VC_INLINE uint32_t keyed_square(int32_t offset, int32_t reach, uint32_t weight) {
    const int32_t size = offset < 0 ? -offset : offset;
    const uint32_t limited = (uint32_t)(size < reach ? size : reach);
    return limited * limited * weight;
}

static void fill_keys(const line_work *l, const int64_t weights[2], int count) {
    uint32_t *restrict keys = l->keys;
    const int32_t length = l->length;
    const int32_t *restrict first = l->offsets[0];
    const int32_t *restrict second = l->offsets[count - 1];
    const uint32_t own[2] = {(uint32_t)weights[0], count > 1 ? (uint32_t)weights[1] : 0};
    const int32_t reach[2] = {(int32_t)sqrt(MOST_KEYED / (double)weights[0]) + 1,
                              (int32_t)sqrt(MOST_KEYED / (double)weights[count - 1]) + 1};
    for (int32_t i = 0; i < length; i++) {
        const uint32_t sum =
            keyed_square(first[i], reach[0], own[0]) + keyed_square(second[i], reach[1], own[1]);
        keys[i] = (sum < MOST_KEYED ? sum : MOST_KEYED) << STEP_BITS;
    }
    for (int32_t i = 0; i < VC_SEARCHED_STEPS + LANES; i++) {
        keys[length + i] = MOST_KEYED << STEP_BITS;
    }
    for (int32_t i = 1; i <= VC_SEARCHED_STEPS; i++) {
        keys[-i] = MOST_KEYED << STEP_BITS;
    }
}

/* Beyond `most`, any position will do. False if it would take too long. */
static bool search_line(const line_work *l, uint32_t weight, int64_t most) {
    const uint32_t *keys = l->keys;
    vc_u32s lanes;
    int64_t budget = (int64_t)STEPS_A_CELL * l->length + VC_SEARCHED_STEPS;
    for (int i = 0; i < LANES; i++) {
        lanes[i] = (uint32_t)i;
    }
    for (int32_t x = 0; x < l->length; x += LANES) {
        const vc_u32s inside = (vc_u32s)(lanes < (uint32_t)(l->length - x));
        vc_vector best = (vc_vector)(((vc_u32s)vc_load(keys + x) + VC_SEARCHED_STEPS) & inside);
        for (uint32_t step = 1;; step += 4, budget -= 4) {
            /* A key at its ceiling settles nothing, however far the search has come. */
            const uint32_t reached = (uint32_t)vc_min(weight * step * step, MOST_KEYED);
            if (reached > most ||
                !vc_has_bits((vc_vector)((vc_u32s)best >> STEP_BITS >= reached))) {
                break;
            }
            if (budget < 0 || step + 3 >= VC_SEARCHED_STEPS ||
                weight * (step + 3) * (step + 3) >= MOST_KEYED) {
                return false;
            }
            VC_UNROLL for (uint32_t k = 0; k < 4; k++) {
                const uint32_t at = step + k;
                const uint32_t cost = (weight * at * at << STEP_BITS) + VC_SEARCHED_STEPS;
                const vc_u32s left = (vc_u32s)vc_load(keys + x - at) + (cost - at);
                const vc_u32s right = (vc_u32s)vc_load(keys + x + at) + (cost + at);
                best = vc_least(best, vc_least((vc_vector)left, (vc_vector)right, 4), 4);
            }
        }
        vc_store(l->chosen + x, (vc_vector)(((vc_u32s)best & ((1 << STEP_BITS) - 1)) + lanes +
                                            (uint32_t)(x - VC_SEARCHED_STEPS)));
    }
    return true;
}

static void envelop_line(const line_work *l, const int64_t weights[2], int count, int64_t weight) {
    int64_t *restrict ranks = l->ranks;
    int32_t *restrict positions = l->positions;
    int32_t *restrict starts = l->starts;
    const int64_t length = l->length;
    for (int64_t i = 0; i < length; i++) {
        const bool exists = vc_is_offset(l->offsets[0][i]);
        const int64_t first = exists ? l->offsets[0][i] : 0;
        const int64_t second = count > 1 ? l->offsets[1][i] : 0;
        ranks[i] = exists ? weights[0] * first * first + weights[1] * second * second : NONE;
    }
    int64_t top = -1;
    for (int64_t q = 0; q < length; q++) {
        int64_t start = 0;
        for (; ranks[q] != NONE && top >= 0; top--) {
            const int64_t p = positions[top];
            const int64_t lead = ranks[q] - ranks[p] + weight * (q - p) * (q + p);
            const int64_t slope = 2 * weight * (q - p); /* q wins at x if slope · x > lead */
            if (slope * starts[top] <= lead) {
                start = lead / slope + 1;
                break;
            }
        }
        if (ranks[q] != NONE && start < length) {
            positions[++top] = (int32_t)q;
            starts[top] = (int32_t)start;
        }
    }
    for (int64_t x = length - 1; x >= 0; x--) {
        l->chosen[x] = top < 0 ? (int32_t)x : positions[top];
        top -= top >= 0 && starts[top] == x;
    }
}

/* Chooses a position for each cell of a line along `axis`, from the offsets along `count` axes. */
static void choose(const vc_distance_work *w, line_work *l, int axis, int count) {
    const int64_t weights[2] = {w->d.weights[w->d.axis], w->d.weights[VC_Y]};
    const int64_t weight = w->d.weights[axis];
    if (vc_max(vc_max(weights[0], weights[1]), weight) < 1 << 14 && --l->resting < 0) {
        fill_keys(l, weights, count);
        if (search_line(l, (uint32_t)weight, w->most)) {
            l->resting = 0;
            l->has_searched = true;
            return;
        }
        l->resting = RESTING_LINES;
    }
    l->has_enveloped = true;
    envelop_line(l, weights, count, weight);
}

static void report(const vc_distance_work *w, const line_work *l) {
    if (l->has_searched) {
        vc_note_method(w->context, "distance_search");
    }
    if (l->has_enveloped) {
        vc_note_method(w->context, "distance_envelope");
    }
}

/* `along` and `across` are the offsets of the chosen positions. */
VC_INLINE void find_distances(const vc_distances *shared, const int32_t *restrict chosen,
                              const int32_t *restrict along, const int32_t *restrict across,
                              bool is_deep, int size, char *restrict results) {
    const vc_distances d = *shared;
    const int32_t first = (int32_t)d.targets->box.col;
    const int32_t count = (int32_t)d.targets->box.cols;
    for (int32_t i = 0; i < count; i++) {
        const int32_t dx = chosen[first + i] - (first + i);
        const double square =
            vc_flat_square(&d, is_deep ? along[i] : 0, is_deep ? across[i] : along[i], dx);
        const double distance =
            vc_limited_root(&d, square + (vc_is_offset(along[i]) ? 0 : INFINITY));
        vc_write_bits(results + (int64_t)i * size, size,
                      size == 4 ? vc_float_bits((float)distance) : vc_double_bits(distance));
    }
}

/* The envelope's arrays are free again, and serve as buffers. */
static void finish_row(const vc_distance_work *w, const line_work *l, int32_t z, int32_t y) {
    const vc_distances *d = &w->d;
    const vc_box *box = &d->targets->box;
    const bool is_deep = d->axis == VC_Z;
    const int32_t first = (int32_t)box->col;
    const int32_t *restrict chosen = l->chosen + first;
    int32_t *const gathered[2] = {l->positions, l->starts};
    for (int k = 0; k <= is_deep; k++) {
        int32_t *restrict to = gathered[k];
        const int32_t *restrict from = l->offsets[k];
        for (int64_t i = 0, count = box->cols; i < count; i++) {
            to[i] = from[chosen[i]];
        }
    }
    char *results = vc_target_row(d->targets, z, y, first, l->ranks);
    const int size = vc_type_size(d->targets->type);
    if (size == 4 && !is_deep) {
        find_distances(d, l->chosen, gathered[0], gathered[1], false, 4, results);
    } else if (size == 4) {
        find_distances(d, l->chosen, gathered[0], gathered[1], true, 4, results);
    } else if (!is_deep) {
        find_distances(d, l->chosen, gathered[0], gathered[1], false, 8, results);
    } else {
        find_distances(d, l->chosen, gathered[0], gathered[1], true, 8, results);
    }
    vc_target_commit(d->targets, z, y, first, results, box->cols);
    for (int32_t i = 0; d->target_count > 1 && i < box->cols; i++) {
        vc_nearest found = {INFINITY, z + (is_deep ? gathered[0][i] : 0), y + gathered[is_deep][i],
                            chosen[i]};
        if (vc_is_offset(gathered[0][i]) &&
            vc_flat_square(d, found.z - z, found.y - y, found.x - first - i) <= d->most) {
            found.distance = 0;
        }
        vc_write_bits(vc_target_at(d->targets + 1, z, y, first + i),
                      vc_type_size(d->targets[1].type), vc_nearest_bits(d, &found));
    }
    uint64_t *missing = (uint64_t *)l->starts;
    if (vc_may_miss(&d->field.source)) {
        VC_THIS_LEVEL(vc_mark_members)
        (&d->field, z, y, first, box->cols, (char *)l->ranks, (uint64_t *)l->chosen, missing);
        for (int32_t word = 0; 64 * (int64_t)word < box->cols; word++) {
            for (uint64_t rest = missing[word]; rest; rest &= rest - 1) {
                vc_store_nearest(d, z, y, first + 64 * word + vc_lowest_bit(rest),
                                 &(vc_nearest){.distance = NAN});
            }
        }
    }
}

static void fill_offsets(const vc_distance_work *w, int64_t line, int32_t at,
                         int32_t *restrict offsets) {
    const vc_bands bands = w->bands;
    const int64_t lines = w->d.lines;
    for (int64_t x = 0, cols = w->d.field.sides[VC_X]; x < cols; x++) {
        offsets[x] = vc_offset_along(&bands, lines, line + x, at);
    }
}

void VC_THIS_LEVEL(vc_plane_distances)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_distance_work *w = argument;
    const vc_box box = vc_box_piece(&w->d.targets->box, 1, w->rows, VC_FAR, index);
    line_work l = place_line(worker->scratch, w->d.field.sides[VC_X]);
    l.length = w->d.field.sides[VC_X];
    for (int32_t y = (int32_t)box.row; y < box.row + box.rows; y++) {
        fill_offsets(w, 0, y, l.offsets[0]);
        choose(w, &l, VC_X, 1);
        finish_row(w, &l, 0, y);
    }
    report(w, &l);
}

void VC_THIS_LEVEL(vc_layer_distances)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_distance_work *w = argument;
    const vc_box *box = &w->d.targets->box;
    const int32_t z = (int32_t)(box->layer + index);
    const int32_t rows = w->d.field.sides[VC_Y];
    const int32_t cols = w->d.field.sides[VC_X];
    const int64_t pitch = vc_offset_pitch(cols);
    line_work l = place_line(worker->scratch, vc_max(rows, cols));
    int32_t *along = (int32_t *)(worker->scratch + vc_line_bytes(vc_max(rows, cols)));
    int32_t *across = along + rows * pitch;
    for (int32_t y = 0; y < rows; y++) {
        fill_offsets(w, (int64_t)y * cols, z, along + y * pitch);
    }
    l.length = rows;
    for (int32_t x = 0; x < cols && (x % 64 || !vc_worker_cancelled(worker)); x++) {
        for (int32_t y = 0; y < rows; y++) {
            l.offsets[0][y] = along[y * pitch + x];
        }
        choose(w, &l, VC_Y, 1);
        for (int32_t y = 0; y < rows; y++) {
            along[y * pitch + x] = l.offsets[0][l.chosen[y]];
            across[y * pitch + x] = l.chosen[y] - y;
        }
    }
    l.length = cols;
    for (int32_t y = (int32_t)box->row; y < box->row + box->rows && !vc_worker_cancelled(worker);
         y++) {
        l.offsets[0] = along + y * pitch;
        l.offsets[1] = across + y * pitch;
        choose(w, &l, VC_X, 2);
        finish_row(w, &l, z, y);
    }
    report(w, &l);
}
