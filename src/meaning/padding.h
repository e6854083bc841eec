/* A copy of some cells with the border written out, for a border that a kernel does not have. */
#ifndef VC_MEANING_PADDING_H
#define VC_MEANING_PADDING_H
#include "meaning/conversion.h"

typedef struct vc_padding {
    vicinal_type type; /* of the copy: the source's, or float64 */
    uint64_t beyond;   /* the bits of a cell beyond a constant border */
} vc_padding;

/* The second target, if there is one, gets the mask. */
VC_INLINE void vc_pad_cell(const vc_padding *padding, const vc_source *source,
                           const vc_target *targets, int count, int64_t layer, int64_t y,
                           int64_t x) {
    const int64_t row = vc_locate(&source->y, y);
    const int64_t col = vc_locate(&source->x, x);
    uint64_t bits = 0;
    const bool is_valid = vc_source_read(source, source->type, layer, row, col, &bits);
    if (row == VC_OUTSIDE || col == VC_OUTSIDE) {
        bits = padding->beyond;
    } else if (padding->type != source->type) {
        bits = vc_double_bits(vc_bits_value(bits, source->type));
    }
    vc_write_bits(vc_target_at(targets, layer, y, x), vc_type_size(padding->type), bits);
    if (count > 1) {
        *vc_target_at(targets + 1, layer, y, x) = (char)!is_valid;
    }
}

/* The bytes of such a copy. */
VC_EXTERN int64_t vc_padded_bytes(const vc_padding *padding, const vc_box *box);

/* Copies a box, which may run past the edges, into memory where the grid's source lies. The copy is
 * a whole grid of its own, whose missing cells are masked. */
VC_EXTERN vicinal_status vc_pad(vicinal_context *context, const vc_grid *grid,
                                const vc_padding *padding, const vc_box *box, char *memory,
                                vc_source *copy);

VC_EXTERN vicinal_status vc_pad_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
