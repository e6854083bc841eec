/* The engine's handling of a volume's third axis. The operation of box_sum.h runs on every path,
 * and is compared with plain loops over the whole volume. */
#include "box_sum.h"
#include "check.h"
#include "engine/pieces.h"
#include "engine/view.h"

enum { Z, Y, X, AXES };
enum { INPUT, MASK, SUMS, COUNTS, ARRAYS };
enum { C_ORDER, TRANSPOSED_PLANES, FORTRAN_ORDER, LAYOUTS };

/* A call has a quarter of three quarters of the GPU's memory for a slot. */
#define SLOT_BUDGET 6144
#define GPU_CAP "memory=32768"
#define PLANES_CAP "memory=65536" /* planes are not cut into such small pieces */

static vicinal_context *context;

typedef struct scene {
    int64_t whole[AXES], first[AXES], length[AXES]; /* the volume, and the results' region of it */
    int64_t reach_layers;
    vicinal_border border;
    bool is_batch, has_mask;
    int layout;
} scene;

static int64_t reach_of(const scene *s, int axis) {
    return axis == Z ? s->reach_layers : axis == Y ? 2 : 1;
}

static uint32_t scatter(const int64_t at[AXES]) {
    const uint32_t i = (uint32_t)((at[Z] * 1000 + at[Y]) * 1000 + at[X]);
    return i * i * 2654435761U + i * 40503U;
}

static int16_t value_at(const int64_t at[AXES]) { return (int16_t)(scatter(at) >> 16); }

static bool is_masked(const int64_t at[AXES]) { return (scatter(at) >> 8) % 7 == 0; }

/* The coordinate that `at` stands for, or -1. */
static int64_t fold(int64_t at, int64_t n, vicinal_border border) {
    while (at < 0 || at >= n) {
        switch (border) {
        case VICINAL_BORDER_NEAREST:
            return at < 0 ? 0 : n - 1;
        case VICINAL_BORDER_REFLECT:
            at = at < 0 ? -1 - at : 2 * n - 1 - at;
            break;
        case VICINAL_BORDER_MIRROR:
            at = n == 1 ? 0 : at < 0 ? -at : 2 * n - 2 - at;
            break;
        case VICINAL_BORDER_WRAP:
            at += at < 0 ? n : -n;
            break;
        default:
            return -1;
        }
    }
    return at;
}

typedef struct box_result {
    int32_t sum;
    int count;
} box_result;

static box_result expect(const scene *s, int64_t z, int64_t y, int64_t x) {
    box_result result = {0, 0};
    for (int64_t dz = -reach_of(s, Z); dz <= reach_of(s, Z); dz++) {
        for (int64_t dy = -reach_of(s, Y); dy <= reach_of(s, Y); dy++) {
            for (int64_t dx = -reach_of(s, X); dx <= reach_of(s, X); dx++) {
                const int64_t at[AXES] = {fold(z + dz, s->whole[Z], s->border),
                                          fold(y + dy, s->whole[Y], s->border),
                                          fold(x + dx, s->whole[X], s->border)};
                if (at[Z] < 0 || at[Y] < 0 || at[X] < 0) {
                    if (s->border == VICINAL_BORDER_SKIP) {
                        return (box_result){0, 0};
                    }
                    result.count += s->border == VICINAL_BORDER_CONSTANT;
                } else if (!s->has_mask || !is_masked(at)) {
                    result.sum += box_weight(dz, dy, dx) * value_at(at);
                    result.count++;
                }
            }
        }
    }
    return result;
}

static void reference_cell(const vc_grid *grid, int64_t z, int64_t y, int64_t x,
                           vc_worker *worker) {
    (void)worker;
    const box_sum_job job = box_sum_job_of(grid);
    box_sum_cell(&job, z, y, x);
}

enum { TILE_LAYERS = 3, TILE_ROWS = 7, TILE_COLS = 50 };

