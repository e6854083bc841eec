/* The shape of a layout, and where its axes come from. */
#include "files/raster.h"

#define MOST_CELLS 0x1p56

bool io_set_shape(io_layout *layout, const int64_t *shape, int axes) {
    double room = 1;
    layout->axes = axes;
    layout->bands = layout->rows = layout->cols = 1;
    for (int i = 0; i < axes; i++) {
        room *= (double)vc_max(shape[i], 1);
        if (room > MOST_CELLS || shape[i] < 0 || axes > IO_MAX_AXES) {
            return false;
        }
        if (i < axes - 2) {
            layout->leading[i] = shape[i];
        }
        *(i == axes - 1   ? &layout->cols
          : i == axes - 2 ? &layout->rows
                          : &layout->bands) *= shape[i];
    }
    return true;
}

int64_t io_side(const io_layout *layout, int axis) {
    return axis == layout->axes - 1   ? layout->cols
           : axis == layout->axes - 2 ? layout->rows
                                      : layout->leading[axis];
}

int64_t io_bytes(const io_layout *layout) {
    return layout->bands * layout->rows * layout->cols * vc_type_size(layout->type);
}

int io_count_long_axes(const io_layout *layout) {
    int count = 0;
    for (int axis = 0; axis < layout->axes - 2; axis++) {
        count += layout->leading[axis] > 1;
    }
    return count;
}

void io_frame_as_stored(io_layout *layout, const io_axes *named) {
    layout->framing = (io_framing){.named = named, .axes = layout->axes};
    for (int i = 0; i < layout->axes; i++) {
        layout->framing.sources[i] = (int8_t)i;
    }
}

/* Inserts an axis with a `change` of 1, and drops one with −1. */
static void splice(io_layout *layout, int axis, int change, int64_t length, int source) {
    const io_framing old = layout->framing;
    const int axes = layout->axes + change;
    int64_t shape[IO_MAX_AXES];
    for (int i = 0; i < axes; i++) {
        const bool is_new = i == axis && change > 0;
        const int from = i < axis ? i : i - change;
        shape[i] = is_new ? length : io_side(layout, from);
        layout->framing.sources[i] = (int8_t)(is_new ? source : old.sources[from]);
    }
    layout->framing.axes = old.axes == layout->axes ? axes : 0;
    io_set_shape(layout, shape, axes);
}

void io_drop_axis(io_layout *layout, int axis) { splice(layout, axis, -1, 0, 0); }

void io_insert_axis(io_layout *layout, int axis, int64_t length, int source) {
    splice(layout, axis, 1, length, source);
}
