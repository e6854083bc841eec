#include "ops/objects/measure/sections.h"

#include "engine/reallocate.h"

#define BUFFERED_BYTES (8 << 20) /* for all sections of a kind together */
#define MOST_BUFFER_BYTES (64 << 10)
#define MOST_DIGIT_BITS 13

/* With the lengths as constants, the compiler copies short entries in a few moves. */
VC_INLINE void copy_entry(int kind, void *to, const vc_counter *from) {
    if (kind == VC_SHAPES) {
        memcpy(to, from, sizeof(vc_shape_entry));
    } else if (kind == VC_VALUES) {
        memcpy(to, from, sizeof(vc_value_entry));
    } else if (kind == VC_COVERAGE) {
        memcpy(to, from, 2 * sizeof *from);
    } else {
        memcpy(to, from, sizeof *from);
    }
}

/* A radix sort, which passes over the bits that all keys share. More keys get longer digits. */
const vc_sort_item *vc_sort_entries(int kind, const vc_counter *entries, int64_t count,
                                    vc_sort_item *items) {
    const int64_t total = vc_sorted_count(kind, count);
    vc_sort_item *spare = items + total;
    vc_counter differing = 0;
    for (int64_t i = 0; i < total; i++) {
        const vc_counter key = entries[(i < count ? i : i - count) * vc_entry_words(kind)];
        items[i] = (vc_sort_item){i < count ? key : key << 32 | key >> 32, i};
        differing |= items[i].key ^ items->key;
    }
    const vc_counter longest =
        (1ULL << vc_clamp(vc_bit_length((uint64_t)total), 8, MOST_DIGIT_BITS)) - 1;
    int64_t starts[(1 << MOST_DIGIT_BITS) + 1];
    while (differing) {
        const int shift = vc_lowest_bit(differing);
        const vc_counter mask = (1ULL << vc_bit_length(differing >> shift & longest)) - 1;
        differing &= ~(mask << shift);
        memset(starts, 0, (mask + 2) * sizeof *starts);
        for (int64_t i = 0; i < total; i++) {
            starts[(items[i].key >> shift & mask) + 1]++;
        }
        for (vc_counter i = 1; i <= mask; i++) {
            starts[i] += starts[i - 1];
        }
        for (int64_t i = 0; i < total; i++) {
            spare[starts[items[i].key >> shift & mask]++] = items[i];
        }
        vc_sort_item *const sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

static vicinal_status append(vc_sections *s, vc_section section) {
    if (s->count == s->room) {
        vc_section *list = vc_reallocate(s->context, s->list, (size_t)s->count * sizeof *list,
                                         (size_t)(2 * s->room + 16) * sizeof *list);
        if (!list) {
            return VICINAL_ERROR_MEMORY;
        }
        s->list = list;
        s->room = 2 * s->room + 16;
    }
    s->list[s->count++] = section;
    return VICINAL_OK;
}

/* In a note, a section begins with its kind and its count. */
static vicinal_status write_section(const vc_sections *s, vc_section section, size_t bytes) {
    const int64_t head[2] = {section.kind, section.count};
    VC_TRY(vc_write_note(s->context, s->slabs, s->slabs->index, s->note, head, sizeof head));
    return vc_write_note(s->context, s->slabs, s->slabs->index, s->note, section.entries, bytes);
}

vicinal_status vc_add_section(vc_sections *s, int kind, const vc_counter *entries, int64_t count,
                              const vc_sort_item *order) {
    const int words = vc_entry_words(kind);
    vc_section section = {kind, .count = vc_sorted_count(kind, count)};
    const size_t bytes = 8 * (size_t)(section.count * words);
    if (!count) {
        return VICINAL_OK;
    }
    if (!(section.entries = vc_allocate(s->context, bytes))) {
        return VICINAL_ERROR_MEMORY;
    }
    for (int64_t i = 0; i < section.count; i++) {
        if (words > 1) {
            __builtin_prefetch(entries + order[vc_min(i + 8, section.count - 1)].index * words);
            copy_entry(kind, section.entries + i * words, entries + order[i].index * words);
        }
        section.entries[i * words] = order[i].key;
    }
    const vicinal_status status = s->slabs ? write_section(s, section, bytes) : append(s, section);
    if (s->slabs || status != VICINAL_OK) {
        vc_release(s->context, section.entries);
    }
    return status;
}

vicinal_status vc_end_note(const vc_sections *s) { return write_section(s, (vc_section){0}, 0); }

vicinal_status vc_list_notes(vc_sections *s) {
    for (int64_t slab = 0; slab < s->slabs->count; slab++) {
        for (int64_t offset = 0, head[2];; offset += 8 * head[1] * vc_entry_words((int)head[0])) {
            VC_TRY(vc_read_note(s->context, s->slabs, slab, s->note, offset, head, sizeof head));
            offset += sizeof head;
            if (!head[1]) {
                break;
            }
            VC_TRY(append(s, (vc_section){head[0], head[1], NULL, slab, offset}));
        }
    }
    return VICINAL_OK;
}

void vc_release_sections(vc_sections *s) {
    while (s->count) {
        vc_release(s->context, s->list[--s->count].entries);
    }
    vc_release(s->context, s->list);
    s->list = NULL;
    s->room = 0;
}

typedef struct section_reader {
    vc_section rest; /* that is not yet in the buffer */
    vc_counter *buffer;
    const vc_counter *at, *end;
} section_reader;

typedef struct vc_cursor {
    vc_counter key;
    section_reader *reader;
} vc_cursor;

static vicinal_status refill(const vc_merging *m, section_reader *r) {
    const vc_sections *s = m->sections;
    const int64_t count = r->rest.entries ? r->rest.count : vc_min(r->rest.count, m->buffered);
    const int64_t words = count * vc_entry_words(m->kind);
    r->at = r->rest.entries ? r->rest.entries : r->buffer;
    r->end = r->at + words;
    r->rest.count -= count;
    r->rest.offset += 8 * words;
    return r->rest.entries ? VICINAL_OK
                           : vc_read_note(s->context, s->slabs, r->rest.slab, s->note,
                                          r->rest.offset - 8 * words, r->buffer, 8 * (size_t)words);
}

static void sift_down(vc_merging *m, int64_t at, vc_cursor cursor) {
    for (int64_t child = 2 * at + 1; child < m->count; at = child, child = 2 * at + 1) {
        child += child + 1 < m->count && m->heap[child + 1].key < m->heap[child].key;
        if (m->heap[child].key >= cursor.key) {
            break;
        }
        m->heap[at] = m->heap[child];
    }
    m->heap[at] = cursor;
}

vicinal_status vc_begin_merging(const vc_sections *s, int kind, vc_merging *m) {
    const int64_t entry_bytes = 8 * (int64_t)vc_entry_words(kind);
    *m = (vc_merging){s, .kind = kind};
    for (int64_t i = 0; i < s->count; i++) {
        m->count += s->list[i].kind == kind;
    }
    m->buffered =
        s->slabs ? vc_min(BUFFERED_BYTES / (m->count + 1), MOST_BUFFER_BYTES) / entry_bytes + 1 : 0;
    const size_t each =
        sizeof *m->heap + sizeof(section_reader) + (size_t)(m->buffered * entry_bytes);
    if (!(m->heap = vc_allocate(s->context, (size_t)m->count * each))) {
        return VICINAL_ERROR_MEMORY;
    }
    section_reader *readers = (section_reader *)(m->heap + m->count);
    char *buffers = (char *)(readers + m->count);
    for (int64_t i = 0, at = m->count; i < s->count; i++) {
        if (s->list[i].kind == kind) {
            section_reader *r = &readers[--at];
            *r = (section_reader){
                s->list[i], .buffer = (vc_counter *)(buffers + at * m->buffered * entry_bytes)};
            VC_TRY(refill(m, r));
            sift_down(m, at, (vc_cursor){*r->at, r});
        }
    }
    return VICINAL_OK;
}

vc_counter vc_next_key(const vc_merging *m) { return m->count ? m->heap->key : 0; }

vicinal_status vc_take_entry(vc_merging *m, void *entry) {
    const int kind = m->kind;
    const int words = vc_entry_words(kind);
    const vc_counter key = vc_next_key(m);
    for (bool is_first = true; m->count && m->heap->key == key; is_first = false) {
        section_reader *r = m->heap->reader;
        if (is_first) {
            copy_entry(kind, entry, r->at);
        } else if (kind == VC_SHAPES) {
            vc_merge_shapes(entry, (const vc_shape_entry *)r->at, false);
        } else if (kind == VC_VALUES) {
            vc_merge_values(entry, (const vc_value_entry *)r->at, false);
        } else if (kind == VC_COVERAGE) {
            ((vc_counter *)entry)[1] |= r->at[1];
        }
        r->at += words;
        VC_TRY(r->at == r->end && r->rest.count ? refill(m, r) : VICINAL_OK);
        sift_down(m, 0, r->at == r->end ? m->heap[--m->count] : (vc_cursor){*r->at, r});
    }
    return VICINAL_OK;
}

/* A section holds no key twice, so the only one needs no merging. */
vicinal_status vc_take_pairs(vc_merging *m, uint32_t label, int64_t *count) {
    while (m->count && m->heap->key >> 32 <= label) {
        section_reader *r = m->heap->reader;
        while (m->count == 1 && r->at + 1 < r->end && r->at[1] >> 32 <= label) {
            *count += *r->at++ >> 32 == label;
        }
        vc_counter pair = m->heap->key = *r->at;
        VC_TRY(vc_take_entry(m, &pair));
        *count += pair >> 32 == label;
    }
    return VICINAL_OK;
}