/* Adds each row of the box to a row of the tile's results. */
static void sum_row(const box_sum_job *job, const vc_box *tile, int64_t z, int64_t y) {
    const vc_source *source = &job->source;
    box_result results[TILE_COLS] = {0};
    for (int64_t dz = -job->reach_layers; dz <= job->reach_layers; dz++) {
        for (int64_t dy = -job->reach_rows; dy <= job->reach_rows; dy++) {
            const int64_t layer = vc_locate_layer(&job->z, z + dz);
            const int64_t row = vc_locate(&source->y, y + dy);
            for (int64_t c = -job->reach_cols; c < tile->cols + job->reach_cols; c++) {
                uint64_t bits = 0;
                const bool valid = vc_volume_read(source, &job->z, VICINAL_INT16, layer, row,
                                                  vc_locate(&source->x, tile->col + c), &bits);
                const int64_t last = vc_min(c + job->reach_cols, tile->cols - 1);
                for (int64_t i = vc_max(c - job->reach_cols, 0); valid && i <= last; i++) {
                    results[i].sum += box_weight(dz, dy, c - i) * (int16_t)bits;
                    results[i].count++;
                }
            }
        }
    }
    for (int64_t i = 0; i < tile->cols; i++) {
        box_store(job, z, y, tile->col + i, results[i].sum, results[i].count);
    }
}

static bool has_transposed;

static void sum_tile(const vc_grid *grid, const void *given, const vc_box *tile,
                     vc_worker *worker) {
    (void)worker;
    const box_sum_job job = box_sum_job_of(grid);
    if (grid != given) {
        __atomic_store_n(&has_transposed, true, __ATOMIC_RELAXED);
    }
    for (int64_t z = tile->layer; z < tile->layer + tile->layers; z++) {
        for (int64_t y = tile->row; y < tile->row + tile->rows; y++) {
            sum_row(&job, tile, z, y);
        }
    }
}

static vicinal_status in_tiles(vicinal_context *c, const vc_grid *grid) {
    return vc_grid_tiles_by_rows(c, grid, TILE_ROWS, TILE_COLS, 0, sum_tile, grid);
}

static vicinal_status in_deep_tiles(vicinal_context *c, const vc_grid *grid) {
    return vc_grid_deep_tiles(c, grid, TILE_LAYERS, TILE_ROWS, TILE_COLS, 0, sum_tile, grid);
}

/* These two stand in for the bus. Each moves its cells in two chunks that meet within a row. */
static vicinal_status upload(struct vc_gpu *gpu, const vc_transfer *t) {
    (void)gpu;
    const int64_t cells = vc_box_pieces(&t->box, 1, 1, 1);
    const int64_t some = cells * 3 / 7;
    VC_TRY(vc_pack_box(context, t, 0, some, t->device));
    return vc_pack_box(context, t, some, cells - some, t->device + some * t->size);
}

static vicinal_status download(struct vc_gpu *gpu, const vc_transfer *t) {
    (void)gpu;
    const int64_t cells = vc_box_pieces(&t->box, 1, 1, 1);
    const int64_t some = cells * 3 / 7;
    VC_TRY(vc_unpack_box(context, t, 0, some, t->device));
    return vc_unpack_box(context, t, some, cells - some, t->device + some * t->size);
}

static bool has_cut_every_axis;

/* What cuda/staging.c does, with the slot in host memory. */
static vicinal_status in_pieces(vicinal_context *c, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    const vc_pieces plan = vc_choose_pieces(grid, SLOT_BUDGET);
    CHECK(plan.slot_bytes <= SLOT_BUDGET || grid->reach_layers == 0);
    has_cut_every_axis |= grid->reach_layers > 0 && plan.layers < box->layers &&
                          plan.rows < box->rows && plan.cols < box->cols;
    char *slot = malloc((size_t)plan.slot_bytes);
    CHECK(slot);
    for (int64_t i = 0; i < vc_piece_count(grid, &plan); i++) {
        vc_grid piece;
        memset(slot, 0x55, (size_t)plan.slot_bytes);
        CHECK(vc_send_piece(NULL, grid, &plan, i, slot, upload, &piece) == VICINAL_OK);
        CHECK(vc_grid_check_cover(c, &piece) == VICINAL_OK);
        CHECK(in_deep_tiles(c, &piece) == VICINAL_OK);
        CHECK(vc_fetch_piece(NULL, grid, &plan, i, slot, download) == VICINAL_OK);
    }
    free(slot);
    return VICINAL_OK;
}

