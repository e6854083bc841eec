/* The census on the GPU. A thread takes a patch of cells, and adds those of one key to an entry in
 * its registers. It then merges that into a hash table with atomics. If a table proves too
 * small, it is made larger and the census starts again. Once the tables have their share of the
 * budget, the patches are halved instead, and each part gives sections of its own. */
#include "base/random.h"
#include "engine/cuda/each.cuh"
#include "ops/objects/measure/sections.h"

namespace {

constexpr int PATCH_ROWS = 16;
constexpr int PATCH_COLS = 8;
static_assert(PATCH_ROWS * PATCH_COLS == 128, "a long integer has a bit for each cell");
constexpr int MOST_PROBES = 100;
constexpr int FIRST_BITS = 14;

struct CensusState {
    vc_counter full; /* a bit for each kind */
    vc_counter refused;
    vc_counter counts[VC_ENTRY_KINDS];
};

/* Finds or claims the entry with a key. NULL if the table is full. It takes values, because a
 * pointer into a kernel's parameters would move them all to local memory. */
__device__ __noinline__ vc_counter *find_entry(CensusState *state, vc_counter *entries, int bits,
                                               int kind, vc_counter key) {
    uint64_t index = vc_mix(key);
    for (int probe = 1; probe <= MOST_PROBES; index += probe++) {
        vc_counter *entry = entries + (index & ((1ULL << bits) - 1)) * vc_entry_words(kind);
        vc_counter found = vc_atomic_read(entry);
        found = found ? found : vc_atomic_replace(entry, 0, key);
        if (!found) {
            vc_atomic_add(state->counts + kind, 1);
        }
        if (!found || found == key) {
            return entry;
        }
    }
    vc_atomic_or(&state->full, 1 << kind);
    return nullptr;
}

struct EntryTables {
    CensusState *state;
    vc_counter *entries[VC_ENTRY_KINDS];
    int bits[VC_ENTRY_KINDS]; /* a table has 2 to that power entries */

    __device__ __forceinline__ vc_counter *find(int kind, vc_counter key) const {
        return find_entry(state, entries[kind], bits[kind], kind, key);
    }

    __device__ void flush(const vc_shape_entry &own) const {
        if (vc_counter *entry = own.key ? find(VC_SHAPES, own.key) : nullptr) {
            vc_merge_shapes((vc_shape_entry *)entry, &own, true);
        }
    }

    __device__ void flush(const vc_value_entry &own) const {
        if (vc_counter *entry = own.key ? find(VC_VALUES, own.key) : nullptr) {
            vc_merge_values((vc_value_entry *)entry, &own, true);
        }
    }
};

/* The labels in a row of a patch. */
struct alignas(16) PatchRow {
    uint32_t at[PATCH_COLS];

    /* An index that is not constant would move the row to local memory. */
    __device__ __forceinline__ uint32_t pick(int index) const {
        uint32_t label = at[0];
        VC_UNROLL for (int i = 1; i < PATCH_COLS; i++) { label = i == index ? at[i] : label; }
        return label;
    }

