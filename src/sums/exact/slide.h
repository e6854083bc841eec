/* The general method, for any data: an exact accumulator slides along a row. At each step, every
 * span of the footprint gains a cell and loses one. */
#ifndef VC_SUMS_EXACT_SLIDE_H
#define VC_SUMS_EXACT_SLIDE_H

#include "sums/arithmetic.h"
#include "window/footprint.h"

typedef struct vc_slider {
    const vc_focal_spec *spec;
    const vc_source *source;
    const vc_target *target;
    const vc_span *spans;
    int32_t span_count;
    int64_t layer, y, x;
    uint32_t count;
    vc_exact sum;
} vc_slider;

VC_OUTLINE void vc_slider_add(vc_slider *slider, int32_t dy, int32_t dx, int times) {
    vc_term term;
    if (vc_focal_term(slider->spec, slider->source, slider->layer, slider->y + dy, slider->x + dx,
                      &term)) {
        slider->count += (uint32_t)times;
        vc_exact_add(&slider->sum, term, times);
    }
}

/* Places an empty slider at (y, x). Fill it with vc_slider_add_span for each span. */
VC_INLINE void vc_slider_place(vc_slider *slider, int64_t layer, int64_t y, int64_t x) {
    slider->layer = layer;
    slider->y = y;
    slider->x = x;
    slider->count = 0;
    vc_exact_clear(&slider->sum);
}

VC_INLINE void vc_slider_add_span(vc_slider *slider, vc_span span) {
    for (int32_t dx = span.first; dx <= span.last; dx++) {
        vc_slider_add(slider, span.dy, dx, 1);
    }
}

/* Writes the result where the slider is, and moves it one cell to the right. */
VC_INLINE void vc_slider_step(vc_slider *slider) {
    const uint8_t center =
        vc_read_center(slider->spec, slider->source, slider->layer, slider->y, slider->x);
    vc_focal_store_exact(slider->spec, slider->target, slider->layer, slider->y, slider->x, center,
                         slider->count, &slider->sum);
    for (int32_t i = 0; i < slider->span_count; i++) {
        const vc_span span = slider->spans[i];
        vc_slider_add(slider, span.dy, span.first, -1);
        vc_slider_add(slider, span.dy, span.last + 1, 1);
    }
    slider->x++;
}

#endif