/* Gives the last result of the first layer a wrong sum. */
static vicinal_status with_a_fault(vicinal_context *c, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    VC_TRY(in_tiles(c, grid));
    *vc_target_at(&grid->targets[0], box->layer, box->row + box->rows - 1,
                  box->col + box->cols - 1) ^= 1;
    return VICINAL_OK;
}

static size_t bytes_of(const vicinal_view *view) {
    return (size_t)(view->layers * view->rows * view->cols * vc_type_size(view->type));
}

static char *cell_of(const vicinal_view *view, const vc_box *cell) {
    const vc_cells cells = vc_view_cells(view);
    return vc_cell_at(&cells, cell->layer, cell->row, cell->col);
}

static vicinal_view allocate_region(const scene *s, vicinal_type type, const int64_t first[AXES],
                                    const int64_t length[AXES]) {
    static const int inner_first[LAYOUTS][AXES] = {{X, Y, Z}, {Y, X, Z}, {Z, Y, X}};
    vicinal_view view = vicinal_host_view(NULL, type, length[Y], length[X]);
    int64_t *const strides[AXES] = {&view.layer_stride, &view.row_stride, &view.col_stride};
    int64_t stride = vc_type_size(type);
    for (int i = 0; i < AXES; i++) {
        *strides[inner_first[s->layout][i]] = stride;
        stride *= length[inner_first[s->layout][i]];
    }
    view.layers = length[Z];
    view.first_row = first[Y];
    view.first_col = first[X];
    view.whole_rows = s->whole[Y];
    view.whole_cols = s->whole[X];
    view.data = malloc(bytes_of(&view));
    CHECK(view.data);
    return view;
}

typedef struct box_call {
    const scene *scene;
    vicinal_view views[ARRAYS];
    vc_layer_region layers;
    box_result *expected; /* in raster order */
} box_call;

/* The input holds only the cells that the results need, so that reading any other goes wrong. */
static box_call prepare(const scene *s) {
    int64_t first[AXES];
    int64_t length[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        const bool is_clipped =
            s->border != VICINAL_BORDER_WRAP || s->length[axis] == s->whole[axis];
        const int64_t begin = s->first[axis] - reach_of(s, axis);
        const int64_t end = s->first[axis] + s->length[axis] + reach_of(s, axis);
        first[axis] = is_clipped ? vc_max(begin, 0) : begin;
        length[axis] = (is_clipped ? vc_min(end, s->whole[axis]) : end) - first[axis];
    }
    box_call call = {s,
                     {allocate_region(s, VICINAL_INT16, first, length),
                      allocate_region(s, VICINAL_BOOL, first, length),
                      allocate_region(s, VICINAL_INT32, s->first, s->length),
                      allocate_region(s, VICINAL_UINT8, s->first, s->length)},
                     {first[Z], s->first[Z], s->length[Z] == s->whole[Z] ? 0 : s->whole[Z]},
                     NULL};
    const vc_box input = {0, 0, 0, length[Z], length[Y], length[X]};
    for (int64_t i = 0; i < vc_box_pieces(&input, 1, 1, 1); i++) {
        const vc_box cell = vc_box_piece(&input, 1, 1, 1, i);
        const int64_t at[AXES] = {vc_modulo(first[Z] + cell.layer, s->whole[Z]),
                                  vc_modulo(first[Y] + cell.row, s->whole[Y]),
                                  vc_modulo(first[X] + cell.col, s->whole[X])};
        vc_write_bits(cell_of(&call.views[INPUT], &cell), 2, (uint16_t)value_at(at));
        vc_write_bits(cell_of(&call.views[MASK], &cell), 1, is_masked(at));
    }
    const vc_box output = {s->first[Z],  s->first[Y],  s->first[X],
                           s->length[Z], s->length[Y], s->length[X]};
    call.expected = calloc((size_t)vc_box_pieces(&output, 1, 1, 1), sizeof *call.expected);
    CHECK(call.expected);
    for (int64_t i = 0; i < vc_box_pieces(&output, 1, 1, 1); i++) {
        const vc_box cell = vc_box_piece(&output, 1, 1, 1, i);
        call.expected[i] = expect(s, cell.layer, cell.row, cell.col);
    }
    return call;
}