    /* Gives a bit for each column that has the label. */
    __device__ __forceinline__ unsigned matches(uint32_t label) const {
        unsigned bits = 0;
        VC_UNROLL for (int i = 0; i < PATCH_COLS; i++) { bits |= (unsigned)(at[i] == label) << i; }
        return bits;
    }
};

/* Each kind of work has a kernel of its own, which keeps fewer registers. */
template <vc_entry_kind KIND> struct TakeCensus {
    vc_census c;
    EntryTables tables;
    bool is_plain; /* the labels can be loaded as they lie */
    bool is_dense; /* and a patch's row of them at once */

    __device__ __forceinline__ uint32_t label_at(int32_t z, int32_t y, int32_t x) const {
        const vc_field &f = c.field;
        uint32_t label = 0;
        if (is_plain && (z | y | x) >= 0) {
            return *(const uint32_t *)vc_cell_at(&f.source.cells, z, y, x);
        }
        if (!vc_read_label_at(&f, z, y, x, &label) && (z | y | x) >= 0) {
            vc_raise(&tables.state->refused,
                     ~(((vc_counter)z * f.sides[VC_Y] + y) * f.sides[VC_X] + x), true);
        }
        return label;
    }

    /* Calls `visit` with each cell of the patch that has a label, in raster order. */
    template <class Visit>
    __device__ __forceinline__ void each_cell(int32_t z, int32_t top, int32_t left,
                                              Visit visit) const {
        for (int32_t y = top; y < min(top + PATCH_ROWS, c.field.sides[VC_Y]); y++) {
            for (int32_t x = left; x < min(left + PATCH_COLS, c.field.sides[VC_X]); x++) {
                const int32_t at[3] = {z, y, x};
                if (const uint32_t label = label_at(z, y, x)) {
                    visit(at, label);
                }
            }
        }
    }

    /* Cells beyond the field have no label. */
    __device__ __forceinline__ PatchRow row_at(int32_t z, int32_t y, int32_t left) const {
        const vc_field &f = c.field;
        PatchRow row = {};
        if (is_dense && (z | y) >= 0 && left + PATCH_COLS <= f.sides[VC_X]) {
            return *(const PatchRow *)vc_cell_at(&f.source.cells, z, y, left);
        }
#pragma unroll 1
        for (int32_t x = left; x < left + PATCH_COLS; x++) {
            VC_UNROLL for (int i = 1; i < PATCH_COLS; i++) { row.at[i - 1] = row.at[i]; }
            row.at[PATCH_COLS - 1] = x < f.sides[VC_X] ? label_at(z, y, x) : 0;
        }
        return row;
    }

    /* Adds some `cells` of a row, which have one label. `rows` has the cells before them along each
     * axis, and `pairs` the last pair that was noted along it. */
    __device__ __forceinline__ void add_row(const int32_t (&first)[3], unsigned cells,
                                            const PatchRow (&rows)[3], vc_counter (&pairs)[3],
                                            const vc_cut &cut, vc_shape_entry &entry) const {
        unsigned same[3];
        VC_UNROLL for (int axis = 0; axis < 3; axis++) {
            same[axis] = rows[axis].matches(cut.label);
            unsigned meets = cells & ~same[axis];
            for (meets &= meets ? ~rows[axis].matches(0) : 0; meets; meets &= meets - 1) {
                const vc_counter key =
                    vc_pair_key(cut.label, rows[axis].pick(__ffs((int)meets) - 1));
                if (key != pairs[axis]) {
                    tables.find(VC_PAIRS, pairs[axis] = key);
                }
            }
        }
        while (cells) {
            const int begin = __ffs((int)cells) - 1;
            const int32_t x = first[VC_X] + begin;
            const int32_t to_cut = cut.at[VC_X] - c.field.firsts[VC_X] - x;
            const int length =
                min(__ffs((int)~(cells >> begin)) - 1, to_cut > 0 ? to_cut : PATCH_COLS);
            const unsigned own = ((1U << length) - 1) << begin;
            const vc_label_run run = {
                {first[VC_Z], first[VC_Y], x},
                length,
                {__popc(same[0] & own), __popc(same[1] & own), __popc(same[2] & own)}};
            vc_add_run(&c, &run, &cut, &entry);
            cells &= ~own;
        }
    }

    /* It takes the first cell that is left, and follows its label down for as long as the rows hold
     * it. So an object is seldom flushed twice, though it may share each row with another. */
    __device__ void add_shapes(int32_t z, int32_t top, int32_t left) const {
        const vc_field &f = c.field;
        const bool has_layers = f.z.whole > 1 || c.wraps[VC_Z];
        const int height = min(PATCH_ROWS, f.sides[VC_Y] - top);
        vc_counter pairs[3] = {0, 0, 0};
        vc_uint128 rest = ~(vc_uint128)0 >> PATCH_COLS * (PATCH_ROWS - height);
        while (rest) {
            const int first = (uint64_t)rest ? vc_lowest_bit((uint64_t)rest)
                                             : 64 + vc_lowest_bit((uint64_t)(rest >> 64));
            PatchRow rows[3] = {};
            vc_shape_entry entry = {};
            vc_cut cut = {};
#pragma unroll 1
            for (int row = first / PATCH_COLS - 1; row < height; row++) {
                const int32_t y = top + row;
                const PatchRow own = row_at(z, y, left);
                if (row == first / PATCH_COLS) {
                    cut = vc_find_cut(&c, own.pick(first % PATCH_COLS));
                    entry.key = (vc_counter)cut.label << 32;
                }
                if (row >= first / PATCH_COLS) {
                    const unsigned cells =
                        own.matches(cut.label) & (unsigned)(rest >> PATCH_COLS * row);
                    if (!cells) {
                        break;
                    }
                    rest &= ~((vc_uint128)cells << PATCH_COLS * row);
                    if (cut.label) {
                        rows[VC_Z] = has_layers ? row_at(z - 1, y, left) : PatchRow{};
                        rows[VC_X].at[0] = label_at(z, y, left - 1);
                        VC_UNROLL for (int i = 1; i < PATCH_COLS; i++) {
                            rows[VC_X].at[i] = own.at[i - 1];
                        }
                        add_row({z, y, left}, cells, rows, pairs, cut, entry);
                    }
                }
                rows[VC_Y] = own;
            }
            tables.flush(entry);
        }
    }

    __device__ void add_values(int32_t z, int32_t top, int32_t left) const {
        vc_value_entry own = {};
        each_cell(z, top, left, [&](const int32_t(&at)[3], uint32_t label) {
            uint64_t bits = 0;
            if (vc_field_read(&c.field, &c.values, z, at[VC_Y], at[VC_X], &bits)) {
                const vc_binned_value value = vc_bin_value(bits, c.values.type);
                if (!vc_suits_entry(&own, label, &value)) {
                    tables.flush(own);
                    own = {(vc_counter)label << 32 | value.unit};
                }
                vc_add_value(&own, &value);
            }
        });
        tables.flush(own);
    }

    __device__ void add_coverage(int32_t z, int32_t top, int32_t left, int axis) const {
        vc_counter key = 0;
        vc_counter bits = 0;
        const auto flush = [&] {
            vc_counter *entry = key ? tables.find(VC_COVERAGE, key) : nullptr;
            if (entry && (bits & ~vc_atomic_read(entry + 1))) {
                vc_atomic_or(entry + 1, bits);
            }
        };
        each_cell(z, top, left, [&](const int32_t(&at)[3], uint32_t label) {
            const int32_t whole = c.field.firsts[axis] + (axis == VC_Z   ? z
                                                          : axis == VC_Y ? at[VC_Y]
                                                                         : at[VC_X]);
            if (vc_coverage_key(label, axis, whole) != key) {
                flush();
                key = vc_coverage_key(label, axis, whole);
                bits = 0;
            }
            bits |= 1ULL << whole % 64;
        });
        flush();
    }

    __device__ void operator()(int64_t z, int64_t down, int64_t across) const {
        const int32_t top = (int32_t)down * PATCH_ROWS;
        const int32_t left = (int32_t)across * PATCH_COLS;
        if (vc_atomic_read(&tables.state->full)) {
            return;
        }
        if constexpr (KIND == VC_SHAPES) {
            add_shapes((int32_t)z, top, left);
        } else if constexpr (KIND == VC_VALUES) {
            add_values((int32_t)z, top, left);
        } else {
            for (int axis = 0; axis < 3; axis++) {
                if (c.wraps[axis]) {
                    add_coverage((int32_t)z, top, left, axis);
                }
            }
        }
    }
};

/* Packs a table's entries, counting them down again. */
struct PackEntries {
    EntryTables tables;
    int kind;
    vc_counter *packed;

