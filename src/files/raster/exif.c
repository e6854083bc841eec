#include "files/raster/exif.h"

#define MOST_PAGES (1 << 20) /* which also ends a chain that runs in a circle */
#define MOST_ENTRIES 32      /* to look at: the tags are sorted, and those below come early */

enum { SUBFILE_TYPE = 254, ORIENTATION = 274 };
enum { IS_REDUCED = 1, IS_MASK = 4 };
enum { SHORT = 3 };

typedef struct chain {
    FILE *file;
    const uint8_t *bytes; /* in place of the file */
    int64_t size;
    bool is_big_endian;
    int word; /* 8 in BigTIFF, else 4 */
} chain;

/* 0 beyond the end. */
static int64_t number_at(const chain *c, int64_t at, int size) {
    uint8_t bytes[8] = {0};
    if (c->file) {
        vc_read_at(c->file, at, bytes, (size_t)size);
    } else if (at >= 0 && at + size <= c->size) {
        memcpy(bytes, c->bytes + at, (size_t)size);
    }
    uint64_t number = 0;
    for (int i = 0; i < size; i++) {
        number = number << 8 | bytes[c->is_big_endian ? i : size - 1 - i];
    }
    return (int64_t)(number & (UINT64_MAX >> 8));
}

/* Gives the offset of the first directory. */
static int64_t begin_chain(chain *c) {
    c->is_big_endian = number_at(c, 0, 1) == 'M';
    c->word = number_at(c, 2, 2) == 43 ? 8 : 4;
    return number_at(c, c->word, c->word);
}

static int64_t entry_at(const chain *c, int64_t directory, int64_t index) {
    return directory + (c->word == 8 ? 8 : 2) + index * (4 + 2 * c->word);
}

static int64_t count_entries(const chain *c, int64_t directory) {
    return number_at(c, directory, c->word == 8 ? 8 : 2);
}

static int64_t find_tag(const chain *c, int64_t directory, int tag) {
    for (int64_t i = 0, count = vc_min(count_entries(c, directory), MOST_ENTRIES); i < count; i++) {
        const int64_t entry = entry_at(c, directory, i);
        const int64_t found = number_at(c, entry, 2);
        if (found >= tag) {
            return found > tag ? 0
                               : number_at(c, entry + 4 + c->word,
                                           number_at(c, entry + 2, 2) == SHORT ? 2 : 4);
        }
    }
    return 0;
}

bool io_list_directories(FILE *file, io_directories *found, io_error *error) {
    chain c = {.file = file};
    int64_t at = begin_chain(&c);
    *found = (io_directories){.orientation = (int)(find_tag(&c, at, ORIENTATION) & 15)};
    for (int64_t steps = 0; at; steps++) {
        if (steps == MOST_PAGES) {
            return IO_FAIL(error, "a TIFF file may have at most %d pages", MOST_PAGES);
        }
        if (!(find_tag(&c, at, SUBFILE_TYPE) & (IS_REDUCED | IS_MASK))) {
            if (!io_grow(&found->offsets, &found->room, found->count + 1, sizeof at, error)) {
                return false;
            }
            found->offsets[found->count++] = at;
        }
        at = number_at(&c, entry_at(&c, at, count_entries(&c, at)), c.word);
    }
    return true;
}

int io_exif_orientation(const void *exif, size_t size) {
    chain c = {.bytes = exif, .size = (int64_t)size};
    return (int)(find_tag(&c, begin_chain(&c), ORIENTATION) & 15);
}
