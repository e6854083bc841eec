/* Labeling by runs. A row is two bitmaps: of its members, and of the first cells of its runs of
 * joined members. Runs are numbered in raster order, so a cell's run is found by counting bits. Bit
 * operations on the words of two rows show where their runs meet, once for each pair, and there the
 * runs are united. A set's root is its first run, so roots are in the order of the labels. */
#ifndef VC_OPS_OBJECTS_LABEL_RUNS_H
#define VC_OPS_OBJECTS_LABEL_RUNS_H
#include "ops/objects/job.h"

typedef struct vc_run_bitmaps {
    uint64_t *members, *starts; /* row after row */
    int64_t words;              /* in a row */
} vc_run_bitmaps;

/* The rows before a row in raster order that it may touch are numbered from 0 to 3. */
#define VC_EARLIER_ROWS 4

typedef struct vc_earlier_row {
    int32_t z, y;
    int64_t number;   /* through all layers; or VC_OUTSIDE */
    bool is_diagonal; /* cells also join across one column */
} vc_earlier_row;

VC_INLINE vc_earlier_row vc_find_earlier_row(const vc_field *f, int32_t z, int32_t y, int which) {
    const int dy = which ? which - 2 : -1;
    const int axes = (which > 0) + (dy != 0);
    vc_earlier_row row;
    row.z = vc_field_step(f, VC_Z, z - (which > 0));
    row.y = vc_field_step(f, VC_Y, y + dy);
    row.number = (row.z | row.y) < 0 || axes > f->rank ? VC_OUTSIDE
                                                       : (int64_t)row.z * f->sides[VC_Y] + row.y;
    row.is_diagonal = axes < f->rank;
    return row;
}

/* Where the runs of rows a and b first meet, if their values are equal. */
enum {
    VC_STRAIGHT, /* a and b in that column */
    VC_BACK,     /* a in that column, and b in the one before */
    VC_FORTH,    /* the reverse */
    VC_CONTACT_KINDS
};

/* A diagonal contact is new only where both rows change. */
VC_INLINE void vc_find_contacts(const vc_run_bitmaps *r, int64_t a, int64_t b, int64_t word,
                                bool is_diagonal, uint64_t contacts[VC_CONTACT_KINDS]) {
    const int64_t at[2] = {a * r->words + word, b * r->words + word};
    uint64_t starts[2];
    uint64_t before[2];
    uint64_t changes[2];
    VC_UNROLL for (int i = 0; i < 2; i++) {
        const uint64_t members = r->members[at[i]];
        starts[i] = r->starts[at[i]];
        before[i] = is_diagonal ? members << 1 | (word ? r->members[at[i] - 1] >> 63 : 0) : 0;
        changes[i] = starts[i] | ~members;
    }
    contacts[VC_STRAIGHT] = r->members[at[0]] & r->members[at[1]] & (starts[0] | starts[1]);
    contacts[VC_BACK] = starts[0] & before[1] & changes[1];
    contacts[VC_FORTH] = starts[1] & before[0] & changes[0];
}

/* How many runs begin in a word up to the cell at `bit`, which is one bit; or up to the cell
 * before. */
VC_INLINE uint32_t vc_runs_up_to(uint64_t starts, uint64_t bit, bool is_before) {
    return (uint32_t)vc_count_bits(starts & (is_before ? bit - 1 : bit | (bit - 1)));
}

/* Whether the first cell of one row joins the last of another, where columns wrap. */
VC_INLINE bool vc_ends_join(const vc_field *f, const vc_run_bitmaps *r, int64_t first,
                            int64_t last) {
    const int32_t rows = f->sides[VC_Y];
    const int32_t x = f->sides[VC_X] - 1;
    return (r->members[first * r->words] & r->members[last * r->words + x / 64] >> x % 64 & 1) &&
           (!f->members.by_value ||
            vc_field_key(f, (int32_t)(first / rows), (int32_t)(first % rows), 0) ==
                vc_field_key(f, (int32_t)(last / rows), (int32_t)(last % rows), x));
}

/* Rem's method, for one thread. A parent never comes after its child. */
VC_INLINE void vc_unite(uint32_t *parents, uint32_t a, uint32_t b) {
    uint32_t above_a = parents[a];
    uint32_t above_b = parents[b];
    while (above_a != above_b) {
        if (above_a > above_b) {
            parents[a] = above_b;
            if (a == above_a) {
                return;
            }
            a = above_a;
            above_a = parents[a];
        } else {
            parents[b] = above_a;
            if (b == above_b) {
                return;
            }
            b = above_b;
            above_b = parents[b];
        }
    }
}

/* Replaces each parent with the number of its set, from `first` on, and gives the next number. */
VC_INLINE uint32_t vc_number_sets(uint32_t *parents, int64_t count, uint32_t first) {
    for (int64_t i = 0; i < count; i++) {
        const uint32_t parent = parents[i];
        parents[i] = first;
        parents[i] = parents[parent];
        first += parent == i;
    }
    return first;
}

/* Labels a job's field, and writes a box of it. Unless `count` is NULL, it gets the number of
 * objects. */
typedef vicinal_status vc_labeler(const vc_object_job *job, const vc_target *target,
                                  uint32_t *count);
VC_EXTERN vc_labeler vc_label_cuda;
#ifndef __CUDACC__
vc_labeler vc_label_reference, vc_label_cpu;
#endif

VC_EXTERN vicinal_status vc_refuse_count(vicinal_context *context);

#endif