    __device__ void operator()(int64_t i) const {
        const int words = vc_entry_words(kind);
        if (i < 1LL << tables.bits[kind] && tables.entries[kind][i * words]) {
            vc_counter *to =
                packed + (vc_atomic_add(tables.state->counts + kind, ~0ULL) - 1) * words;
            for (int k = 0; k < words; k++) {
                to[k] = tables.entries[kind][i * words + k];
            }
        }
    }
};

bool is_plain(const vc_field &f) {
    const vc_cells &cells = f.source.cells;
    bool is_so =
        f.source.type == VICINAL_UINT32 && !f.source.swapped && !vc_may_miss(&f.source) &&
        ((intptr_t)cells.data | cells.layer_stride | cells.row_stride | cells.col_stride) % 4 == 0;
    for (int axis = 0; axis < 3; axis++) {
        is_so &= f.firsts[axis] == vc_field_axis(&f, axis)->first;
    }
    return is_so;
}

template <vc_entry_kind KIND>
vicinal_status launch(vc_gpu *gpu, const vc_census &c, const vc_box &patches,
                      const EntryTables &tables) {
    const vc_cells &cells = c.field.source.cells;
    const bool is_dense =
        is_plain(c.field) && cells.col_stride == sizeof(uint32_t) &&
        ((intptr_t)cells.data | cells.layer_stride | cells.row_stride) % alignof(PatchRow) == 0;
    return vc_for_each_cell(gpu, patches, PATCH_ROWS * PATCH_COLS * 100.0 * VC_GLOBAL_COST,
                            TakeCensus<KIND>{c, tables, is_plain(c.field), is_dense});
}

size_t lay_out(const EntryTables &tables, size_t starts[VC_ENTRY_KINDS]) {
    size_t bytes = 0;
    vc_take_room(&bytes, sizeof *tables.state);
    for (int kind = 0; kind < VC_ENTRY_KINDS; kind++) {
        starts[kind] = vc_take_room(&bytes, (int64_t)8 * vc_entry_words(kind) << tables.bits[kind]);
    }
    return bytes;
}

vicinal_status try_census(const vc_object_job *job, const vc_census &c, const vc_box &patches,
                          EntryTables *tables, CensusState *state) {
    size_t starts[VC_ENTRY_KINDS];
    const size_t bytes = lay_out(*tables, starts);
    VC_TRY(
        vc_store_reserve(job->context, job->place, VC_RUN_STORE, bytes, (char **)&tables->state));
    for (int kind = 0; kind < VC_ENTRY_KINDS; kind++) {
        tables->entries[kind] = (vc_counter *)((char *)tables->state + starts[kind]);
    }
    VC_TRY(vc_gpu_fill(job->gpu, tables->state, 0, bytes));
    VC_TRY(c.finds_coverage ? launch<VC_COVERAGE>(job->gpu, c, patches, *tables)
                            : launch<VC_SHAPES>(job->gpu, c, patches, *tables));
    VC_TRY(c.values.cells.data && !c.finds_coverage
               ? launch<VC_VALUES>(job->gpu, c, patches, *tables)
               : VICINAL_OK);
    return vc_gpu_read(job->gpu, state, tables->state, sizeof *state);
}

vicinal_status fetch_section(const vc_object_job *job, PackEntries pack, int64_t count,
                             vc_sections *sections) {
    const size_t bytes = 8 * (size_t)count * vc_entry_words(pack.kind);
    const size_t items = 2 * (size_t)vc_sorted_count(pack.kind, count) * sizeof(vc_sort_item);
    char *host = nullptr;
    VC_TRY(
        vc_store_reserve(job->context, job->place, VC_OBJECT_STORE, bytes, (char **)&pack.packed));
    VC_TRY(vc_store_reserve(job->context, VICINAL_HOST, VC_OBJECT_STORE, bytes + items, &host));
    VC_TRY(vc_for_each(job->gpu, 1LL << pack.tables.bits[pack.kind], 70.0 * VC_GLOBAL_COST, pack));
    VC_TRY(vc_gpu_read(job->gpu, host, pack.packed, bytes));
    const vc_counter *entries = (const vc_counter *)host;
    return vc_add_section(
        sections, pack.kind, entries, count,
        vc_sort_entries(pack.kind, entries, count, (vc_sort_item *)(host + bytes)));
}

/* False if they would then take more than `most` bytes. */
bool enlarge(EntryTables *tables, vc_counter full, size_t most) {
    EntryTables larger = *tables;
    size_t starts[VC_ENTRY_KINDS];
    for (int kind = 0; kind < VC_ENTRY_KINDS; kind++) {
        larger.bits[kind] += 2 * (full >> kind & 1);
    }
    larger.bits[VC_PAIRS] = (int)vc_max(larger.bits[VC_PAIRS], larger.bits[VC_SHAPES] + 2);
    const bool fits = lay_out(larger, starts) <= most;
    *tables = fits ? larger : *tables;
    return fits;
}

} // namespace

