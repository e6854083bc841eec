/* The census on the GPU. A thread takes a patch of cells, and adds those of one key to an entry in
 * its registers. It then merges that into a hash table with atomics. If a table proves too
 * small, it is made larger and the census starts again. Once the tables have their share of the
 * budget, the patches are halved instead, and each part gives sections of its own. */
#include "engine/cuda/each.cuh"
#include "ops/objects/measure/entry_tables.cuh"
#include "ops/objects/measure/sections.h"

namespace {

constexpr int PATCH_ROWS = 16;
constexpr int PATCH_COLS = 8;
static_assert(PATCH_ROWS * PATCH_COLS == 128, "a long integer has a bit for each cell");
constexpr int FIRST_BITS = 14;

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

/* The sums over the cells of one label in a patch. Rows count from its first. */
struct PatchSums {
    uint32_t cells, y, x, yy, yx;
    int32_t joined[3], rows;
    uint64_t columns; /* a byte with the cells of each */

    __device__ __forceinline__ void add(unsigned row_cells, const int32_t (&row_joined)[3]) {
        const uint32_t n = __popc(row_cells);
        const uint32_t sum =
            __popc(row_cells & 0xaa) + 2 * __popc(row_cells & 0xcc) + 4 * __popc(row_cells & 0xf0);
        cells += n, y += n * rows, x += sum, yy += n * rows * rows, yx += sum * rows;
        columns += (uint64_t)((row_cells >> 4) * 0x204081 & 0x1010101) << 32 |
                   ((row_cells & 15) * 0x204081 & 0x1010101);
        VC_UNROLL for (int axis = 0; axis < 3; axis++) { joined[axis] += row_joined[axis]; }
        rows++;
    }

    __device__ __forceinline__ vc_label_patch at(int32_t z, int32_t top, int32_t left) const {
        const int first = vc_lowest_bit(columns) / 8;
        const int end = (vc_bit_length(columns) + 7) / 8;
        uint32_t xx = 0;
        VC_UNROLL for (int i = 0; i < PATCH_COLS; i++) {
            xx += (uint32_t)(columns >> 8 * i & 0xff) * (i - first) * (i - first);
        }
        return {{z, top, left + first},
                {1, rows, end - first},
                cells,
                {joined[VC_Z], joined[VC_Y], joined[VC_X]},
                {0, y, x - cells * first},
                yy,
                yx - y * first,
                xx};
    }
};

/* The last few labels that an object has met. The table is searched for them only at the end, when
 * all threads of a warp can wait together. */
struct MetLabels {
    static constexpr int COUNT = 3;
    uint32_t others[COUNT];

    __device__ __forceinline__ static void note(const EntryTables &tables, uint32_t label,
                                                uint32_t other) {
        if (other) {
            tables.find(VC_PAIRS, vc_pair_key(label, other));
        }
    }