static void release(const box_call *call) {
    for (int i = 0; i < ARRAYS; i++) {
        free(call->views[i].data);
    }
    free(call->expected);
}

/* The operation's entry point. */
static vicinal_status box_sum(const box_call *call, vc_host_work *cpu) {
    const scene *s = call->scene;
    const vicinal_view *views = call->views;
    const vicinal_view *const outputs[] = {&views[SUMS], &views[COUNTS]};
    const vc_grid_paths paths = {
        .reference = reference_cell, .cpu = cpu, .cuda = VC_IF_CUDA(box_sum_cuda)};
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    const vicinal_view *mask = s->has_mask ? &views[MASK] : NULL;
    VC_TRY(s->is_batch ? vc_grid_open(context, &grid, &views[INPUT], mask, outputs, 2)
                       : vc_grid_open_volume(context, &grid, &views[INPUT], mask, outputs, 2,
                                             call->layers));
    VC_TRY(vc_grid_set_border(context, &grid, s->border));
    grid.reach_layers = reach_of(s, Z);
    grid.reach_rows = reach_of(s, Y);
    grid.reach_cols = reach_of(s, X);
    grid.cpu_cost = 200;
    grid.reference_cost = 1e5; /* overstated, so that verifying takes few samples */
    grid.paths = &paths;
    return vc_grid_run(context, &grid);
}

typedef struct box_path {
    const char *name, *device;
    vc_host_work *cpu;
    const char *gpu_cap;
    bool inputs_on_gpu, outputs_on_gpu;
} box_path;

static bool is_on_gpu(const box_path *path, int array) {
    return array < SUMS ? path->inputs_on_gpu : path->outputs_on_gpu;
}

static vicinal_status run_placed(const box_call *call, const box_path *path) {
    const int gpu = VICINAL_CUDA(0);
    box_call placed = *call;
    VC_TRY(vicinal_context_set_gpu_cap(context, NULL));
    for (int i = 0; i < ARRAYS; i++) {
        const vicinal_view *view = &call->views[i];
        if (is_on_gpu(path, i)) {
            char *memory = NULL;
            VC_TRY(vc_store_reserve(context, gpu, i, bytes_of(view), &memory));
            VC_TRY(vc_copy_bytes(context, gpu, memory, VICINAL_HOST, view->data, bytes_of(view)));
            placed.views[i].data = memory;
            placed.views[i].place = gpu;
        }
    }
    const bool is_planes = path->gpu_cap && call->scene->reach_layers == 0;
    VC_TRY(vicinal_context_set_gpu_cap(context, is_planes ? PLANES_CAP : path->gpu_cap));
    VC_TRY(vicinal_context_set_device(context, path->device));
    VC_TRY(box_sum(&placed, path->cpu));
    for (int i = SUMS; i < ARRAYS && path->outputs_on_gpu; i++) {
        const vicinal_view *view = &call->views[i];
        VC_TRY(vc_copy_bytes(context, VICINAL_HOST, view->data, gpu, placed.views[i].data,
                             bytes_of(view)));
    }
    return VICINAL_OK;
}

static void check_path(const box_call *call, const box_path *path) {
    const scene *s = call->scene;
    const vicinal_view *sums = &call->views[SUMS];
    const vicinal_view *counts = &call->views[COUNTS];
    memset(sums->data, 0xAA, bytes_of(sums));
    memset(counts->data, 0xAA, bytes_of(counts));
    const vicinal_status status = run_placed(call, path);
    const vc_box box = {0, 0, 0, sums->layers, sums->rows, sums->cols};
    const int64_t cells = vc_box_pieces(&box, 1, 1, 1);
    int64_t wrong = 0;
    for (int64_t i = 0; i < cells; i++) {
        const vc_box cell = vc_box_piece(&box, 1, 1, 1, i);
        wrong += (int32_t)vc_read_bits(cell_of(sums, &cell), 4) != call->expected[i].sum ||
                 (int)vc_read_bits(cell_of(counts, &cell), 1) != call->expected[i].count;
    }
    if (status != VICINAL_OK || wrong) {
        fprintf(stderr, "%s, border %d, layout %d, %d layers from %d of %d: %d wrong results. %s\n",
                path->name, s->border, s->layout, (int)s->length[Z], (int)s->first[Z],
                (int)s->whole[Z], (int)wrong, vicinal_context_error(context));
    }
    CHECK(status == VICINAL_OK && wrong == 0);
    const vicinal_report *report = vicinal_context_report(context);
    CHECK(report->verified > 0);
    CHECK(!path->gpu_cap || s->reach_layers == 0 || report->launches >= cells * 2 / SLOT_BUDGET);
}

