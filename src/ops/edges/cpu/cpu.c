/* The CPU path of the edge operations. It cuts the image into strips and those into tiles, and runs
 * Canny's stages in turn. */
#include "ops/edges/cpu/cpu.h"

/* The most bytes in a row of a ring buffer, so that the rings stay near the L1 cache. */
#define LINE_BYTES 8192
#define STRIP_ROWS 64
/* The most words in a bit plane, which limits the layers that Canny works on together. */
#define GROUP_WORDS (1 << 18)

/* What is done to each strip. */
typedef struct stage {
    vc_edge_kernel *kernel;
    vc_edge_kernel *without_holes; /* a quicker kernel for tiles without NoData; or NULL */
    vc_strip_linker *link;         /* or NULL */
    bool reads_source;
} stage;

typedef struct edge_setup {
    vicinal_context *context;
    stage stage;
    vc_ridge_planes planes;
    int64_t rows, cols; /* of a tile */
    int64_t line_bytes, lines;
} edge_setup;

static stage from_pixels(const vicinal_context *context, const vc_grid *grid) {
    const vc_edge_spec *spec = grid->plan;
    vc_edge_kernel *of_bytes = VC_AT_LEVEL(vc_edges_of_bytes, context->isa);
    if (spec->on_bytes) {
        return (stage){.kernel = of_bytes, .reads_source = true};
    }
    const bool finds_holes = /* any byte but 0 is true, so bool has no one to search for */
        vc_edges_fit_bytes(&grid->source, spec) && grid->source.type != VICINAL_BOOL;
    return (stage){.kernel = vc_type_fits_float(grid->source.type)
                                 ? VC_AT_LEVEL(vc_edges_of_floats, context->isa)
                                 : VC_AT_LEVEL(vc_edges_of_doubles, context->isa),
                   .without_holes = finds_holes ? of_bytes : NULL,
                   .reads_source = true};
}

static edge_setup set_up(vicinal_context *context, const vc_grid *grid, stage first) {
    const vc_edge_spec *spec = grid->plan;
    const vc_box *box = &grid->targets[0].box;
    const bool is_single = vc_type_fits_float(grid->source.type);
    const int64_t most_cols = spec->on_bytes && spec->result != VC_CANNY
                                  ? 2 * LINE_BYTES
                                  : LINE_BYTES /
                                        (spec->on_bytes ? 2
                                         : is_single    ? 4
                                                        : 8) /
                                        (spec->radius > 8 ? 2 : 1);
    edge_setup s = {.context = context,
                    .stage = first,
                    .rows = vc_max(STRIP_ROWS, 16 * (int64_t)spec->radius),
                    .cols =
                        vc_round_up(vc_ceil_div(box->cols, vc_ceil_div(box->cols, most_cols)), 64),
                    .lines = VC_SMOOTH_LINES + (spec->radius ? 2 * spec->radius + 1 : 0)};
    s.rows = vc_ceil_div(box->rows, vc_ceil_div(box->rows, s.rows));
    s.line_bytes = vc_odd_pitch((s.cols + 2 * grid->reach_cols + 128) * (is_single ? 4 : 8));
    return s;
}

static bool holds_nodata(const vc_grid *grid, const vc_edge_tile *tile) {
    const vc_box *box = &tile->box;
    for (int64_t y = box->row - grid->reach_rows; y < box->row + box->rows + grid->reach_rows;
         y++) {
        const vc_row row =
            vc_source_row(tile->source, box->layer, y, box->col - grid->reach_cols,
                          box->cols + 2 * grid->reach_cols, vc_edge_line(tile, VC_RAW_LINES));
        if (memchr(row.cells, (uint8_t)tile->source->nodata_bits, (size_t)(row.end - row.begin))) {
            return true;
        }
    }
    return false;
}

static void run_strip(const vc_grid *grid, const void *argument, const vc_box *strip,
                      vc_worker *worker) {
    const edge_setup *s = argument;
    const stage *now = &s->stage;
    vc_edge_tile tile = {&grid->source, grid->plan, grid->targets,   &s->planes,   *strip,
                         s->context,    worker,     worker->scratch, s->line_bytes};
    for (int64_t at = 0; at < strip->cols; at += s->cols) {
        if (at > 0 && vc_worker_cancelled(worker)) {
            return;
        }
        tile.box.col = strip->col + at;
        tile.box.cols = vc_min(s->cols, strip->cols - at);
        (now->without_holes && !holds_nodata(grid, &tile) ? now->without_holes
                                                          : now->kernel)(&tile);
    }
    if (now->link && !vc_worker_cancelled(worker)) {
        now->link(&s->planes, strip);
    }
}