vicinal_status vc_census_cuda(const vc_object_job *job, const vc_census *census,
                              vc_sections *sections, vc_counter *refused) {
    const int32_t *sides = census->field.sides;
    const int first = (int)vc_min(vc_bit_length(vc_field_cells(&census->field)), FIRST_BITS);
    const int shapes = first > 10 && vc_field_cells(&census->field) < 1 << 22 ? first - 2 : first;
    EntryTables tables = {nullptr, {}, {shapes, first, first + 2, first + 2}};
    vc_box parts[64] = {{0, 0, 0, sides[VC_Z], vc_ceil_div(sides[VC_Y], PATCH_ROWS),
                         vc_ceil_div(sides[VC_X], PATCH_COLS)}};
    size_t budget = 0;
    for (int left = 1; left;) {
        const vc_box part = parts[left - 1];
        CensusState state = {};
        VC_TRY(try_census(job, *census, part, &tables, &state));
        if (state.full) {
            VC_TRY(budget ? VICINAL_OK : vc_gpu_budget(job->gpu, &budget));
            const bool is_one = vc_box_pieces(&part, 1, 1, 1) == 1;
            if (!enlarge(&tables, state.full, is_one ? SIZE_MAX : budget / 2)) {
                const int64_t rows = part.layers > 1 ? part.rows : vc_ceil_div(part.rows, 2);
                const int64_t cols =
                    part.layers * part.rows > 1 ? part.cols : vc_ceil_div(part.cols, 2);
                parts[left - 1] = vc_box_piece(&part, vc_ceil_div(part.layers, 2), rows, cols, 1);
                parts[left++] = vc_box_piece(&part, vc_ceil_div(part.layers, 2), rows, cols, 0);
            }
            continue;
        }
        left--;
        vc_raise(refused, state.refused, false);
        for (int kind = 0; kind < VC_ENTRY_KINDS; kind++) {
            VC_TRY(state.counts[kind] ? fetch_section(job, {tables, kind, nullptr},
                                                      (int64_t)state.counts[kind], sections)
                                      : VICINAL_OK);
        }
    }
    return VICINAL_OK;
}
