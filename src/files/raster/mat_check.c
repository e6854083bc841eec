/* Walking through the data elements of a MATLAB file, to check their lengths. */
#include "files/raster/mat_check.h"

#include "base/cell.h"
#include "files/packed.h"

#define HEAD_BYTES 128
#define TAG_BYTES 8
#define LEAD_BYTES 1024 /* of a variable: more than its flags, sides and name take */
#define PACKED_TYPE 15

typedef struct element {
    uint32_t type;
    int64_t start, size; /* of its content */
    int64_t end;         /* with its padding */
} element;

typedef struct mat_cursor {
    FILE *file;
    bool is_swapped;
    element variable;
} mat_cursor;

static uint32_t word_at(const mat_cursor *w, const char *at) {
    const uint64_t word = vc_read_bits(at, 4);
    return (uint32_t)(w->is_swapped ? vc_swap_bytes(word, 4) : word);
}

/* Starts at the file's header. False unless its format is 5. */
static bool begin(FILE *file, mat_cursor *w) {
    unsigned char head[HEAD_BYTES] = {0};
    const bool has_head = vc_read_at(file, 0, head, sizeof head) == sizeof head;
    *w = (mat_cursor){file, vc_read_bits(head + 126, 2) != ('M' << 8 | 'I'), {.end = HEAD_BYTES}};
    return has_head && head[124] + head[125] == 1;
}

static bool next_variable(mat_cursor *w) {
    char tag[TAG_BYTES];
    if (vc_read_at(w->file, w->variable.end, tag, sizeof tag) != sizeof tag) {
        return false;
    }
    const int64_t start = w->variable.end + TAG_BYTES;
    const int64_t size = word_at(w, tag + 4);
    w->variable = (element){word_at(w, tag), start, size, start + size};
    return true;
}

bool io_mat_is_whole(FILE *file, int64_t size) {
    mat_cursor w;
    for (bool has_more = begin(file, &w); has_more;) {
        has_more = next_variable(&w);
    }
    return w.variable.end <= size;
}

/* The data element at `at` in a variable's first bytes. Content of up to 4 bytes may lie within the
 * element's tag. Beyond those first bytes, the type is 0. */
static element part_at(const mat_cursor *w, const char lead[LEAD_BYTES], int64_t at) {
    if (at > LEAD_BYTES - TAG_BYTES) {
        return (element){.end = at};
    }
    const uint32_t first = word_at(w, lead + at);
    const int64_t size = word_at(w, lead + at + 4);
    const int64_t start = at + TAG_BYTES;
    return first >> 16 ? (element){first & 0xffff, at + 4, vc_min(first >> 16, 4), start}
                       : (element){first, start, size, start + vc_round_up(size, TAG_BYTES)};
}

static bool holds_cells(const mat_cursor *w, element cells, const io_layout *layout) {
    static const int sizes[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8}; /* of stored types */
    const element *variable = &w->variable;
    const int64_t count = layout->bands * layout->rows * layout->cols;
    if (cells.type >= VC_COUNT(sizes) || cells.size != count * sizes[cells.type]) {
        return false;
    }
    /* Imaginary parts follow, in a type of their own. */
    const int64_t end =
        vc_type_is_complex(layout->type) ? cells.end + count : cells.start + cells.size;
    const io_packed packed = {.file = w->file, .start = variable->start, .size = variable->size};
    return variable->type == PACKED_TYPE
               ? io_may_hold(packed, (double)end, (double)io_bytes(layout))
               : end <= TAG_BYTES + variable->size;
}

bool io_mat_may_hold(FILE *file, const char *name, const io_layout *layout) {
    mat_cursor w;
    const bool is_known = begin(file, &w);
    while (is_known && next_variable(&w)) {
        const element *variable = &w.variable;
        const io_packed packed = {.file = file, .start = variable->start, .size = variable->size};
        char lead[LEAD_BYTES] = {0};
        bool is_complete = false;
        const int64_t length =
            variable->type == PACKED_TYPE
                ? io_unpack(packed, lead, sizeof lead, &is_complete)
                : vc_read_at(file, variable->start - TAG_BYTES, lead, sizeof lead);
        const element flags = part_at(&w, lead, TAG_BYTES);
        const element sides = part_at(&w, lead, flags.end);
        const element found = part_at(&w, lead, sides.end);
        if (found.end + TAG_BYTES <= length && found.size == (int64_t)strlen(name) &&
            memcmp(lead + found.start, name, strlen(name)) == 0) {
            return holds_cells(&w, part_at(&w, lead, found.end), layout);
        }
    }
    return true;
}
