/* Reading cells of float16 as float32, which holds each exactly. */
#include "files/format.h"

#include <stdlib.h>

typedef struct half_reader {
    io_reader reader;
    io_reader *stored;
} half_reader;

static float widen(uint32_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const uint32_t fraction = bits & 1023;
    const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent ? (float)(fraction + 1024) * (float)(1U << exponent) * 0x1p-25F
                                  : (float)fraction * 0x1p-24F;
    return bits >> 15 ? -size : size;
}

/* From the last cell back, a wide cell covers only narrow ones that are done with. */
static bool read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    io_reader *stored = ((half_reader *)reader)->stored;
    if (!io_read_window(stored, window, cells, mask, error)) {
        return false;
    }
    for (int64_t i = window->rows * window->cols - 1; i >= 0; i--) {
        const uint64_t bits = vc_read_bits((char *)cells + 2 * i, 2);
        const float value = widen((uint32_t)(stored->is_swapped ? vc_swap_bytes(bits, 2) : bits));
        memcpy((char *)cells + 4 * i, &value, sizeof value);
    }
    return true;
}

static void close_half(io_reader *reader) {
    io_close(((half_reader *)reader)->stored);
    free(reader);
}

io_reader *io_widen_halves(io_reader *stored, io_error *error) {
    half_reader *half = stored ? io_allocate(sizeof *half, error) : NULL;
    if (!half) {
        io_close(stored);
        return NULL;
    }
    *half = (half_reader){*stored, stored};
    half->reader.layout.type = VICINAL_FLOAT32;
    half->reader.is_swapped = false;
    half->reader.read_window = read_window;
    half->reader.close = close_half;
    return &half->reader;
}
