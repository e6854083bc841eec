/* Labeling on the GPU, with a thread for each word of the bitmaps and then for each run. All
 * threads unite runs at once: a root is hooked under an earlier one by compare-and-swap, and each
 * search halves its path. */
#include "ops/objects/label/runs.h"
#include "ops/objects/members.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int PAINTED_ROWS = 8;

struct Runs {
    vc_field field;
    vc_run_bitmaps bitmaps;
    int64_t word_count;
    uint32_t *before; /* the runs before each word, within its block */
    vc_sums sums;
    uint32_t *steps; /* from each run back to its parent, so that zeros make all of them roots */

    __device__ uint32_t first_run(int64_t word) const {
        return before[word] + (uint32_t)sums.bases[word / THREADS];
    }

    /* Of a word, in 32 bits where that will do, which divides far more quickly. */
    __device__ int64_t row_of(int64_t word) const {
        return word >> 32 ? word / bitmaps.words : (uint32_t)word / (uint32_t)bitmaps.words;
    }

    __device__ uint32_t root(uint32_t run) const {
        volatile uint32_t *back = steps;
        for (uint32_t step = back[run]; step;) {
            const uint32_t further = back[run - step];
            if (!further) {
                return run - step;
            }
            back[run] = step + further;
            run -= step + further;
            step = back[run];
        }
        return run;
    }

    __device__ void unite(uint32_t a, uint32_t b) const {
        for (a = root(a), b = root(b); a != b;) {
            const uint32_t later = max(a, b);
            b = min(a, b);
            const uint32_t step = atomicCAS(steps + later, 0U, later - b);
            a = step ? root(later - step) : b;
        }
    }
};

struct MarkRuns {
    Runs r;
    vc_counter *answer;

    template <vicinal_type TYPE>
    __device__ __forceinline__ void mark(int32_t z, int32_t y, int32_t x, uint64_t *members,
                                         uint64_t *alike) const {
        constexpr int SIZE = VC_SIZE_OF<TYPE>;
        const vc_field &f = r.field;
        const VcLine line(f, z, y, x, VC_X);
        const int count = min(64, f.sides[VC_X] - x);
        VcCell<SIZE> key =
            x ? (VcCell<SIZE>)vc_key_of(vc_read_bits(line.cells - line.stride, SIZE), TYPE) : 0;
#pragma unroll 1
        for (int first = 0; first < count; first += VC_CELL_GROUP) {
            VcCell<SIZE> cells[VC_CELL_GROUP];
            uint32_t same = 0;
            *members |= (uint64_t)vc_mark_group<TYPE, SIZE>(f, line, first, count - first, cells)
                        << first;
#pragma unroll
            for (int k = 0; k < VC_CELL_GROUP; k++) {
                const VcCell<SIZE> own = (VcCell<SIZE>)vc_key_of(cells[k], TYPE);
                same |= (uint32_t)(own == key) << k;
                key = own;
            }
            *alike |= (uint64_t)same << first;
        }
    }

    __device__ void operator()(int64_t word) const {
        const vc_field &f = r.field;
        uint64_t starts = 0;
        if (word < r.word_count) {
            const int64_t row = r.row_of(word);
            const int32_t z = (int32_t)((uint32_t)row / f.sides[VC_Y]);
            const int32_t y = (int32_t)row - z * f.sides[VC_Y];
            const int32_t x = (int32_t)(word - row * r.bitmaps.words) * 64;
            uint64_t members = 0;
            uint64_t alike = f.members.by_value ? 0 : UINT64_MAX;
#define MARK(type) mark<type>(z, y, x, &members, &alike)
            VC_WITH_UNSIGNED_TYPE(f.source.type, MARK)
            const bool follows = x && (members & alike & 1) && vc_is_member(&f, z, y, x - 1);
            starts = members & ~((members << 1 | follows) & alike);
            r.bitmaps.members[word] = members;
            r.bitmaps.starts[word] = starts;
        }
        r.before[word] =
            (uint32_t)vc_launch_sums(r.sums, word / THREADS, vc_count_bits(starts), answer);
    }
};

