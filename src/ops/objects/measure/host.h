/* The census on the host. Each thread goes down panels of columns, and adds stretches of their rows
 * to tables of its own. When one may not hold another stretch, it sorts them, and they become
 * sections. */
#ifndef VC_OPS_OBJECTS_MEASURE_HOST_H
#define VC_OPS_OBJECTS_MEASURE_HOST_H
#include "base/rows.h"
#include "ops/objects/measure/sections.h"

#define VC_CENSUS_STRETCH 1024

/* The entries follow one another. A hash table has their indices, plus 1. */
typedef struct vc_entry_table {
    vc_counter *entries;
    uint32_t *slots;
    int64_t count, most; /* it is full beyond `most`, and has room for one more stretch */
    int bits;
    vc_sort_item *items;
    const vc_sort_item *order;
} vc_entry_table;

typedef struct vc_census_thread {
    _Alignas(VC_CACHE_LINE) vc_entry_table tables[VC_ENTRY_KINDS];
    int64_t next, end; /* of its stretches */
    vc_counter refused;
    uint32_t labels[3][VC_CENSUS_STRETCH + 64];
    char row[9 * VC_CENSUS_STRETCH];
} vc_census_thread;

/* Finds the entry with a key, or adds one of zeros. */
VC_INLINE void *vc_entry_for(vc_census_thread *thread, int kind, vc_counter key) {
    vc_entry_table *t = &thread->tables[kind];
    const int words = vc_entry_words(kind);
    for (uint64_t at = (key ^ key >> 32) * 0x9e3779b97f4a7c15 >> (64 - t->bits);;
         at = (at + 1) & ((1ULL << t->bits) - 1)) {
        if (!t->slots[at]) {
            vc_counter *entry = memset(t->entries + t->count * words, 0, 8 * (size_t)words);
            t->slots[at] = (uint32_t)++t->count;
            *entry = key;
            return entry;
        }
        vc_counter *entry = t->entries + (int64_t)(t->slots[at] - 1) * words;
        if (*entry == key) {
            return entry;
        }
    }
}

VC_INLINE void vc_refuse_cell(const vc_field *f, vc_census_thread *thread, const int32_t at[3],
                              int64_t more) {
    vc_raise(&thread->refused,
             ~(vc_counter)(((int64_t)at[VC_Z] * f->sides[VC_Y] + at[VC_Y]) * f->sides[VC_X] +
                           at[VC_X] + more),
             false);
}

/* Adds `count` cells of a row. */
typedef void vc_stretch_counter(const vc_census *c, vc_census_thread *thread, const int32_t at[3],
                                int32_t count);
vc_stretch_counter vc_count_reference, VC_EVERY_LEVEL(vc_count_stretch);

#endif
