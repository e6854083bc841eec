/* Copying strided cells, and assembling a row with its border. */
#include "base/rows.h"

VC_INLINE void copy_sized(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                          int64_t count, int size, bool swap) {
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = vc_read_bits(from + i * from_stride, size);
        vc_write_bits(to + i * to_stride, size, swap ? vc_swap_bytes(bits, size) : bits);
    }
}

/* Mirrored rows and every other cell get loops of their own, which vectorize. */
VC_INLINE void copy_strided(char *restrict to, int64_t to_stride, const char *restrict from,
                            int64_t from_stride, int64_t count, int size, bool swap) {
    if (to_stride == size && from_stride == -size && !swap) {
        int64_t i = 0;
        for (; size == 1 && i + 8 <= count; i += 8) {
            vc_write_bits(to + i, 8, vc_swap_bytes(vc_read_bits(from - i - 7, 8), 8));
        }
        copy_sized(to + i, size, from - i, -size, count - i, size, false);
    } else if (to_stride == size && from_stride == 2 * (int64_t)size && !swap) {
        copy_sized(to, size, from, 2 * (int64_t)size, count, size, false);
    } else {
        copy_sized(to, to_stride, from, from_stride, count, size, swap);
    }
}

void vc_copy_cells(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                   int64_t count, int size, bool swap) {
    if (to_stride == size && from_stride == size && !swap) {
        memcpy(to, from, (size_t)(count * size));
    } else if (size == 1) {
        copy_strided(to, to_stride, from, from_stride, count, 1, false);
    } else if (size == 2) {
        copy_strided(to, to_stride, from, from_stride, count, 2, swap);
    } else if (size == 4) {
        copy_strided(to, to_stride, from, from_stride, count, 4, swap);
    } else {
        for (int part = 0; part < size; part += 8) {
            copy_sized(to + part, to_stride, from + part, from_stride, count, 8, swap);
        }
    }
}

static const char *dense_cells(const vc_cells *cells, const vc_axis *axis, int64_t layer,
                               int64_t row, int64_t x, int64_t count, int size, bool swap,
                               char *buffer) {
    const int64_t start = x - axis->first;
    if (start >= 0 && start + count <= axis->length && cells->col_stride == size && !swap) {
        return vc_cell_at(cells, layer, row, start);
    }
    for (int64_t done = 0; done < count;) {
        const int64_t col = vc_locate(axis, x + done);
        const bool runs_on = col == start + done || axis->border == VICINAL_BORDER_WRAP;
        int64_t length = 1;
        if (col == VC_OUTSIDE) {
            memset(buffer + done * size, 0, (size_t)size); /* beyond what the region needs */
        } else {
            length = runs_on ? vc_min(count - done, axis->length - col) : 1;
            vc_copy_cells(buffer + done * size, size, vc_cell_at(cells, layer, row, col),
                          cells->col_stride, length, size, swap);
        }
        done += length;
    }
    return buffer;
}

vc_row vc_assemble_row(const vc_source *source, int64_t layer, int64_t y, int64_t x, int64_t count,
                       char *buffer) {
    const vc_axis *axis = &source->x;
    const int64_t located = vc_locate(&source->y, y);
    vc_row row = {.cells = buffer};
    if (located == VC_OUTSIDE) {
        row.outside_is_zero = vc_outside_is_zero(source, VC_OUTSIDE, 0);
        return row;
    }
    row.end = count;
    if (axis->border == VICINAL_BORDER_SHRINK || axis->border == VICINAL_BORDER_CONSTANT ||
        axis->border == VICINAL_BORDER_SKIP) {
        row.begin = vc_clamp(axis->first - x, 0, count);
        row.end = vc_clamp(axis->first + axis->length - x, row.begin, count);
        row.outside_is_zero = vc_outside_is_zero(source, 0, VC_OUTSIDE);
    }
    const int size = vc_type_size(source->type);
    row.cells = dense_cells(&source->cells, axis, layer, located, x + row.begin,
                            row.end - row.begin, size, source->swapped, buffer);
    if (source->mask.data) {
        row.mask =
            (const uint8_t *)dense_cells(&source->mask, axis, layer, located, x + row.begin,
                                         row.end - row.begin, 1, false, buffer + count * size);
    }
    return row;
}
