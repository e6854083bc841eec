#include "files/raster/staged.h"

#include "files/transpose.h"

#include <stdlib.h>

#define COPIED_CELLS (1 << 22)

typedef struct staged_reader {
    io_reader reader;
    FILE *file; /* the cells, and then the mask */
} staged_reader;

static bool move(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                 bool writes, io_error *error) {
    FILE *file = ((staged_reader *)reader)->file;
    io_layout bytes = reader->layout;
    bytes.type = VICINAL_UINT8;
    return (io_move_window(file, 0, &reader->layout, window, cells, writes) &&
            (!mask ||
             io_move_window(file, io_bytes(&reader->layout), &bytes, window, mask, writes))) ||
           io_cannot_stage(reader->path, error);
}

static bool read_staged(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    return move(reader, window, cells, mask, false, error);
}

bool io_write_staged(io_reader *staged, const io_window *window, void *cells, uint8_t *mask,
                     io_error *error) {
    return move(staged, window, cells, mask, true, error);
}

static void close_staged(io_reader *reader) {
    fclose(((staged_reader *)reader)->file);
    free(reader);
}

io_reader *io_open_staged(const io_reader *like, io_error *error) {
    staged_reader *s = io_allocate(sizeof *s, error);
    FILE *file = s ? io_open_staging(like->path, error) : NULL;
    if (!file) {
        free(s);
        return NULL;
    }
    *s = (staged_reader){*like, file};
    s->reader.read_window = read_staged;
    s->reader.close = close_staged;
    s->reader.block_cols = s->reader.block_bytes = 0;
    return &s->reader;
}

io_reader *io_stage(io_job *job, io_reader *like, io_error *error) {
    const io_layout *layout = &like->layout;
    const int size = vc_type_size(layout->type);
    const int64_t most = vc_ceil_div(COPIED_CELLS, layout->cols);
    io_reader *staged = io_open_staged(like, error);
    char *cells = staged ? io_allocate((size_t)(most * layout->cols * (size + 1)), error) : NULL;
    uint8_t *mask = cells && like->has_mask ? (uint8_t *)cells + most * layout->cols * size : NULL;
    bool ok = cells;
    for (int64_t band = 0; band < layout->bands; band++) {
        for (int64_t row = 0; ok && row < layout->rows; row += most) {
            const io_window window = {band, row, vc_min(most, layout->rows - row), 0, layout->cols};
            ok = IO_GOES_ON(job, error) && io_read_window(like, &window, cells, mask, error) &&
                 io_write_staged(staged, &window, cells, mask, error);
        }
    }
    free(cells);
    if (!ok) {
        io_close(staged);
    }
    return ok ? staged : NULL;
}
