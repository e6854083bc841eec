/* Windows, classes and fixed cases for the selftests of the habitat model and of the focal
 * statistics. */
#include "sums/selftest.h"

#include "base/number.h"

#include <stdio.h>

/* A fixed case's width is one for which coarse sums have room in a tile. */
#define FIXED_ROWS 70
#define FIXED_COLS 120

/* The ring is wide enough to hold a cell. */
static void draw_part_of_circle(vc_random *random, vc_drawn_window *drawn) {
    vicinal_window *window = &drawn->window;
    const size_t used = strlen(drawn->words);
    if (window->radius >= 1 && vc_random_one_in(random, 2)) {
        window->shape = VICINAL_WINDOW_ANNULUS;
        window->inner_radius = floor(vc_random_unit(random) * floor(window->radius));
        snprintf(drawn->words + used, sizeof drawn->words - used, " beyond %g",
                 window->inner_radius);
        return;
    }
    window->shape = VICINAL_WINDOW_WEDGE;
    window->start = 15 * (double)vc_random_between(random, -24, 24);
    window->end = 15 * (double)vc_random_between(random, 0, 24);
    snprintf(drawn->words + used, sizeof drawn->words - used, " from %g to %g", window->start,
             window->end);
}

void vc_draw_window(vc_random *random, vc_drawn_window *drawn) {
    vicinal_window *window = &drawn->window;
    if (vc_random_one_in(random, 6)) {
        const int64_t side = vc_random_one_in(random, 2) ? 3 : 5;
        vicinal_window_rectangle(window, sizeof *window, side, side);
        drawn->area = (double)(side * side);
        snprintf(drawn->words, sizeof drawn->words, "square of %d", (int)side);
        return;
    }
    const int64_t shape = vc_random_between(random, 0, 3);
    const int64_t most = vc_random_one_in(random, 8) ? 130 : vc_random_one_in(random, 2) ? 24 : 5;
    if (shape < 2) {
        vicinal_window_circle(window, sizeof *window,
                              (double)vc_random_between(random, 0, 4 * most) / 4);
        window->cell_width = vc_random_one_in(random, 4) ? 0.7 + vc_random_unit(random) : 1;
        drawn->area = fmax(1, 3.14 * window->radius * window->radius / window->cell_width);
        snprintf(drawn->words, sizeof drawn->words, "circle %g on cells of 1 x %g", window->radius,
                 window->cell_width);
        if (vc_random_one_in(random, 3)) {
            draw_part_of_circle(random, drawn);
        }
        return;
    }
    const int64_t half = shape == 2 ? most : vc_min(most, VC_DRAWN_SIDE / 2);
    const int64_t rows = 2 * vc_random_between(random, 0, half) + 1;
    const int64_t cols = 2 * vc_random_between(random, 0, half) + 1;
    drawn->area = (double)(rows * cols);
    vicinal_window_rectangle(window, sizeof *window, rows, cols);
    if (shape == 3) {
        const int gaps = (int)vc_random_between(random, 1, 6);
        for (int64_t i = 0; i < rows * cols; i++) {
            drawn->cells[i] = !vc_random_one_in(random, gaps);
        }
        drawn->cells[vc_random_between(random, 0, rows * cols - 1)] = 1;
        vicinal_window_footprint(window, sizeof *window, drawn->cells, rows, cols);
    }
    snprintf(drawn->words, sizeof drawn->words, "%s %lld x %lld",
             shape == 2 ? "rectangle" : "footprint", (long long)rows, (long long)cols);
}

size_t vc_keep_valid_classes(const vc_trial *trial, vicinal_number *classes, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        if (vc_number_bits(classes[i], trial->input.type, &bits) &&
            !(trial->nodata.kind && classes[i].as.integer == trial->nodata.as.integer)) {
            classes[kept++] = classes[i];
        }
    }
    classes[0] = kept ? classes[0] : vicinal_integer(0);
    return kept + !kept;
}

const vc_fixed_case *vc_find_fixed_case(const vc_trial *trial, const vc_fixed_case *list) {
    while (list->method && strcmp(list->method, trial->sought) != 0) {
        list++;
    }
    return list->method ? list : NULL;
}

static void make_fixed_window(vc_fixed_window kind, vc_fixed_call *call) {
    vicinal_window *window = &call->window;
    switch (kind) {
    case VC_STRIPES:
        for (int i = 0; i < VC_COUNT(call->cells); i++) {
            call->cells[i] = i % 3 != 0;
        }
        vicinal_window_footprint(window, sizeof *window, call->cells, VC_STRIPES_SIDE,
                                 VC_STRIPES_SIDE);
        break;
    case VC_ANNULUS:
        vicinal_window_annulus(window, sizeof *window, 2, 4);
        break;
    case VC_WIDE_ANNULUS:
        vicinal_window_annulus(window, sizeof *window, 2, 12);
        break;
    case VC_SQUARE_3:
        vicinal_window_rectangle(window, sizeof *window, 3, 3);
        break;
    case VC_SQUARE_15:
        vicinal_window_rectangle(window, sizeof *window, 15, 15);
        break;
    case VC_GAUSSIAN:
        vicinal_window_gaussian(window, sizeof *window, 1);
        break;
    case VC_GAUSSIAN_ON_GLOBE:
        vicinal_window_gaussian(window, sizeof *window, 40e3);
        vicinal_window_on_globe(window, 60, -0.1, 1);
        break;
    case VC_EXPONENTIAL:
        vicinal_window_exponential(window, sizeof *window, 0.5);
        break;
    default:
        vicinal_window_circle(window, sizeof *window,
                              kind == VC_CIRCLE_2   ? 2
                              : kind == VC_CIRCLE_4 ? 4
                                                    : 12);
    }
}

void vc_prepare_fixed_case(vc_trial *trial, const vc_fixed_case *fixed, vicinal_type output) {
    trial->input = vicinal_host_view(NULL, fixed->type, FIXED_ROWS, FIXED_COLS);
    trial->output_types[0] = output;
    trial->output_count = 1;
    trial->reference_cost = 2000;
    snprintf(trial->options, sizeof trial->options, "the fixed case for %s", fixed->method);
}

vicinal_status vc_create_fixed_call(vicinal_context *context, const vc_trial *trial,
                                    const vc_fixed_case *fixed, vc_fixed_call *call) {
    const int64_t count = (int64_t)FIXED_ROWS * FIXED_COLS;
    const int size = vc_type_size(fixed->type);
    char *cells = vc_allocate(context, (size_t)(count * size));
    if (!cells) {
        return VICINAL_ERROR_MEMORY;
    }
    vc_random random = {trial->seed};
    for (int64_t i = 0; i < count; i++) {
        const double whole = (double)(vc_random_bits(&random) >> (64 - fixed->bits));
        const int exponent = fixed->exponent + (int)vc_random_between(&random, 0, fixed->spread);
        vc_write_bits(cells + i * size, size, vc_value_bits(ldexp(whole, exponent), fixed->type));
    }
    call->input = vicinal_host_view(cells, fixed->type, FIXED_ROWS, FIXED_COLS);
    make_fixed_window(fixed->window, call);
    call->classes[0] = vicinal_integer(0);
    call->classes[1] = vicinal_integer(1);
    return VICINAL_OK;
}