struct UniteRuns {
    Runs r;

    __device__ void unite_ends(int64_t first, int64_t last) const {
        if (vc_ends_join(&r.field, &r.bitmaps, first, last)) {
            const int64_t word = (last + 1) * r.bitmaps.words - 1;
            r.unite(r.first_run(first * r.bitmaps.words),
                    r.first_run(word) + vc_count_bits(r.bitmaps.starts[word]) - 1);
        }
    }

    __device__ void unite_rows(int64_t row, int32_t z, int32_t y, int64_t word,
                               const vc_earlier_row &other) const {
        const vc_field &f = r.field;
        uint64_t contacts[VC_CONTACT_KINDS];
        vc_find_contacts(&r.bitmaps, row, other.number, word, other.is_diagonal, contacts);
        if (!(contacts[VC_STRAIGHT] | contacts[VC_BACK] | contacts[VC_FORTH])) {
            return;
        }
        const int64_t words[2] = {row * r.bitmaps.words + word,
                                  other.number * r.bitmaps.words + word};
        const uint64_t starts[2] = {r.bitmaps.starts[words[0]], r.bitmaps.starts[words[1]]};
        const uint32_t last[2] = {r.first_run(words[0]) - 1, r.first_run(words[1]) - 1};
        const VcLine own(f, z, y, 64 * (int32_t)word, VC_X);
        const VcLine earlier(f, other.z, other.y, 64 * (int32_t)word, VC_X);
        const auto key = [&](const VcLine &line, int at) {
            const vicinal_type type = f.source.type;
            return vc_key_of(vc_read_bits(line.cells + at * line.stride, vc_type_size(type)), type);
        };
        /* One loop serves all kinds, so that a warp's threads stay together. */
        while (contacts[VC_STRAIGHT] | contacts[VC_BACK] | contacts[VC_FORTH]) {
            const bool is_back = !contacts[VC_STRAIGHT] && contacts[VC_BACK];
            const bool is_forth = !contacts[VC_STRAIGHT] && !is_back;
            const uint64_t rest = is_back    ? contacts[VC_BACK]
                                  : is_forth ? contacts[VC_FORTH]
                                             : contacts[VC_STRAIGHT];
            const uint64_t bit = rest & (0 - rest);
            const int at = vc_lowest_bit(bit);
            contacts[VC_STRAIGHT] &= ~bit;
            contacts[VC_BACK] &= is_back ? ~bit : UINT64_MAX;
            contacts[VC_FORTH] &= is_forth ? ~bit : UINT64_MAX;
            if (!f.members.by_value || key(own, at - is_forth) == key(earlier, at - is_back)) {
                r.unite(last[0] + vc_runs_up_to(starts[0], bit, is_forth),
                        last[1] + vc_runs_up_to(starts[1], bit, is_back));
            }
        }
    }

    __device__ void operator()(int64_t i) const {
        const vc_field &f = r.field;
        if (i >= r.word_count) {
            return;
        }
        const int64_t row = r.row_of(i);
        const int64_t word = i - row * r.bitmaps.words;
        const int32_t z = (int32_t)((uint32_t)row / f.sides[VC_Y]);
        const int32_t y = (int32_t)row - z * f.sides[VC_Y];
        const bool has_ends = word == 0 && f.wraps[VC_X];
        if (has_ends) {
            unite_ends(row, row);
        }
#pragma unroll 1
        for (int which = 0; which < (f.sides[VC_Z] > 1 ? VC_EARLIER_ROWS : 1); which++) {
            const vc_earlier_row other = vc_find_earlier_row(&f, z, y, which);
            if (other.number != VC_OUTSIDE) {
                unite_rows(row, z, y, word, other);
            }
#pragma unroll 1
            for (int k = 0; has_ends && other.number != VC_OUTSIDE && other.is_diagonal && k < 2;
                 k++) {
                unite_ends(k ? row : other.number, k ? other.number : row);
            }
        }
    }
};

