/* Quantiles of small windows, by quads (order.h). Sorting networks work on a row of quads at once,
 * in lines that hold one key of each. Invalid cells sort last. */
#include "ops/focal/order/cpu.h"

#define LANES (VC_RIBBON_BYTES / 2)

typedef struct key_line {
    _Alignas(64) char bytes[LANES * sizeof(uint64_t)];
} key_line;

/* Runs `statement` with Key as the unsigned type of `size` bytes. */
#define WITH_KEY(size, statement)                                                                  \
    switch (size) {                                                                                \
        KEY_CASE(uint8_t, statement)                                                               \
        KEY_CASE(uint16_t, statement)                                                              \
        KEY_CASE(uint32_t, statement)                                                              \
        KEY_CASE(uint64_t, statement)                                                              \
    default:                                                                                       \
        break;                                                                                     \
    }
#define KEY_CASE(type, statement)                                                                  \
    case sizeof(type): {                                                                           \
        typedef type Key __attribute__((may_alias));                                               \
        statement;                                                                                 \
        break;                                                                                     \
    }

VC_INLINE void exchange(char *restrict a, char *restrict b, int size) {
    WITH_KEY(
        size, for (int64_t i = 0; i < LANES; i++) {
            const Key first = ((Key *)a)[i];
            const Key second = ((Key *)b)[i];
            ((Key *)a)[i] = first < second ? first : second;
            ((Key *)b)[i] = first < second ? second : first;
        })
}

VC_INLINE void lower_to_greater(char *restrict found, const char *restrict a,
                                const char *restrict b, int size) {
    WITH_KEY(
        size, for (int64_t i = 0; i < LANES; i++) {
            const Key first = ((const Key *)a)[i];
            const Key second = ((const Key *)b)[i];
            const Key greater = first < second ? second : first;
            ((Key *)found)[i] = greater < ((Key *)found)[i] ? greater : ((Key *)found)[i];
        })
}

VC_INLINE void take_ranked(char *restrict to, const char *restrict from,
                           const uint8_t *restrict ranks, uint8_t rank, int size) {
    WITH_KEY(
        size, for (int64_t i = 0; i < LANES; i++) {
            ((Key *)to)[i] ^=
                (((Key *)to)[i] ^ ((const Key *)from)[i]) & (Key) - (Key)(ranks[i] == rank);
        })
}

/* Each list of lines has one of zeros before it. */
typedef struct sorting {
    const vc_order_setup *setup;
    const char *keys[2]; /* of the tile's even and odd columns */
    char *common, *own;
} sorting;

VC_INLINE void sort_lines(const sorting *s, int64_t corner, const int32_t *offsets,
                          const vc_network *network, char *lines, int size) {
    const int64_t line = (int64_t)LANES * size;
    for (int k = 0; k < network->items; k++) {
        const int64_t at = corner + offsets[k];
        memcpy(lines + k * line, s->keys[at & 1] + (at >> 1) * size, (size_t)line);
    }
    for (int k = 0; k < network->count; k++) {
        exchange(lines + network->exchanges[k][0] * line, lines + network->exchanges[k][1] * line,
                 size);
    }
}

VC_INLINE void find_rank(const sorting *s, int64_t rank, int size, char *restrict found) {
    const int64_t line = (int64_t)LANES * size;
    const vc_quads *quads = &s->setup->quads;
    memset(found, 0xff, (size_t)line);
    for (int64_t i = vc_max(rank + 1 - quads->common_count, 0);
         i <= vc_min(rank + 1, quads->own_count); i++) {
        lower_to_greater(found, s->common + (rank - i) * line, s->own + (i - 1) * line, size);
    }
}

static void count_valid(const vc_order_tile *t, int64_t corner) {
    uint8_t counts[VC_RIBBON_BYTES] = {0};
    for (uint32_t k = 0; t->has_holes && k < t->spec->cells; k++) {
        const uint8_t *valid = t->valid + corner + t->setup->moves.cells[k];
        for (int i = 0; i < VC_RIBBON_BYTES; i++) {
            counts[i] += valid[i];
        }
    }
    const uint32_t without_holes = t->has_holes ? 0 : t->spec->cells;
    uint32_t *restrict out = t->counts;
    for (int i = 0; i < VC_RIBBON_BYTES; i++) {
        out[i] = counts[i] + without_holes;
    }
}

/* Windows with invalid cells each need ranks of their own. Every rank that any lane needs is found
 * for all lanes. */
