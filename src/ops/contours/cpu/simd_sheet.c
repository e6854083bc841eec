/* Makes the bit planes of tracing on the CPU: the foreground, the nodes and the joined saddles. */
#include "base/rows.h"
#include "base/simd.h"
#include "ops/contours/cpu/cpu_trace.h"

VC_INLINE void test_cells(uint8_t *restrict bytes, const char *restrict cells, int64_t count,
                          const vc_source *source, vc_foreground foreground, vicinal_type type) {
    const int size = vc_type_size(type);
    const uint64_t mask = source->nodata_mask;
    const uint64_t nodata = source->nodata_bits;
    for (int64_t x = 0; x < count; x++) {
        const uint64_t bits = vc_read_bits(cells + x * size, size);
        bytes[x] = vc_is_foreground(bits, type, foreground) & !vc_bits_are_nan(bits, type) &
                   !vc_bits_are_nodata(bits, size, mask, nodata);
    }
}

static void pack_row(const vc_cpu_trace *t, int64_t row, int64_t word, int64_t words,
                     char *scratch) {
    const vc_source *source = &t->grid->source;
    const vc_foreground foreground = ((const vc_tracing *)t->grid->plan)->foreground;
    const int64_t y = row % t->sheet.layer_rows;
    const int64_t count = y < source->y.whole ? vc_min(64 * words, source->x.whole - 64 * word) : 0;
    uint8_t *bytes = (uint8_t *)scratch;
    if (count > 0) {
        const vc_row cells = vc_source_row(source, row / t->sheet.layer_rows, y, 64 * word, count,
                                           scratch + VC_PACKED_COLS);
#define TEST(type) test_cells(bytes, cells.cells, count, source, foreground, type)
        VC_WITH_TYPE(source->type, TEST)
#undef TEST
        for (int64_t x = 0; cells.mask && x < count; x++) {
            bytes[x] &= !cells.mask[x];
        }
    }
    memset(bytes + count, 0, (size_t)(64 * words - count));
    uint64_t *packed = t->sheet.cells + row * t->sheet.pitch + word;
    for (int64_t i = 0; i < words; i++) {
        packed[i] = vc_gather_bits(bytes + 64 * i, 7);
    }
}

static int64_t task_end(const vc_sheet *s, int64_t index) {
    return vc_min((index + 1) * VC_TASK_WORDS, s->words);
}

void VC_THIS_LEVEL(vc_pack_cells)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_cpu_trace *t = argument;
    const int64_t pitch = t->sheet.pitch;
    const int64_t end = task_end(&t->sheet, index);
    for (int64_t word = index * VC_TASK_WORDS, words = 0; word < end; word += words) {
        words = vc_min(vc_min(end - word, pitch - word % pitch), VC_PACKED_COLS / 64);
        pack_row(t, word / pitch, word % pitch, words, worker->scratch);
    }
}

void VC_THIS_LEVEL(vc_mark_nodes)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_cpu_trace *t = argument;
    const vc_sheet s = t->sheet;
    const uint64_t *restrict cells = s.cells;
    uint64_t *restrict marks = s.marks;
    const int64_t begin = index * VC_TASK_WORDS;
    const int64_t end = task_end(&s, index);
    for (int64_t word = begin; word < end; word++) {
        marks[word] = vc_marks_of(cells + word, s.pitch, false);
    }
    const int64_t strip = VC_NODE_ROWS * s.pitch;
    for (int64_t row = begin / strip * strip; row < end; row += strip) {
        for (int64_t word = vc_max(row, begin); word < vc_min(row + s.pitch, end); word++) {
            marks[word] = vc_marks_of(cells + word, s.pitch, true);
        }
    }
    int64_t nodes = 0;
    for (int64_t word = begin; word < end; word++) {
        nodes += vc_count_bits(marks[word]) + (int64_t)vc_leaves_word(&s, word);
    }
    t->task_nodes[index] = nodes;
}

/* Few words have nodes, so those are first listed without a branch. */
void VC_THIS_LEVEL(vc_number_nodes)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_cpu_trace *t = argument;
    const vc_sheet s = t->sheet;
    const int64_t begin = index * VC_TASK_WORDS;
    const int64_t words = task_end(&s, index) - begin;
    uint16_t *occupied = (uint16_t *)worker->scratch;
    int64_t count = 0;
    for (int64_t i = 0; i < words; i++) {
        occupied[count] = (uint16_t)i;
        count += (s.marks[begin + i] | vc_leaves_word(&s, begin + i)) != 0;
    }
    uint32_t first = (uint32_t)t->task_nodes[index];
    for (int64_t i = 0; i < count; i++) {
        const int64_t word = begin + occupied[i];
        vc_list_nodes(&s, word, first, t->cracks);
        first += (uint32_t)vc_count_bits(s.marks[word]) + vc_leaves_word(&s, word);
    }
}

void VC_THIS_LEVEL(vc_join_saddles)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_cpu_trace *t = argument;
    const vc_sheet s = t->sheet;
    uint64_t any = 0;
    for (int64_t word = index * VC_TASK_WORDS; word < task_end(&s, index); word++) {
        any |= t->new_joins[word] = vc_joins_of(&s, word, t->places);
    }
    t->task_nodes[index] = any != 0;
}