static vicinal_status run_strips(vicinal_context *context, const vc_grid *grid, const edge_setup *s,
                                 int64_t cols) {
    return (s->stage.reads_source ? vc_grid_tiles_by_rows : vc_grid_tiles)(
        context, grid, s->rows, cols, (size_t)(s->lines * s->line_bytes), run_strip, s);
}

vicinal_status vc_sobel_cpu(vicinal_context *context, const vc_grid *grid) {
    const edge_setup s = set_up(context, grid, from_pixels(context, grid));
    return run_strips(context, grid, &s, s.cols);
}

static vicinal_status lay_out_planes(vicinal_context *context, const vc_box *box,
                                     vc_ridge_planes *planes) {
    const int64_t lead = planes->pitch + 1;
    const int64_t words = vc_round_up(lead + box->layers * planes->layer_pitch + 1, 8) | 8;
    VC_TRY(vc_buffer_reserve(context, &context->planes, (size_t)words * 25));
    planes->weak = (uint64_t *)context->planes.data + lead;
    planes->strong = planes->weak + words;
    planes->stack = (int64_t *)context->planes.data + 2 * words;
    planes->waits = (uint8_t *)(planes->stack + words) + lead;
    for (int64_t layer = 0; layer <= box->layers; layer++) {
        const int64_t at = layer * planes->layer_pitch - lead;
        memset(planes->weak + at, 0, (size_t)(lead + 1) * sizeof(uint64_t));
        memset(planes->strong + at, 0, (size_t)(lead + 1) * sizeof(uint64_t));
        for (int64_t row = 1; layer < box->layers && row < box->rows; row++) {
            const int64_t end = at + (row + 1) * planes->pitch;
            planes->weak[end] = planes->strong[end] = 0;
        }
    }
    return VICINAL_OK;
}

/* Canny in three stages. The threads find each strip's ridges and follow the chains within it. One
 * thread then follows the chains that cross between strips, and finally all draw the map. */
static vicinal_status link_layers(vicinal_context *context, const vc_grid *grid, edge_setup s) {
    const vc_box *box = &grid->targets[0].box;
    const vc_part whole = context->part;
    VC_TRY(lay_out_planes(context, box, &s.planes));
    s.stage.link = VC_AT_LEVEL(vc_link_strip, context->isa);
    context->part = (vc_part){whole.start, 0.8 * whole.share};
    VC_TRY(run_strips(context, grid, &s, box->cols));
    for (int64_t layer = 0; layer < box->layers; layer++) {
        for (int64_t row = s.rows; row < box->rows; row += s.rows) {
            VC_AT_LEVEL(vc_link_seam, context->isa)(&s.planes, layer, row);
            VC_TRY(vc_poll(context, 1));
        }
    }
    s.stage = (stage){.kernel = VC_AT_LEVEL(vc_draw_edges, context->isa)};
    context->part = (vc_part){whole.start + 0.8 * whole.share, 0.2 * whole.share};
    return run_strips(context, grid, &s, box->cols);
}

static vicinal_status link_in_groups(vicinal_context *context, const vc_grid *grid, edge_setup s) {
    const vc_box *box = &grid->targets[0].box;
    s.planes.pitch = vc_ceil_div(box->cols, 64) + 1;
    s.planes.layer_pitch = (box->rows + 1) * s.planes.pitch;
    const int64_t group = vc_max(GROUP_WORDS / s.planes.layer_pitch, 1);
    const vc_part whole = context->part;
    for (int64_t first = 0; first < box->layers; first += group) {
        const vc_grid layers = vc_grid_layers(grid, first, vc_min(group, box->layers - first));
        context->part = vc_subpart(whole, first / group, vc_ceil_div(box->layers, group));
        VC_TRY(link_layers(context, &layers, s));
    }
    return VICINAL_OK;
}

vicinal_status vc_canny_cpu(vicinal_context *context, const vc_grid *grid) {
    return link_in_groups(context, grid, set_up(context, grid, from_pixels(context, grid)));
}

vicinal_status vc_canny_link_classes(vicinal_context *context, const vc_grid *grid) {
    const stage from_classes = {.kernel = VC_AT_LEVEL(vc_ridges_of_classes, context->isa)};
    return link_in_groups(context, grid, set_up(context, grid, from_classes));
}