VC_INLINE void find_own_ranks(const vc_order_tile *t, const sorting *s, int odd, int size,
                              key_line found[2]) {
    const vc_quantile quantile = t->spec->quantile;
    uint8_t ranks[2][LANES];
    bool is_wanted[UINT8_MAX + 1] = {false};
    for (int64_t i = 0; i < LANES; i++) {
        const vc_position p = vc_position_of(quantile, t->counts[2 * i + odd]);
        ranks[0][i] = (uint8_t)p.low;
        ranks[1][i] = (uint8_t)(p.low + (p.share > 0));
    }
    for (int64_t i = 0; 2 * i + odd < t->tile.cols; i++) {
        is_wanted[ranks[0][i]] = is_wanted[ranks[1][i]] = true;
    }
    for (uint32_t rank = 0; rank < t->spec->cells; rank++) {
        if (is_wanted[rank]) {
            key_line keys;
            find_rank(s, rank, size, keys.bytes);
            take_ranked(found[0].bytes, keys.bytes, ranks[0], (uint8_t)rank, size);
            take_ranked(found[1].bytes, keys.bytes, ranks[1], (uint8_t)rank, size);
        }
    }
}

/* For the even (0) or odd (1) results of a row, the two values that its quantile lies between. */
VC_INLINE void find_values(const vc_order_tile *t, const sorting *s, int odd, vicinal_type type) {
    const int size = vc_type_size(type);
    const vc_position usual = vc_position_of(t->spec->quantile, t->spec->cells);
    const int sides = t->has_holes || usual.share > 0 ? 2 : 1;
    const bool picks_cell = t->spec->quantile.picks_cell;
    const vicinal_type target = t->grid->targets[0].type;
    key_line found[2];
    if (t->has_holes) {
        memset(found, 0, sizeof found);
        find_own_ranks(t, s, odd, size, found);
    }
    for (int side = 0; side < sides; side++) {
        double *restrict values = (double *)t->spare + side * t->setup->result_pitch + odd;
        if (!t->has_holes) {
            find_rank(s, usual.low + side, size, found[side].bytes);
        }
        for (int64_t i = 0; picks_cell && i < LANES; i++) {
            const uint64_t key = vc_read_bits(found[side].bytes + i * size, size);
            vc_write_bits(values + 2 * i, 8, vc_key_result(key, type, target));
        }
        for (int64_t i = 0; !picks_cell && i < LANES; i++) {
            values[2 * i] = vc_key_value(vc_read_bits(found[side].bytes + i * size, size), type);
        }
    }
}

VC_INLINE sorting begin_sorting(vc_order_tile *t, int size) {
    const vc_order_setup *setup = t->setup;
    const int64_t line = (int64_t)LANES * size;
    const int64_t pairs = t->cells / 2;
    const int64_t padded = pairs + setup->pitch / 2 + LANES;
    char *restrict even = memset(t->table, 0, (size_t)(2 * padded * size));
    char *restrict odd = even + padded * size;
    const uint64_t *restrict wide = t->keys;
    const uint8_t *restrict valid = t->valid;
    for (int64_t i = 0; i < pairs; i++) {
        vc_write_bits(even + i * size, size, wide[2 * i] | (valid[2 * i] - 1ULL));
        vc_write_bits(odd + i * size, size, wide[2 * i + 1] | (valid[2 * i + 1] - 1ULL));
    }
    memset(t->valid + t->cells, 0, VC_RIBBON_BYTES);
    memset(t->spare, 0, 2 * (size_t)setup->result_pitch * sizeof(double));
    char *common = memset(t->entries, 0, (size_t)line);
    char *own = memset(common + (setup->quads.common_count + 1) * line, 0, (size_t)line);
    return (sorting){setup, {even, odd}, common + line, own + line};
}

/* A tile for a network is one ribbon wide at most. */
VC_INLINE void sort_rows(vc_order_tile *t, vicinal_type type) {
    const vc_order_setup *setup = t->setup;
    const int size = vc_type_size(type);
    const sorting s = begin_sorting(t, size);
    for (int64_t row = 0; row < t->tile.rows; row++) {
        const int64_t corner = (row - row % 2) * setup->pitch;
        if (row % 2 == 0) {
            sort_lines(&s, corner, setup->quads.common, &setup->networks[0], s.common, size);
        }
        count_valid(t, row * setup->pitch);
        for (int odd = 0; odd < 2; odd++) {
            sort_lines(&s, corner, setup->quads.own[row % 2 * 2 + odd], &setup->networks[1], s.own,
                       size);
            find_values(t, &s, odd, type);
        }
        VC_THIS_LEVEL(vc_write_between)(t, row);
    }
}

void VC_THIS_LEVEL(vc_sort_windows)(vc_order_tile *t) {
#define SORT(type) sort_rows(t, type)
    VC_WITH_TYPE(t->grid->source.type, SORT)
#undef SORT
}
