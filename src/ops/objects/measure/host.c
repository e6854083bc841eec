#include "ops/objects/measure/host.h"

#define NANOSECONDS 1.0 /* for a cell */
#define POLLED_STRETCHES 256

/* For each kind, the entries at which a table is full, and the most that a cell adds. */
static const int64_t full_counts[VC_ENTRY_KINDS] = {7 << 10, 7 << 10, 28 << 10, 28 << 10};
static const int64_t cell_counts[VC_ENTRY_KINDS] = {1, 1, 3, 3};

typedef struct host_census {
    const vc_census *census;
    vc_stretch_counter *count;
    vc_census_thread *threads;
} host_census;

static bool is_full(const vc_census_thread *thread) {
    bool found = false;
    for (int kind = 0; kind < VC_ENTRY_KINDS; kind++) {
        found |= thread->tables[kind].count > thread->tables[kind].most;
    }
    return found;
}

static void fill_tables(const void *argument, int64_t index, vc_worker *worker) {
    const host_census *h = argument;
    const vc_field *f = &h->census->field;
    const int64_t rows = vc_field_rows(f);
    vc_census_thread *thread = &h->threads[index];
    for (vc_entry_table *t = thread->tables; t < thread->tables + VC_ENTRY_KINDS; t++) {
        memset(t->slots, 0, sizeof *t->slots << t->bits);
        t->count = 0;
    }
    for (; thread->next < thread->end && !is_full(thread) &&
           (thread->next % POLLED_STRETCHES || !vc_worker_cancelled(worker));
         thread->next++) {
        const int64_t row = thread->next % rows;
        const int32_t at[3] = {(int32_t)(row / f->sides[VC_Y]), (int32_t)(row % f->sides[VC_Y]),
                               (int32_t)(thread->next / rows * VC_CENSUS_STRETCH)};
        h->count(h->census, thread, at,
                 (int32_t)vc_min(VC_CENSUS_STRETCH, f->sides[VC_X] - at[VC_X]));
    }
    for (int kind = 0; kind < VC_ENTRY_KINDS; kind++) {
        vc_entry_table *t = &thread->tables[kind];
        t->order = vc_sort_entries(kind, t->entries, t->count, t->items);
    }
}

/* Gives the bytes of a thread's tables, and places them unless `memory` is NULL. */
static size_t lay_out_tables(const vc_census *c, void *memory, vc_entry_table *tables) {
    const int64_t cols = vc_min(c->field.sides[VC_X], VC_CENSUS_STRETCH);
    size_t bytes = 0;
    for (int kind = 0; kind < VC_ENTRY_KINDS; kind++) {
        const bool is_used = (kind == VC_COVERAGE) == c->finds_coverage &&
                             (kind != VC_VALUES || c->values.cells.data);
        const int64_t most =
            is_used * vc_min(full_counts[kind], cell_counts[kind] * vc_field_cells(&c->field));
        const int64_t room = most + is_used * cell_counts[kind] * cols;
        const int bits = vc_bit_length((uint64_t)(2 * room + 2) - 1);
        const size_t entries = vc_take_room(&bytes, 8 * room * vc_entry_words(kind));
        const size_t slots = vc_take_room(&bytes, (int64_t)4 << bits);
        const size_t items =
            vc_take_room(&bytes, 2 * vc_sorted_count(kind, room) * (int64_t)sizeof(vc_sort_item));
        if (memory) {
            tables[kind] = (vc_entry_table){(vc_counter *)((char *)memory + entries),
                                            (uint32_t *)((char *)memory + slots),
                                            0,
                                            most,
                                            bits,
                                            (vc_sort_item *)((char *)memory + items),
                                            NULL};
        }
    }
    return bytes;
}

vicinal_status vc_census_on_host(const vc_object_job *job, const vc_census *census,
                                 vc_sections *sections, vc_counter *refused) {
    vicinal_context *context = job->context;
    const vc_field *f = &census->field;
    const bool is_reference = job->side == VC_ON_REFERENCE;
    const size_t bytes = lay_out_tables(census, NULL, NULL);
    const int64_t stretches = vc_field_rows(f) * vc_ceil_div(f->sides[VC_X], VC_CENSUS_STRETCH);
    const int64_t affordable =
        context->memory ? vc_max((int64_t)(context->memory / 2 / bytes), 1) : INT32_MAX;
    const int threads =
        (int)vc_min(vc_threads_for(context, NANOSECONDS * (double)vc_field_cells(f)), affordable);
    const vc_part all = context->part;
    host_census h = {
        census, is_reference ? vc_count_reference : VC_AT_LEVEL(vc_count_stretch, context->isa),
        NULL};
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_RUN_STORE,
                            (size_t)threads * (sizeof *h.threads + bytes), (char **)&h.threads));
    for (int i = 0; i < threads; i++) {
        lay_out_tables(census, (char *)(h.threads + threads) + (size_t)i * bytes,
                       h.threads[i].tables);
        h.threads[i].next = stretches * i / threads;
        h.threads[i].end = stretches * (i + 1) / threads;
        h.threads[i].refused = 0;
    }
    for (int64_t left = stretches; left > 0;) {
        context->part =
            (vc_part){all.start + all.share * (1 - (double)left / (double)stretches), 0};
        VC_TRY(vc_parallel(context, threads, threads, 0, fill_tables, &h));
        left = 0;
        for (const vc_census_thread *thread = h.threads; thread < h.threads + threads; thread++) {
            left += thread->end - thread->next;
            vc_raise(refused, thread->refused, false);
            for (int kind = 0; kind < VC_ENTRY_KINDS; kind++) {
                const vc_entry_table *t = &thread->tables[kind];
                VC_TRY(vc_add_section(sections, kind, t->entries, t->count, t->order));
            }
        }
    }
    return VICINAL_OK;
}
