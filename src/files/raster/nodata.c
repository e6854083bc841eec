/* The user's NoData beside the one that a file states. A reader has one NoData, so where the two
 * differ, cells with the user's value are given the file's as they are read. */
#include "base/number.h"
#include "files/format.h"

#include <stdlib.h>

typedef struct merging_reader {
    io_reader reader;
    io_reader *file;
    uint64_t given, own; /* as stored */
    uint64_t compared;   /* the bits that count; for a float of 0, all but the sign */
} merging_reader;

VC_INLINE void merge(const merging_reader *m, char *cells, int64_t count, int size) {
    const uint64_t compared = m->compared;
    const uint64_t given = m->given;
    const uint64_t own = m->own;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        vc_write_bits(cells + i * size, size,
                      vc_bits_are_nodata(bits, size, compared, given) ? own : bits);
    }
}

static bool read_merged(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    const merging_reader *m = (const merging_reader *)reader;
    if (!io_read_window(m->file, window, cells, mask, error)) {
        return false;
    }
#define MERGE(type) merge(m, cells, window->rows * window->cols, vc_type_size(type))
    VC_WITH_TYPE(reader->layout.type, MERGE)
    return true;
}

static void close_merged(io_reader *reader) {
    io_close(((merging_reader *)reader)->file);
    free(reader);
}

io_reader *io_add_nodata(io_reader *file, vicinal_number nodata, io_error *error) {
    const vicinal_type type = file->layout.type;
    uint64_t given = 0;
    uint64_t own = 0;
    if (!nodata.kind || file->is_scaled) {
        return file;
    }
    if (vc_type_is_complex(type) || !vc_number_bits(file->layout.nodata, type, &own)) {
        file->layout.nodata = nodata;
        return file;
    }
    if (!vc_number_bits(nodata, type, &given) || given == own) {
        return file;
    }
    merging_reader *m = io_allocate(sizeof *m, error);
    if (!m) {
        io_close(file);
        return NULL;
    }
    const int size = vc_type_size(type);
    const bool either_sign = vc_type_is_float(type) && given == 0;
    *m = (merging_reader){*file, file, given, own, UINT64_MAX >> (64 - 8 * size + either_sign)};
    if (file->is_swapped) {
        m->given = vc_swap_bytes(m->given, size);
        m->own = vc_swap_bytes(m->own, size);
        m->compared = vc_swap_bytes(m->compared, size);
    }
    m->reader.read_window = read_merged;
    m->reader.close = close_merged;
    return &m->reader;
}
