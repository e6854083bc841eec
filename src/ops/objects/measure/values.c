/* The statistics of an object's values. Its bins are added up as long integers in the least of
 * their units, so the sum and the spread n·Σx² − (Σx)² are exact until they are rounded. */
#include "ops/focal/moments/arithmetic.h"
#include "ops/objects/measure/table.h"

#define MOST_WORDS 40 /* of a sum */

/* Adds ±from · 2^shift to an integer in two's complement. */
static void add_shifted(vc_counter *to, int length, const vc_counter *from, int words, int shift,
                        bool subtracts) {
    vc_uint128 carry = subtracts;
    for (int i = 0; i + shift / 64 < length; i++) {
        const vc_counter low = i > 0 && i <= words ? from[i - 1] : 0;
        const vc_counter word =
            (i < words ? from[i] : 0) << shift % 64 | low >> 1 >> (63 - shift % 64);
        carry += (vc_uint128)to[i + shift / 64] + (subtracts ? ~word : word);
        to[i + shift / 64] = (vc_counter)carry;
        carry >>= 64;
    }
}

static void add_product(vc_counter *to, int length, const vc_counter *from, int words,
                        vc_counter factor, int at, bool subtracts) {
    vc_counter product[2 * MOST_WORDS + 1];
    vc_uint128 carry = 0;
    for (int i = 0; i <= words; i++) {
        carry += i < words ? (vc_uint128)from[i] * factor : 0;
        product[i] = (vc_counter)carry;
        carry >>= 64;
    }
    add_shifted(to, length, product, words + 1, 64 * at, subtracts);
}

/* Its leading 63 or 64 bits are taken, of which the last is set if any lower bit is. */
static vc_spread round_spread(const vc_counter *words, int length, int unit) {
    while (length > 1 && !words[length - 1]) {
        length--;
    }
    const int spare = length > 1 ? (64 - vc_bit_length(words[length - 1])) / 2 * 2 : 0;
    const vc_counter next = length > 1 ? words[length - 2] : 0;
    uint64_t leading =
        words[length - 1] << spare | next >> 1 >> (63 - spare) | (next << spare != 0);
    for (int i = 0; i < length - 2; i++) {
        leading |= words[i] != 0;
    }
    return (vc_spread){(double)leading, unit + 32 * (length - 1) - spare / 2};
}

static bool is_zero(const vc_value_entry *e) {
    return !(e->squares[0] | e->squares[1] | e->squares[2]);
}

static int unit_of(const vc_value_entry *e) { return (int)(uint32_t)e->key - VC_UNIT_BIAS; }

/* The first and the last entry have values other than 0. */
static void find_moments(const vc_value_entry *entries, int count, vc_counter cells,
                         vc_object_row *row) {
    const int unit = unit_of(entries);
    const int length = (unit_of(&entries[count - 1]) - unit) / 64 + 3;
    vc_counter sum[MOST_WORDS] = {0};
    vc_counter squares[2 * MOST_WORDS] = {0};
    for (const vc_value_entry *e = entries; e < entries + count; e++) {
        const bool is_negative = e->sum[1] >> 63;
        vc_counter size[2] = {0};
        add_shifted(size, 2, e->sum, 2, 0, is_negative);
        add_shifted(sum, length, size, 2, unit_of(e) - unit, is_negative);
        add_shifted(squares, 2 * length, e->squares, 3, 2 * (unit_of(e) - unit), false);
    }
    const bool is_negative = sum[length - 1] >> 63;
    vc_counter size[MOST_WORDS] = {0};
    vc_counter spread[2 * MOST_WORDS] = {0};
    add_shifted(size, length, sum, length, 0, is_negative);
    add_product(spread, 2 * length, squares, 2 * length, cells, 0, false);
    vc_exact exact;
    vc_exact_clear(&exact);
    for (int i = 0; i < length; i++) {
        add_product(spread, 2 * length, size, length, size[i], i, true);
        const int spare = (int)vc_max(VC_LEAST_EXPONENT - unit - 64 * i, 0); /* those bits are 0 */
        vc_exact_add(&exact, (vc_term){size[i] >> spare, unit + 64 * i + spare, is_negative}, 1);
    }
    row->sum = vc_exact_total(&exact, 0).high;
    const int scale = isinf(row->sum) ? -64 : 0;
    row->mean = vc_total_mean(vc_exact_total(&exact, scale), (double)cells, 1 / (double)cells) *
                vc_power_of_two(-scale);
    row->std = vc_spread_result(round_spread(spread, 2 * length, unit), (double)cells, true);
}

void vc_describe_values(const vc_value_entry *entries, int count, vicinal_type type,
                        vc_object_row *row) {
    vc_value_entry all = {0};
    for (int i = 0; i < count; i++) {
        vc_merge_values(&all, &entries[i], false);
    }
    row->min = count ? vc_key_value(~all.low, type) : NAN;
    row->max = count ? vc_key_value(all.high, type) : NAN;
    row->sum = vc_infinite_sum(row->max == INFINITY, row->min == -INFINITY);
    row->mean = count ? row->sum : NAN;
    row->std = count && row->sum == 0 ? 0 : NAN;
    while (count && is_zero(entries)) {
        entries++, count--;
    }
    while (count && is_zero(&entries[count - 1])) {
        count--;
    }
    if (count && row->sum == 0) {
        find_moments(entries, count, all.count, row);
    }
}