static const scene scenes[] = {
    {.whole = {9, 33, 70}, .length = {9, 33, 70}, .reach_layers = 1},
    /* A region inside the volume, and one at each end of every axis. */
    {.whole = {12, 50, 140}, .first = {3, 5, 40}, .length = {5, 32, 67}, .reach_layers = 1},
    {.whole = {12, 50, 140}, .length = {4, 31, 66}, .reach_layers = 1},
    {.whole = {12, 50, 140}, .first = {8, 19, 74}, .length = {4, 31, 66}, .reach_layers = 1},
    /* One layer of results, whose halo wraps to more layers than the volume has. */
    {.whole = {4, 33, 20}, .first = {3, 0, 0}, .length = {1, 33, 20}, .reach_layers = 2},
    /* Volumes thinner than the reach. */
    {.whole = {1, 33, 20}, .length = {1, 33, 20}, .reach_layers = 1},
    {.whole = {2, 33, 70}, .length = {2, 33, 70}, .reach_layers = 3},
    /* A box that is one layer deep still numbers layers in the whole volume. */
    {.whole = {12, 33, 20}, .first = {7, 0, 0}, .length = {3, 33, 20}, .reach_layers = 0},
    /* A batch, whose pieces number their layers from 0. */
    {.whole = {3, 50, 140}, .first = {0, 19, 0}, .length = {3, 31, 135}, .is_batch = true},
};

static void check_paths(const box_path *paths, int count) {
    for (int i = 0; i < VC_COUNT(scenes); i++) {
        for (int border = 0; border <= VICINAL_BORDER_SKIP; border++) {
            scene s = scenes[i];
            s.border = (vicinal_border)border;
            s.has_mask = (i + border) % 2;
            s.layout = (i + border) % LAYOUTS;
            const box_call call = prepare(&s);
            for (int p = 0; p < count; p++) {
                check_path(&call, &paths[p]);
            }
            release(&call);
        }
    }
}

static bool fails_with(const box_call *call, vc_host_work *cpu, const char *words) {
    return box_sum(call, cpu) != VICINAL_OK && strstr(vicinal_context_error(context), words);
}

static bool refuses(box_call call, vc_layer_region layers, const char *words) {
    call.layers = layers;
    return fails_with(&call, in_tiles, words);
}

/* The input has 7 layers, and the outputs have 5. */
static void check_refusals(void) {
    scene s = scenes[1];
    const box_call call = prepare(&s);
    CHECK(vicinal_context_set_device(context, "cpu") == VICINAL_OK);
    CHECK(refuses(call, (vc_layer_region){3, 3, 12}, "holds layers 3 to 9, but out needs 2 to 8"));
    CHECK(refuses(call, (vc_layer_region){1, 3, 12}, "holds layers 1 to 7, but out needs 2 to 8"));
    CHECK(refuses(call, (vc_layer_region){-1, 0, 12}, "layers run past the whole grid"));
    CHECK(refuses(call, (vc_layer_region){6, 7, 12}, "layers run past the whole grid"));
    CHECK(refuses(call, (vc_layer_region){5, 8, 12}, "must have the result's shape (12 x"));
    CHECK(refuses(call, (vc_layer_region){0, -1, 12}, "must have the result's shape (12 x"));
    CHECK(refuses(call, (vc_layer_region){0, INT64_MAX, 12}, "must have the result's shape (12 x"));
    CHECK(refuses(call, (vc_layer_region){0, 0, 0}, "must have the result's shape (7 x"));
    CHECK(refuses(call, (vc_layer_region){2, 3, 0}, "needs the number of layers in the whole"));
    CHECK(refuses(call, (vc_layer_region){2, 3, -12}, "negative size"));
    CHECK(refuses(call, (vc_layer_region){INT64_MIN, 3, 12}, "larger than any memory"));
    CHECK(fails_with(&call, with_a_fault, "verify failed at layer 3, row 36, column 106"));
    s.border = VICINAL_BORDER_WRAP;
    CHECK(refuses(call, (vc_layer_region){0, 0, 12}, "holds layers 0 to 6, but out needs -1 to 5"));
    release(&call);
}

