/* Seeded inputs for the selftest: every type, in the distributions and layouts that break kernels.
 */
#include "engine/selftest.h"
#include "engine/view.h"

typedef enum kind { CLASSES, UNIFORM, CONSTANT, SPREAD, CLUSTERS, ANY_BITS, EXTREME, KINDS } kind;

static const char *const kind_names[KINDS] = {"classes",  "uniform",  "constant", "spread",
                                              "clusters", "any bits", "extreme"};

vicinal_status vc_sample_layout(vicinal_context *context, vc_random *random, vicinal_view *view,
                                void **memory, size_t *bytes) {
    const int size = vc_type_size(view->type);
    const bool is_plain = vc_random_one_in(random, 2);
    const bool is_transposed = !is_plain && vc_random_one_in(random, 4);
    int64_t *inner = is_transposed ? &view->row_stride : &view->col_stride;
    int64_t *outer = is_transposed ? &view->col_stride : &view->row_stride;
    *inner = !is_plain && vc_random_one_in(random, 4) ? 2 * size : size;
    *outer = *inner * (is_transposed ? view->rows : view->cols) +
             (is_plain ? 0 : vc_random_between(random, 0, 9));
    view->layer_stride = *outer * (is_transposed ? view->cols : view->rows);
    view->row_stride *= !is_plain && vc_random_one_in(random, 4) ? -1 : 1;
    view->col_stride *= !is_plain && vc_random_one_in(random, 8) ? -1 : 1;

    const vc_cells cells = vc_view_cells(view);
    const vc_extent extent = vc_cells_extent(&cells, view->layers, view->rows, view->cols, size);
    const int64_t lead = is_plain ? 0 : vc_random_between(random, 0, 17);
    *bytes = (size_t)(lead + extent.end - extent.begin);
    *memory = vc_allocate(context, *bytes);
    if (!*memory) {
        return VICINAL_ERROR_MEMORY;
    }
    view->data = (char *)*memory + lead - extent.begin;
    return VICINAL_OK;
}

static double draw_float(vc_random *random, kind drawn, int spread, bool is_single) {
    const double unit = vc_random_unit(random);
    const double sign = vc_random_one_in(random, 4) ? -1 : 1;
    const int top = is_single ? 127 : 1023;
    switch (drawn) {
    case UNIFORM:
        return vc_random_one_in(random, 2) ? 0 : floor(unit * 0x1p24) * 0x1p-24;
    case CONSTANT:
        return 0.1;
    case SPREAD:
        return sign * ldexp(unit, (int)vc_random_between(random, -spread, spread));
    case CLUSTERS: /* huge values that cancel, beside ordinary and tiny ones */
        return vc_random_one_in(random, 40)   ? sign * 1e30
               : vc_random_one_in(random, 40) ? 1e-30
                                              : unit;
    default:
        return spread % 2 ? sign * ldexp(1 + unit, top - 1) : sign * ldexp(unit, -top - 10);
    }
}

static uint64_t draw_bits(vc_random *random, vicinal_type type, kind drawn, int spread) {
    const uint64_t bits = vc_random_bits(random);
    if (drawn == ANY_BITS) {
        return bits;
    }
    if (drawn == CLASSES) {
        return vc_value_bits((double)(bits % 6), type);
    }
    if (vc_type_is_float(type)) {
        return vc_value_bits(draw_float(random, drawn, spread, type == VICINAL_FLOAT32), type);
    }
    switch (drawn) {
    case UNIFORM:
        return bits % 100;
    case CONSTANT:
        return 1;
    case EXTREME:
        return vc_type_max(type) - bits % 3 + (spread % 2 ? 3 : 0);
    default:
        return (uint64_t)((int64_t)bits >> (63 - spread));
    }
}

