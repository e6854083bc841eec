/* Grids of labels, for objects and grains alike. */
#ifndef VC_OPS_OBJECTS_LABELS_H
#define VC_OPS_OBJECTS_LABELS_H
#include "base/cell.h"

enum { VC_Z, VC_Y, VC_X };

/* Whether a stored cell is a label. If not, *label is 0. */
VC_INLINE bool vc_take_label(uint64_t bits, vicinal_type type, uint32_t *label) {
    const double value = vc_bits_value(bits, type);
    const bool is_unsigned = !vc_type_is_float(type) && !vc_type_is_signed(type);
    if (type != VICINAL_BOOL && !vc_type_is_float(type)) {
        const bool fits =
            bits <= (is_unsigned || vc_type_size(type) == 8 ? UINT32_MAX : vc_type_max(type));
        *label = fits ? (uint32_t)bits : 0;
        return fits;
    }
    *label = value >= 0 && value <= UINT32_MAX && value == floor(value) ? (uint32_t)value : 0;
    return *label == value;
}

/* A format for a cell that is none, which takes the greatest label and the cell's three indices. */
#define VC_NO_LABEL                                                                                \
    "labels must be whole numbers from 0 to %u, but the cell in layer %d, row %d, column %d is "   \
    "not"

#endif
