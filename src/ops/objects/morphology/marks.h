/* Marking a result's cells by whether the input's are missing. */
#ifndef VC_OPS_OBJECTS_MORPHOLOGY_MARKS_H
#define VC_OPS_OBJECTS_MORPHOLOGY_MARKS_H
#include "engine/grid.h"

typedef struct vc_marking {
    uint64_t missing; /* goes where the input's cell is missing */
    uint64_t other;   /* goes elsewhere, or with `keeps_numbers` only where the result is NaN */
    bool keeps_numbers;
} vc_marking;

VC_INLINE void vc_mark_cell(const vc_marking *m, const vc_source *source, const vc_target *target,
                            int64_t layer, int64_t y, int64_t x) {
    const int size = vc_type_size(target->type);
    char *cell = vc_target_at(target, layer, y, x);
    uint64_t bits = 0;
    if (!vc_source_read(source, source->type, layer, vc_locate(&source->y, y),
                        vc_locate(&source->x, x), &bits)) {
        vc_write_bits(cell, size, m->missing);
    } else if (!m->keeps_numbers || vc_bits_are_nan(vc_read_bits(cell, size), target->type)) {
        vc_write_bits(cell, size, m->other);
    }
}

/* It runs where the input lies. With `keeps_numbers`, `out` must lie there too. */
vicinal_status vc_mark_results(vicinal_context *context, const vicinal_view *input,
                               const vicinal_view *mask, vicinal_number nodata,
                               const vicinal_view *out, vc_marking marking);

VC_EXTERN vicinal_status vc_mark_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