static void fill(vc_random *random, bool is_usual, vc_sample *sample) {
    vc_trial *trial = &sample->trial;
    const vicinal_view *view = &trial->input;
    const vicinal_type type = view->type;
    const int size = vc_type_size(type);
    const kind drawn = is_usual && vc_random_one_in(random, 3)
                           ? (vc_type_is_float(type) ? UNIFORM : ANY_BITS)
                           : (kind)vc_random_between(random, 0, KINDS - 1);
    const int spread = (int)vc_random_between(random, 1, 50);
    const int holes =
        is_usual || vc_random_one_in(random, 2) ? 0 : 1 << vc_random_between(random, 1, 12);
    const int infinities = vc_type_is_float(type) && vc_random_one_in(random, 5) ? 500 : 0;
    const vc_box box = {0, 0, 0, view->layers, view->rows, view->cols};
    const vc_cells cells = vc_view_cells(view);
    const vc_cells mask = vc_view_cells(&sample->mask);
    sample->kind = kind_names[drawn];
    trial->nodata = holes && vc_random_one_in(random, 2) ? vicinal_integer(3) : trial->nodata;
    trial->typical = drawn == CLASSES   ? 2.5
                     : drawn == UNIFORM ? (vc_type_is_float(type) ? 0.25 : 49.5)
                                        : 0;
    for (int64_t i = 0; i < vc_box_pieces(&box, 1, 1, 1); i++) {
        const vc_box cell = vc_box_piece(&box, 1, 1, 1, i);
        uint64_t bits = draw_bits(random, type, drawn, spread);
        if (trial->typical == 0 && !vc_bits_are_nan(bits, type)) {
            trial->typical = fabs(vc_bits_value(bits, type));
        }
        if (holes && vc_random_one_in(random, holes)) {
            bits = vc_value_bits(vc_type_is_float(type) && i % 2 ? NAN : 3, type);
        } else if (infinities && vc_random_one_in(random, infinities)) {
            bits = vc_value_bits(i % 2 ? INFINITY : -INFINITY, type);
        }
        vc_write_bits(vc_cell_at(&cells, cell.layer, cell.row, cell.col), size,
                      view->flags ? vc_swap_bytes(bits, size) : bits);
        if (trial->mask) {
            *vc_cell_at(&mask, cell.layer, cell.row, cell.col) = (char)vc_random_one_in(random, 10);
        }
    }
}

static int64_t draw_side(vc_random *random, int64_t most) {
    return vc_random_between(random, 1,
                             vc_random_one_in(random, 4)   ? 6
                             : vc_random_one_in(random, 2) ? 70
                                                           : most);
}

vicinal_status vc_sample_create(vicinal_context *context, vc_random *random,
                                vicinal_type usual_type, vc_sample *sample) {
    *sample = (vc_sample){.trial = {.context = context, .seed = vc_random_bits(random)}};
    vicinal_view *input = &sample->trial.input;
    const bool is_usual = usual_type && vc_random_one_in(random, 2);
    const int64_t type =
        is_usual ? usual_type : vc_random_between(random, VICINAL_BOOL, VICINAL_FLOAT64 + 7);
    const int64_t rows = draw_side(random, 300);
    *input = vicinal_host_view(
        NULL, (vicinal_type)(type > VICINAL_FLOAT64 ? VICINAL_FLOAT32 + type % 2 : type), rows,
        draw_side(random, is_usual ? 1400 : 700));
    input->layers = vc_random_one_in(random, 6) ? 3 : 1;
    input->flags = vc_random_one_in(random, 8) ? VICINAL_SWAPPED : 0;
    size_t bytes = 0;
    VC_TRY(vc_sample_layout(context, random, input, &sample->memory[0], &bytes));
    if (!is_usual && vc_random_one_in(random, 8)) {
        sample->mask = vicinal_host_view(NULL, VICINAL_BOOL, input->rows, input->cols);
        sample->mask.layers = input->layers;
        sample->trial.mask = &sample->mask;
        VC_TRY(vc_sample_layout(context, random, &sample->mask, &sample->memory[1], &bytes));
    }
    fill(random, is_usual, sample);
    return VICINAL_OK;
}

void vc_reshape_sample(vicinal_view *v, vc_random *random, int64_t most_cells) {
    v->cols = vc_min(v->cols, 260);
    v->rows = vc_min(v->rows, most_cells / (v->cols * v->layers));
    if (v->layers == 1 && vc_random_one_in(random, 4)) {
        v->layers = vc_random_between(random, 1, v->rows);
        v->rows /= v->layers;
        v->layer_stride = v->rows * v->row_stride;
    }
}

void vc_reshape_as_volume(vc_trial *trial, int64_t most_cells) {
    vc_random random = {~trial->seed};
    vicinal_view *v = &trial->input;
    const bool is_plane = v->layers == 1;
    vc_reshape_sample(v, &random, most_cells);
    if (is_plane && v->layers == 1) {
        v->layers = vc_random_between(&random, 1, vc_min(v->rows, 70));
        v->rows /= v->layers;
        v->layer_stride = v->rows * v->row_stride;
    }
}

const vicinal_view *vc_sample_mask(const vc_trial *trial, vicinal_view *mask) {
    if (!trial->mask) {
        return NULL;
    }
    *mask = *trial->mask;
    mask->layer_stride = mask->layers == trial->input.layers ? mask->layer_stride
                                                             : trial->input.rows * mask->row_stride;
    mask->layers = trial->input.layers;
    mask->rows = trial->input.rows;
    mask->cols = trial->input.cols;
    return mask;
}

void vc_sample_release(vicinal_context *context, vc_sample *sample) {
    vc_release(context, sample->memory[0]);
    vc_release(context, sample->memory[1]);
}
