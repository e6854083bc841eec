#include "ops/objects/label/sweeps.h"

void VC_THIS_LEVEL(vc_sweep_strip)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_host_sweep *h = argument;
    const vc_sweep s = *h->sweep;
    const vc_box all = vc_swept_box(&s);
    const vc_box box = vc_box_piece(&all, 1, h->rows, h->cols, index);
    const int32_t end = (int32_t)(box.col + box.cols);
    for (int64_t y = box.row; y < box.row + box.rows; y++) {
        for (int32_t x = (int32_t)box.col; x < end; x += h->stretch) {
            vc_sweep_stretch(&s, (int32_t)box.layer, (int32_t)y, x,
                             (int32_t)vc_min(x + h->stretch, end));
        }
    }
}