struct Roots {
    Runs r;
    int64_t count;
    uint32_t *labels,
        *before; /* each run's root and then its label; the roots before it in its block */
    vc_sums sums;
};

struct FindRoots {
    Roots s;
    vc_counter *answer;

    __device__ void operator()(int64_t run) const {
        const bool is_root = run < s.count && (s.labels[run] = s.r.root((uint32_t)run)) == run;
        s.before[run] = (uint32_t)vc_launch_sums(s.sums, run / THREADS, is_root, answer);
    }
};

struct NumberRuns {
    Roots s;

    __device__ void operator()(int64_t run) const {
        if (run < s.count) {
            const uint32_t root = s.labels[run];
            s.labels[run] = s.before[root] + (uint32_t)s.sums.bases[root / THREADS] + 1;
        }
    }
};

struct RunPainting {
    Roots s;
    vc_target target;
};

/* A thread writes four cells in each of several rows. They begin at a multiple of 4, and so lie in
 * one word. */
__global__ void __launch_bounds__(THREADS) paint_runs(const RunPainting p, int64_t first_block) {
    const Runs &r = p.s.r;
    const vc_box &all = p.target.box;
    const vc_box wide = {all.layer,  all.row,  all.col / 4 * 4,
                         all.layers, all.rows, all.cols + all.col % 4};
    const vc_box box = vc_block_piece(wide, PAINTED_ROWS, 4 * THREADS, first_block);
    const int32_t x = (int32_t)box.col + 4 * threadIdx.x;
    if (4 * threadIdx.x >= box.cols) {
        return;
    }
#pragma unroll 4
    for (int64_t y = box.row; y < box.row + box.rows; y++) {
        const int64_t word = (box.layer * r.field.sides[VC_Y] + y) * r.bitmaps.words + x / 64;
        const uint32_t members = (uint32_t)(__ldg(r.bitmaps.members + word) >> x % 64) & 15;
        uint32_t labels[4] = {0, 0, 0, 0};
        if (members) {
            const uint64_t starts = __ldg(r.bitmaps.starts + word);
            const uint32_t own = (uint32_t)(starts >> x % 64);
            uint32_t run = r.first_run(word) + vc_runs_up_to(starts, 1ULL << x % 64, true) - 1;
#pragma unroll
            for (int k = 0; k < 4; k++) {
                run += own >> k & 1;
                labels[k] = members >> k & 1 ? __ldg(p.s.labels + run) : 0;
            }
        }
        char *to = vc_target_at(&p.target, box.layer, y, x);
        if (p.target.cells.col_stride == 4 && (uintptr_t)to % 16 == 0 && x >= all.col &&
            x + 4 <= all.col + all.cols) {
            *(uint4 *)to = make_uint4(labels[0], labels[1], labels[2], labels[3]);
            continue;
        }
#pragma unroll
        for (int k = 0; k < 4; k++) {
            if (x + k >= all.col && x + k < all.col + all.cols) {
                *(uint32_t *)(to + k * p.target.cells.col_stride) = labels[k];
            }
        }
    }
}

/* Lays out the sums for `count` threads, and clears the count of finished blocks. They take
 * sums_bytes. */
int64_t sums_bytes(int64_t count) { return 8 * (vc_ceil_div(count, THREADS) + 2); }

vicinal_status begin_sums(vc_gpu *gpu, char *memory, int64_t count, vc_sums *sums) {
    *sums = {(vc_counter *)memory + 1, (vc_counter *)memory, vc_ceil_div(count, THREADS)};
    return vc_clear(gpu, sums->finished, 1);
}