/* A cube of float32 cells on the host. Choosing its pieces needs no arrays. */
static vc_grid cube(int64_t side, int64_t reach) {
    const vc_axis axis = {0, side, side, VICINAL_BORDER_SHRINK};
    return (vc_grid){.source = {.y = axis, .x = axis, .type = VICINAL_FLOAT32},
                     .targets = {{.box = {0, 0, 0, side, side, side}, .type = VICINAL_FLOAT32}},
                     .target_count = 1,
                     .z = axis,
                     .reach_layers = reach,
                     .reach_rows = reach,
                     .reach_cols = reach,
                     .step_rows = 1,
                     .step_cols = 1};
}

/* How many times over a cube's input is uploaded, at most. */
static double uploads(int64_t side, int64_t reach, int64_t budget) {
    const vc_grid grid = cube(side, reach);
    const vc_pieces plan = vc_choose_pieces(&grid, budget);
    CHECK(plan.slot_bytes <= budget && vc_piece_count(&grid, &plan) >= 8);
    CHECK(plan.cols == side || plan.cols % VC_PIECE_COLS == 0);
    return (double)(vc_piece_count(&grid, &plan) * plan.channel) / (double)(4 * side * side * side);
}

static void check_large_pieces(void) {
    const int64_t mib = 1 << 20;
    CHECK(uploads(2048, 1, 16 * mib) < 1.25);
    CHECK(uploads(2048, 1, 8192 * mib) < 1.15);
    CHECK(uploads(2000, 10, 8192 * mib) < 1.3);
    CHECK(uploads(2048, 10, 16 * mib) < 2);

    /* Results that need whole lines of layers get them, in narrow pieces if need be. */
    vc_grid grid = cube(4096, 0);
    grid.reach_layers = 4096;
    vc_pieces plan = vc_choose_pieces(&grid, mib);
    CHECK(plan.layers == 4096 && plan.cols < VC_PIECE_COLS && plan.slot_bytes <= mib);

    /* A batch is cut into strips of single layers. */
    grid = cube(4096, 5);
    grid.z = (vc_axis){0};
    grid.reach_layers = 0;
    plan = vc_choose_pieces(&grid, 8192 * mib);
    CHECK(plan.layers == 1 && plan.rows == 768 && plan.cols == 4096);
}

int main(void) {
    static const box_path on_host[] = {
        {.name = "reference", .device = "reference"},
        {.name = "tiles", .device = "cpu", .cpu = in_tiles},
        {.name = "deep tiles", .device = "cpu", .cpu = in_deep_tiles},
        {.name = "pieces", .device = "cpu", .cpu = in_pieces}};
    static const box_path on_gpu[] = {{"one piece", "cuda:0", NULL, NULL, false, false},
                                      {"many pieces", "cuda:0", NULL, GPU_CAP, false, false},
                                      {"device inputs", "cuda:0", NULL, GPU_CAP, true, false},
                                      {"device outputs", "cuda:0", NULL, GPU_CAP, false, true},
                                      {"device arrays", "cuda:0", NULL, NULL, true, true},
                                      {"through the host", "cpu", in_tiles, NULL, true, true}};
    context = vicinal_context_create(NULL);
    CHECK(context);
    vicinal_context_set_verify(context, true);
    check_paths(on_host, VC_COUNT(on_host));
    CHECK(has_transposed && has_cut_every_axis);
    check_refusals();
    check_large_pieces();
    if (vicinal_gpu_count(context) > 0) {
        check_paths(on_gpu, VC_COUNT(on_gpu));
    } else {
        printf("The GPU part was skipped (%s).\n", vicinal_context_error(context));
    }
    vicinal_context_destroy(context);
    return 0;
}
