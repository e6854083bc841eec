/* Numbers a tile's values in ascending order. Keys are first cut down to the bits in which they
 * differ. If few are left, as for classes and whole numbers of any type, a table numbers them; else
 * a radix sort does. */
#include "ops/focal/order/cpu.h"

#define MOST_DIGIT_BITS 11
#define FEW_KEYS 28 /* for each byte of a cell */

typedef struct key_range {
    uint64_t least, greatest; /* `greatest` is counted from `least`, and shifted */
    int shift;
} key_range;

/* Also gives each invalid cell the key of a valid one, so that it does not widen the range. */
static key_range find_key_range(const vc_order_tile *t) {
    const int64_t cells = t->cells;
    const uint8_t *restrict valid = t->valid;
    const uint8_t *any = memchr(valid, 1, (size_t)cells);
    uint64_t *restrict keys = t->keys;
    const uint64_t first = any ? keys[any - valid] : 0;
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    uint64_t differing = 0;
    for (int64_t i = 0; i < cells; i++) {
        const uint64_t key = keys[i] = first ^ ((keys[i] ^ first) & -(uint64_t)valid[i]);
        least = vc_min(least, (int64_t)(key ^ 1ULL << 63));
        greatest = vc_max(greatest, (int64_t)(key ^ 1ULL << 63));
        differing |= key ^ first;
    }
    const int shift = differing ? vc_lowest_bit(differing) : 0;
    return (key_range){(uint64_t)least ^ 1ULL << 63,
                       ((uint64_t)greatest - (uint64_t)least) >> shift, shift};
}

bool VC_THIS_LEVEL(vc_has_few_keys)(vc_order_tile *t) {
    return find_key_range(t).greatest < FEW_KEYS * (uint64_t)vc_type_size(t->grid->source.type);
}

static void rank_by_table(vc_order_tile *t, key_range range) {
    const int64_t cells = t->cells;
    uint32_t *restrict ids = t->ids;
    uint32_t *restrict table = memset(t->table, 0, (range.greatest + 1) * sizeof *table);
    uint64_t *restrict keys = t->keys;
    for (int64_t i = 0; i < cells; i++) {
        ids[i] = (uint32_t)((keys[i] - range.least) >> range.shift);
    }
    for (int64_t i = 0; i < cells; i++) {
        table[ids[i]] = 1;
    }
    uint32_t count = 0;
    bool has_gaps = false;
    for (uint64_t value = 0; value <= range.greatest; value++) {
        const uint32_t is_there = table[value];
        table[value] = count;
        keys[count] = range.least + (value << range.shift);
        has_gaps |= is_there && count != value;
        count += is_there;
    }
    for (int64_t i = 0; has_gaps && i < cells; i++) {
        ids[i] = table[ids[i]];
    }
    t->count = count;
}