    __device__ __forceinline__ void add(const EntryTables &tables, uint32_t label, uint32_t other) {
        bool is_known = !other;
        VC_UNROLL for (const uint32_t known : others) { is_known |= known == other; }
        if (!is_known) {
            note(tables, label, others[COUNT - 1]);
            VC_UNROLL for (int i = COUNT - 1; i > 0; i--) { others[i] = others[i - 1]; }
            others[0] = other;
        }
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

    /* Gives how many of some `cells` follow one of their label in `before`, and notes the others.
     */
    __device__ __forceinline__ int32_t join(uint32_t label, unsigned cells, const PatchRow &before,
                                            unsigned same, MetLabels &met) const {
        for (unsigned meets = cells & ~same; meets;) {
            const uint32_t other = before.pick(__ffs((int)meets) - 1);
            met.add(tables, label, other);
            meets &= meets & (meets - 1) ? ~before.matches(other) : 0;
        }
        return __popc(cells & same);
    }

    /* It takes the first cell that is left, and follows its label down for as long as the rows hold
     * it on the same side of its cuts. So an object is seldom flushed twice, though it may share
     * each row with another. */
    __device__ void add_shapes(int32_t z, int32_t top, int32_t left) const {
        const vc_field &f = c.field;
        const bool has_layers = f.z.whole > 1 || c.wraps[VC_Z];
        const int height = min(PATCH_ROWS, f.sides[VC_Y] - top);
        for (int row = 1; is_dense && row < height; row++) {
            asm volatile(
                "prefetch.global.L2 [%0];" ::"l"(vc_cell_at(&f.source.cells, z, top + row, left)));
        }
        vc_uint128 rest = ~(vc_uint128)0 >> PATCH_COLS * (PATCH_ROWS - height);
        while (rest) {
            const int first = (uint64_t)rest ? vc_lowest_bit((uint64_t)rest)
                                             : 64 + vc_lowest_bit((uint64_t)(rest >> 64));
            const int32_t start = top + first / PATCH_COLS;
            PatchRow above = row_at(z, start - 1, left);
            PatchRow own = row_at(z, start, left);
            const vc_cut cut = vc_find_cut(&c, own.pick(first % PATCH_COLS));
            const int32_t cut_y = cut.at[VC_Y] - f.firsts[VC_Y];
            const int32_t end = cut_y > start ? min(cut_y, top + height) : top + height;
            const int cut_x = min(max(cut.at[VC_X] - f.firsts[VC_X] - left, 0), PATCH_COLS);
            const unsigned side = first % PATCH_COLS < cut_x ? (1U << cut_x) - 1 : ~0U << cut_x;
            vc_shape_entry entry = {(vc_counter)cut.label << 32};
            PatchSums sums = {};
            MetLabels met = {};
            unsigned same_above = above.matches(cut.label);
#pragma unroll 1
            for (int32_t y = start; y < end; y++) {
                const unsigned same = own.matches(cut.label);
                const unsigned cells = same & side & (unsigned)(rest >> PATCH_COLS * (y - top));
                if (!cells) {
                    break;
                }
                const PatchRow below = y + 1 < end ? row_at(z, y + 1, left) : own;
                rest &= ~((vc_uint128)cells << PATCH_COLS * (y - top));
                if (cut.label) {
                    PatchRow before = {{label_at(z, y, left - 1)}};
                    int32_t joined[3] = {0, join(cut.label, cells, above, same_above, met)};
                    VC_UNROLL for (int i = 1; i < PATCH_COLS; i++) { before.at[i] = own.at[i - 1]; }
                    joined[VC_X] =
                        join(cut.label, cells, before, 2 * same + (*before.at == cut.label), met);
                    if (has_layers) {
                        before = row_at(z - 1, y, left);
                        joined[VC_Z] =
                            join(cut.label, cells, before, before.matches(cut.label), met);
                    }
                    sums.add(cells, joined);
                    if (c.weights) {
                        vc_add_weights(c.weights[y], __popc(cells), joined, &entry);
                    }
                }
                above = own, own = below, same_above = same;
            }
            if (cut.label) {
                const vc_label_patch patch = sums.at(z, start, left);
                vc_add_patch(&c, &patch, &cut, &entry);
                tables.flush(entry);
            }
            VC_UNROLL for (const uint32_t other : met.others) {
                met.note(tables, cut.label, other);
            }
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
    bool is_split = false;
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
                is_split = true;
                parts[left - 1] = vc_box_piece(&part, vc_ceil_div(part.layers, 2), rows, cols, 1);
                parts[left++] = vc_box_piece(&part, vc_ceil_div(part.layers, 2), rows, cols, 0);
            }
            continue;
        }
        left--;
        vc_raise(refused, state.refused, false);
        /* Where no other section can hold the same pairs, they need not go to the host. */
        if (!is_split && !sections->slabs && state.counts[VC_PAIRS]) {
            VC_TRY(vc_for_each(job->gpu, 1LL << tables.bits[VC_PAIRS], 20.0 * VC_GLOBAL_COST,
                               CountNeighbors{tables}));
            state.counts[VC_PAIRS] = 0;
        }
        for (int kind = 0; kind < VC_ENTRY_KINDS; kind++) {
            VC_TRY(state.counts[kind] ? fetch_section(job, {tables, kind, nullptr},
                                                      (int64_t)state.counts[kind], sections)
                                      : VICINAL_OK);
        }
    }
    return VICINAL_OK;
}
