/* Turns a footprint's spans into the steps and taps that cover them (see cover.h). */
#include "ops/focal/extremes/cover.h"

#define SPANS_FOR_A_STEP 3

/* While the cover has no arrays, its entries are only counted. */
typedef struct covering {
    vc_window_cover *cover;
    int64_t pitch, reach_cols;
    int64_t top;       /* of the strip */
    int64_t first_tap; /* of the step in the making */
} covering;

static int64_t span_length(vc_span span) { return (int64_t)span.last - span.first + 1; }

static void add_tap(const covering *c, int64_t dy, int64_t dx) {
    if (c->cover->taps) {
        c->cover->taps[c->cover->tap_count] = (dy - c->top) * c->pitch + dx + c->reach_cols;
    }
    c->cover->tap_count++;
}

static void end_step(covering *c, int64_t shift) {
    vc_window_cover *cover = c->cover;
    if (cover->taps && cover->tap_count % 2) {
        cover->taps[cover->tap_count] = cover->taps[cover->tap_count - 1];
    }
    cover->tap_count += cover->tap_count % 2;
    if (cover->steps) {
        cover->steps[cover->step_count] = (vc_cover_step){c->first_tap, cover->tap_count, shift};
    }
    cover->step_count++;
    c->first_tap = cover->tap_count;
}

/* Doubles the runs until a few taps cover `length`, and gives how long they then are. */
static int64_t grow(covering *c, int64_t length, int64_t taps, int64_t stride) {
    int64_t run = 1;
    while (taps * run < length) {
        const int64_t more = vc_min(run, length - run);
        end_step(c, more * stride);
        run += more;
    }
    return run;
}

static void cover_block(covering *c, vc_span span, int64_t rows) {
    grow(c, span_length(span), 1, 1);
    const int64_t run = grow(c, rows, 4, c->pitch);
    for (int64_t row = 0; row < rows; row += run) {
        add_tap(c, span.dy + vc_min(row, rows - run), span.first);
    }
    end_step(c, 0);
}

static bool is_taken(vc_span span, int64_t run) {
    return span_length(span) <= 2 * run && (run == 1 || span_length(span) > run);
}

static void cover_span(const covering *c, vc_span span, int64_t down, int64_t run) {
    add_tap(c, span.dy + down, span.first);
    if (span_length(span) > run) {
        add_tap(c, span.dy + down, span.last - run + 1);
    }
}

/* How many spans from the first lie one below the other and are alike. */
static int64_t stack_height(const vc_span *spans, int64_t count) {
    int64_t height = 1;
    while (height < count && spans[height].dy == spans[0].dy + height &&
           spans[height].first == spans[0].first && spans[height].last == spans[0].last) {
        height++;
    }
    return height;
}

/* The longest runs then also grow downward, for as long as that saves more taps than it costs. */
static void cover_stacks(covering *c, const vc_span *spans, int64_t count, int64_t run) {
    bool goes_on = true;
    for (int64_t tall = 1; goes_on; tall *= 2) {
        int64_t saved = 0;
        for (int64_t i = 0, height = 0; i < count; i += height) {
            height = stack_height(spans + i, count - i);
            if (is_taken(spans[i], run) && height >= 2 * tall) {
                saved += vc_ceil_div(height, tall) - vc_ceil_div(height, 2 * tall);
            }
        }
        goes_on = saved >= SPANS_FOR_A_STEP;
        for (int64_t i = 0, height = 0; i < count; i += height) {
            height = stack_height(spans + i, count - i);
            const bool is_due =
                is_taken(spans[i], run) && height >= tall && (height < 2 * tall || !goes_on);
            for (int64_t down = 0; is_due && down < height; down += tall) {
                cover_span(c, spans[i], vc_min(down, height - tall), run);
            }
        }
        end_step(c, goes_on ? tall * c->pitch : 0);
    }
}

static void cover_spans(covering *c, const vc_span *spans, int64_t count) {
    int64_t longest = 0;
    for (int64_t i = 0; i < count; i++) {
        longest = vc_max(longest, span_length(spans[i]));
    }
    int64_t run = 1;
    for (; 2 * run < longest; run *= 2) {
        for (int64_t i = 0; i < count; i++) {
            if (is_taken(spans[i], run)) {
                cover_span(c, spans[i], 0, run);
            }
        }
        end_step(c, run);
    }
    cover_stacks(c, spans, count, run);
}

static void list_strips(const vc_footprint *footprint, int64_t strip_rows, int64_t pitch,
                        vc_window_cover *cover) {
    covering c = {cover, pitch, footprint->reach_cols, 0, 0};
    for (int64_t first = 0, end = 0; first < footprint->span_count; first = end) {
        const vc_span *spans = footprint->spans + first;
        const int64_t first_step = cover->step_count;
        c.top = spans->dy;
        while (end < footprint->span_count && footprint->spans[end].dy < c.top + strip_rows) {
            end++;
        }
        if (stack_height(spans, end - first) == end - first) {
            cover_block(&c, *spans, end - first);
        } else {
            cover_spans(&c, spans, end - first);
        }
        if (cover->strips) {
            cover->strips[cover->strip_count] = (vc_cover_strip){
                c.top, footprint->spans[end - 1].dy - c.top + 1, first_step, cover->step_count};
        }
        cover->strip_count++;
    }
}

vicinal_status vc_cover_build(vicinal_context *context, const vc_footprint *footprint,
                              int64_t strip_rows, int64_t pitch, vc_window_cover *cover) {
    vc_window_cover sizes = {0};
    list_strips(footprint, strip_rows, pitch, &sizes);
    size_t bytes = 0;
    vc_take_room(&bytes, (sizes.strip_count + 1) * (int64_t)sizeof(vc_cover_strip));
    const size_t steps = vc_take_room(&bytes, sizes.step_count * (int64_t)sizeof(vc_cover_step));
    const size_t taps = vc_take_room(&bytes, sizes.tap_count * (int64_t)sizeof(int64_t));
    char *memory = vc_allocate(context, bytes);
    if (!memory) {
        return VICINAL_ERROR_MEMORY;
    }
    *cover = (vc_window_cover){.strips = (vc_cover_strip *)memory,
                               .steps = (vc_cover_step *)(memory + steps),
                               .taps = (int64_t *)(memory + taps)};
    list_strips(footprint, strip_rows, pitch, cover);
    return VICINAL_OK;
}

void vc_cover_release(vicinal_context *context, vc_window_cover *cover) {
    vc_release(context, cover->strips);
    *cover = (vc_window_cover){0};
}