/* Sorts by `bits` bits from the 32nd up, stably. Gives the array that holds the result. */
static uint64_t *sort_entries(uint64_t *from, uint64_t *to, int64_t count, int bits,
                              uint32_t *table) {
    const int passes = (int)vc_ceil_div(bits, MOST_DIGIT_BITS);
    const int width = (int)vc_ceil_div(bits, passes);
    const uint64_t mask = (1U << width) - 1;
    memset(table, 0, 3 * sizeof *table << width);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t digits = from[i] >> 32;
        table[digits & mask]++;
        table[mask + 1 + (digits >> width & mask)]++;
        table[2 * (mask + 1) + (digits >> 2 * width & mask)]++;
    }
    for (int pass = 0; pass < passes; pass++) {
        uint32_t *starts = table + (pass << width);
        for (uint32_t digit = 0, sum = 0; digit <= mask; digit++) {
            sum += starts[digit];
            starts[digit] = sum - starts[digit];
        }
        for (int64_t i = 0; i < count; i++) {
            to[starts[from[i] >> (32 + pass * width) & mask]++] = from[i];
        }
        uint64_t *const sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* An entry has 32 bits of a key in its upper half, and its cell's index in its lower half. Longer
 * keys are sorted by each half. */
static void rank_by_sorting(vc_order_tile *t, key_range range) {
    const int bits = vc_bit_length(range.greatest);
    const uint64_t *keys = t->keys;
    uint32_t *restrict ids = t->ids;
    uint64_t *entries = t->entries;
    int64_t count = 0;
    for (int64_t i = 0, cells = t->cells; i < cells; i++) {
        entries[count] = (keys[i] - range.least) >> range.shift << 32 | (uint64_t)i;
        count += t->valid[i];
    }
    entries = sort_entries(entries, t->spare, count, (int)vc_min(bits, 32), t->table);
    if (bits > 32 && !vc_worker_cancelled(t->worker)) {
        for (int64_t i = 0; i < count; i++) {
            const uint32_t at = (uint32_t)entries[i];
            entries[i] = (keys[at] - range.least) >> range.shift >> 32 << 32 | at;
        }
        entries = sort_entries(entries, entries == t->spare ? t->entries : t->spare, count,
                               bits - 32, t->table);
    }
    const bool is_unique = t->is_unique = vc_is_quantile(t->spec->stat);
    uint64_t *const sorted = entries == t->spare ? t->entries : t->spare;
    uint64_t last = ~keys[(uint32_t)entries[0]];
    uint32_t next = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t key = keys[(uint32_t)entries[i]];
        next += is_unique | (key != last);
        ids[(uint32_t)entries[i]] = next - 1;
        sorted[next - 1] = last = key;
    }
    memcpy(t->keys, sorted, next * sizeof *sorted);
    t->count = next;
}

VC_INLINE void keys_to_values(uint64_t *restrict keys, int64_t count, vicinal_type type) {
    for (int64_t i = 0; i < count; i++) {
        keys[i] = vc_double_bits(vc_key_value(keys[i], type));
    }
}

void VC_THIS_LEVEL(vc_rank_keys)(vc_order_tile *t) {
    const vicinal_type type = t->grid->source.type;
    const bool is_whole = !memchr(t->valid, 0, (size_t)t->cells);
    const key_range range =
        is_whole && vc_type_size(type) == 1 ? (key_range){0, UINT8_MAX, 0} : find_key_range(t);
    if (range.greatest < (uint64_t)vc_max(VC_TABLE_FOR_A_CELL * t->cells, 256)) {
        rank_by_table(t, range);
    } else {
        rank_by_sorting(t, range);
    }
    const uint32_t count = t->count;
    const uint8_t *restrict valid = t->valid;
    uint32_t *restrict ids = t->ids;
    for (int64_t i = 0, cells = is_whole ? 0 : t->cells; i < cells; i++) {
        ids[i] = count ^ ((ids[i] ^ count) & -(uint32_t)valid[i]);
    }
    t->keys[count] = t->keys[0]; /* for windows without a cell */
    const bool gives_cells = vicinal_stat_is_cell(t->spec->stat) || t->picks_cells;
    if (vc_is_quantile(t->spec->stat) && !gives_cells) {
#define TO_VALUES(type) keys_to_values(t->keys, count + 1, type)
        VC_WITH_TYPE(type, TO_VALUES)
#undef TO_VALUES
    }
    for (uint32_t i = 0; gives_cells && i <= count; i++) {
        t->keys[i] = vc_key_result(t->keys[i], type, t->grid->targets[0].type);
    }
}

void VC_THIS_LEVEL(vc_make_unique)(vc_order_tile *t) {
    const uint32_t count = t->count;
    const int64_t cells = t->cells;
    uint32_t *restrict ids = t->ids;
    uint32_t *restrict starts = memset(t->table, 0, (count + (size_t)1) * sizeof *starts);
    const uint64_t *restrict values =
        memcpy(t->entries, t->keys, (count + (size_t)1) * sizeof *values);
    for (int64_t i = 0; i < cells; i++) {
        starts[ids[i]]++;
    }
    for (uint32_t id = 0, sum = 0; id <= count; id++) {
        sum += starts[id];
        starts[id] = sum - starts[id];
    }
    for (int64_t i = 0; i < cells; i++) {
        const uint32_t id = ids[i];
        t->keys[ids[i] = starts[id]] = values[id];
        starts[id] += id != count;
    }
    t->count = starts[count];
    t->is_unique = true;
}
