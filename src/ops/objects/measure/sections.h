/* Sections: lists of entries in ascending order of keys. They lie in memory, or in the notes of
 * slabs, and are merged as they are read, so that no table need ever hold all objects. */
#ifndef VC_OPS_OBJECTS_MEASURE_SECTIONS_H
#define VC_OPS_OBJECTS_MEASURE_SECTIONS_H
#include "ops/objects/measure/entries.h"

typedef struct vc_section {
    int64_t kind, count;
    vc_counter *entries;  /* or NULL, and then */
    int64_t slab, offset; /* in its note */
} vc_section;

typedef struct vc_sections {
    vicinal_context *context;
    const vicinal_slabs *slabs; /* or NULL to keep them in memory */
    int note;
    vc_section *list;
    int64_t count, room;
} vc_sections;

typedef struct vc_sort_item {
    vc_counter key;
    int64_t index;
} vc_sort_item;

/* A section has each pair under both of its labels. */
VC_INLINE int64_t vc_sorted_count(int kind, int64_t count) {
    return kind == VC_PAIRS ? 2 * count : count;
}

/* Finds the order of entries. `items` has room for twice their sorted count, and holds the answer.
 */
VC_EXTERN const vc_sort_item *vc_sort_entries(int kind, const vc_counter *entries, int64_t count,
                                              vc_sort_item *items);

VC_EXTERN vicinal_status vc_add_section(vc_sections *sections, int kind, const vc_counter *entries,
                                        int64_t count, const vc_sort_item *order);

/* Ends the note of the slab at hand. */
vicinal_status vc_end_note(const vc_sections *sections);

/* Lists the sections in the notes of all slabs. */
vicinal_status vc_list_notes(vc_sections *sections);

void vc_release_sections(vc_sections *sections);

/* The entries of one kind from all sections, in order. */
typedef struct vc_merging {
    const vc_sections *sections;
    int kind;
    struct vc_cursor *heap;
    int64_t count, buffered;
} vc_merging;

/* Whatever it returns, end by releasing `heap`. */
vicinal_status vc_begin_merging(const vc_sections *sections, int kind, vc_merging *merging);

/* 0 after the last. */
vc_counter vc_next_key(const vc_merging *merging);

/* Merges all entries with that key. */
vicinal_status vc_take_entry(vc_merging *merging, void *entry);

/* Takes all pairs up to those of a label, and counts its own. */
vicinal_status vc_take_pairs(vc_merging *merging, uint32_t label, int64_t *count);

#endif