vicinal_status mark_runs(const vc_object_job *job, vc_counter *answer, Runs *r) {
    r->field = job->field;
    r->bitmaps.words = vc_ceil_div(r->field.sides[VC_X], 64);
    r->word_count = r->bitmaps.words * vc_field_rows(&r->field);
    size_t bytes = 0;
    vc_take_room(&bytes, 16 * r->word_count);
    const size_t before = vc_take_room(&bytes, 4 * vc_round_up(r->word_count, THREADS));
    const size_t sums = vc_take_room(&bytes, sums_bytes(r->word_count));
    char *memory = nullptr;
    VC_TRY(vc_store_reserve(job->context, job->place, VC_BITMAP_STORE, bytes, &memory));
    r->bitmaps.members = (uint64_t *)memory;
    r->bitmaps.starts = r->bitmaps.members + r->word_count;
    r->before = (uint32_t *)(memory + before);
    VC_TRY(begin_sums(job->gpu, memory + sums, r->word_count, &r->sums));
    const double cell = 2 * VC_GLOBAL_COST * (1 + vc_bit_length(r->field.members.range_count));
    VC_TRY(vc_for_each<THREADS>(job->gpu, r->word_count, 64 * cell, MarkRuns{*r, answer}));
    return vc_gpu_wait(job->gpu);
}

vicinal_status number_runs(const vc_object_job *job, vc_counter *answer, Roots *s) {
    constexpr double SEARCH = 20 * VC_GLOBAL_COST;
    vc_gpu *gpu = job->gpu;
    const int64_t room = vc_round_up(s->count, THREADS);
    char *memory = nullptr;
    VC_TRY(vc_store_reserve(job->context, job->place, VC_RUN_STORE,
                            12 * room + sums_bytes(s->count), &memory));
    s->r.steps = (uint32_t *)memory;
    s->labels = s->r.steps + room;
    s->before = s->labels + room;
    VC_TRY(begin_sums(gpu, memory + 12 * room, s->count, &s->sums));
    VC_TRY(vc_clear(gpu, s->r.steps, s->count));
    const double contacts = s->r.field.sides[VC_Z] > 1 ? 8 : 2; /* for each run */
    const double cost = vc_uneven_cost(gpu, s->r.word_count, 64 * contacts * SEARCH,
                                       (contacts * s->count + s->r.word_count) * SEARCH);
    VC_TRY(vc_for_each<THREADS>(gpu, s->r.word_count, cost, UniteRuns{s->r}));
    VC_TRY(vc_for_each<THREADS>(gpu, s->count, SEARCH, FindRoots{*s, answer}));
    return vc_for_each<THREADS>(gpu, s->count, 4 * VC_GLOBAL_COST, NumberRuns{*s});
}

} // namespace

vicinal_status vc_label_cuda(const vc_object_job *job, const vc_target *target, uint32_t *count) {
    vc_gpu *gpu = job->gpu;
    vc_counter *answer = nullptr;
    RunPainting p = {{}, *target};
    vc_note_method(job->context, "label_runs");
    VC_TRY(vc_gpu_mailbox(gpu, (void **)&answer));
    *answer = UINT64_MAX;
    VC_TRY(vc_field_rows(&job->field) <= INT32_MAX ? mark_runs(job, answer, &p.s.r) : VICINAL_OK);
    if (*answer >= UINT32_MAX) {
        return VC_FAIL(job->context, VICINAL_ERROR_MEMORY,
                       "a GPU labels at most 2^31 rows and 2^32 runs of cells at once");
    }
    p.s.count = (int64_t)*answer;
    VC_TRY(p.s.count ? number_runs(job, count ? answer : nullptr, &p.s) : VICINAL_OK);
    vc_box wide = target->box;
    wide.cols += wide.col % 4;
    const vc_launch launch = {(const void *)paint_runs,
                              vc_box_pieces(&wide, 1, PAINTED_ROWS, 4 * THREADS), THREADS, 0,
                              THREADS * PAINTED_ROWS * 12.0 * VC_GLOBAL_COST};
    VC_TRY(vc_gpu_launch(gpu, &launch, &p));
    if (count) {
        VC_TRY(vc_gpu_wait(gpu));
        *count = (uint32_t)*answer;
    }
    return VICINAL_OK;
}
