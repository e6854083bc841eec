/* Two operations that the library does not have, to show what a descriptor alone gives one: three
 * outputs of mixed kinds, and a volume that is streamed from file to file. */
#include "box_sum.h"
#include "call/options.h"
#include "check.h"

/* peaks: marks the cells above a level, lists their values, and makes one contour of them. */

typedef struct peaks_call {
    double level;
} peaks_call;

static vicinal_status plan_peaks(vc_call *call) {
    vc_plan_grid(call, "marks", VICINAL_UINT8, (vicinal_number){VICINAL_NUMBER_NONE, {0}});
    vc_plan_other(call, "values", VICINAL_KIND_TABLE);
    vc_plan_other(call, "points", VICINAL_KIND_CONTOURS);
    return VICINAL_OK;
}

static vicinal_status run_peaks(vc_call *call, const vc_views *views) {
    const vicinal_view *in = views->inputs;
    if (in->layers == 0) {
        return VICINAL_OK;
    }
    vicinal_contours *points = call->request.outputs[2].contours;
    float *values = NULL;
    VC_TRY(vc_table_room(call, (size_t)(in->rows * in->cols) * sizeof *values, (void **)&values));
    points->length = 0;
    for (int64_t i = 0; i < in->rows * in->cols; i++) {
        const float value = ((const float *)in->data)[i];
        if ((((uint8_t *)views->outputs->data)[i] = value > ((peaks_call *)call->options)->level)) {
            ((int32_t *)points->x)[points->length] = (int32_t)(i % in->cols);
            ((int32_t *)points->y)[points->length] = (int32_t)(i / in->cols);
            values[points->length++] = value;
        }
    }
    points->count = 1;
    vc_add_column(vc_begin_table(call, 1, points->length), "value", VICINAL_FLOAT32, 1, values);
    return VICINAL_OK;
}

static const vicinal_port value_port = {.name = "values", .kind = VICINAL_KIND_TABLE};
static const vicinal_port point_port = {.name = "points", .kind = VICINAL_KIND_CONTOURS};
static const vicinal_option_info peak_options[] = {
    {VC_OPTION(REAL, peaks_call, level, "level", "L", "the least")}, {0}};
static const vc_operation peaks = {
    {"peaks", "", VICINAL_READS_PLANES, {&vc_grid_in}, {&vc_grid_out, &value_port, &point_port}},
    peak_options,
    sizeof(peaks_call),
    .plan = plan_peaks,
    .run = run_peaks};

/* box_sum: the sums of box_sum.h, with a reach of 1 on each axis. */

static int64_t calls, most_layers;

static vicinal_status plan_box(vc_call *call) {
    const vicinal_border border = *(vicinal_border *)call->options;
    call->is_volume = true;
    vc_plan_halo(call, 1, 1, border, false);
    vc_plan_reach(call, VICINAL_ROLE_Z, 1, border == VICINAL_BORDER_WRAP);
    vc_plan_grid(call, "sum", VICINAL_INT32, (vicinal_number){VICINAL_NUMBER_NONE, {0}});
    return VICINAL_OK;
}

static void sum_cell(const vc_grid *grid, int64_t z, int64_t y, int64_t x, vc_worker *worker) {
    (void)worker;
    const box_sum_job job = box_sum_job_of(grid);
    box_sum_cell(&job, z, y, x);
}

static vicinal_status run_box(vc_call *call, const vc_views *views) {
    static const vc_grid_paths paths = {.reference = sum_cell};
    vicinal_view counts = views->outputs[0];
    counts.type = VICINAL_UINT8;
    if (!(counts.data =
              vc_call_allocate(call, (size_t)counts.layers, (size_t)counts.layer_stride))) {
        return VICINAL_ERROR_MEMORY;
    }
    vc_grid grid;
    VC_TRY(vc_grid_open_volume(
        call->context, &grid, views->inputs, NULL,
        (const vicinal_view *[]){views->outputs, &counts}, 2,
        (vc_layer_region){views->input_layer, views->output_layer, views->whole_layers}));
    VC_TRY(vc_grid_set_border(call->context, &grid, *(vicinal_border *)call->options));
    grid.reach_layers = grid.reach_rows = grid.reach_cols = 1;
    grid.reference_cost = 200;
    grid.paths = &paths;
    calls++;
    most_layers = vc_max(most_layers, views->inputs->layers);
    return vc_grid_run(call->context, &grid);
}

static const vicinal_option_info box_options[] = {
    {.name = "border", .type = VICINAL_TAKES_CHOICE, .choices = VC_BORDERS}, {0}};
static const vc_operation box = {{"box_sum", "", VICINAL_READS_HALO, {&vc_grid_in}, {&vc_grid_out}},
                                 box_options,
                                 sizeof(vicinal_border),
                                 .plan = plan_box,
                                 .run = run_box};

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name
const vc_operation *const __wrap_vc_operations[] = {&peaks, &box, NULL};

static void test_mixed_outputs(vicinal_context *context) {
    const float cells[] = {1, 7, 2, 3, 4, 9};
    const int64_t shape[] = {2, 3};
    uint8_t marks[6];
    int32_t x[6];
    int32_t y[6];
    vicinal_grid grids[2];
    vicinal_table table;
    vicinal_contours points = {.x = x, .y = y};
    vicinal_grid_init(&grids[0], sizeof *grids, cells, VICINAL_FLOAT32, 2, shape);
    vicinal_grid_init(&grids[1], sizeof *grids, marks, VICINAL_UINT8, 2, shape);
    vicinal_data outputs[] = {{.grid = &grids[1]}, {.table = &table}, {.contours = &points}};
    const vicinal_request request = {sizeof request,
                                     "peaks",
                                     &(vicinal_data){.grid = grids},
                                     1,
                                     &(vicinal_option){"level", .text = "5"},
                                     1,
                                     outputs,
                                     .output_count = 3};
    const vicinal_plan *plan = NULL;
    CHECK(vicinal_describe(context, &request, &plan) == VICINAL_OK && plan->result_count == 3);
    CHECK(plan->results[1].kind == VICINAL_KIND_TABLE &&
          plan->results[2].kind == VICINAL_KIND_CONTOURS);
    CHECK(vicinal_call(context, &request) == VICINAL_OK);
    CHECK(memcmp(marks, (const uint8_t[]){0, 1, 0, 0, 0, 1}, 6) == 0);
    CHECK(table.rows == 2 && ((const float *)table.columns->values)[1] == 9);
    CHECK(points.length == 2 && x[0] == 1 && y[0] == 0 && x[1] == 2 && y[1] == 1);
    outputs[1] = outputs[2];
    CHECK(vicinal_call(context, &request) == VICINAL_ERROR_ARGUMENT);
    CHECK(strstr(vicinal_context_error(context), "values must be a table"));
}

enum { LAYERS = 11, HEIGHT = 23, WIDTH = 300, VOLUME = LAYERS * HEIGHT * WIDTH };

static void write_volume(const char *path, const int16_t *cells) {
    FILE *file = fopen(path, "wb");
    CHECK(file);
    fprintf(file,
            "NDims = 3\nDimSize = %d %d %d\nElementType = MET_SHORT\nElementDataFile = LOCAL\n",
            WIDTH, HEIGHT, LAYERS);
    CHECK(fwrite(cells, sizeof *cells, VOLUME, file) == VOLUME && fclose(file) == 0);
}

/* The file is cut along all three axes, and gives the bits of one call. */
static void test_streamed_volume(vicinal_context *context, const char *border) {
    static int16_t cells[VOLUME];
    static int32_t whole[VOLUME], streamed[VOLUME];
    const int64_t shape[] = {LAYERS, HEIGHT, WIDTH};
    const vicinal_option option = {"border", .text = border};
    for (uint32_t i = 0; i < VOLUME; i++) {
        cells[i] = (int16_t)(i * i * 2654435761U >> 16);
    }
    vicinal_grid grids[2];
    vicinal_grid_init(&grids[0], sizeof *grids, cells, VICINAL_INT16, 3, shape);
    vicinal_grid_init(&grids[1], sizeof *grids, whole, VICINAL_INT32, 3, shape);
    const vicinal_request request = {
        sizeof request, "box_sum", &(vicinal_data){.grid = grids},     1,
        &option,        1,         &(vicinal_data){.grid = &grids[1]}, .output_count = 1};
    CHECK(vicinal_call(context, &request) == VICINAL_OK);

    int32_t sum = 0;
    for (int i = 0; i < 27; i++) {
        sum += box_weight(i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1) *
               cells[((3 + i / 9) * HEIGHT + i / 3 % 3) * WIDTH + i % 3];
    }
    CHECK(whole[(4 * HEIGHT + 1) * WIDTH + 1] == sum);

    const vicinal_job job = {sizeof job,   "box_sum", "volume.mha",
                             "volume.raw", &option,   .option_count = 1};
    write_volume(job.input, cells);
    remove(job.output);
    calls = most_layers = 0;
    vicinal_context_set_memory(context, 40000);
    CHECK(vicinal_run_job(context, &job) == VICINAL_OK);
    CHECK(calls > 3 * 2 * 2 && most_layers == 6);
    FILE *file = fopen(job.output, "rb");
    CHECK(file && fread(streamed, sizeof *streamed, VOLUME, file) == VOLUME && fclose(file) == 0);
    CHECK(memcmp(whole, streamed, sizeof whole) == 0);
    CHECK(remove(job.input) == 0 && remove(job.output) == 0);
}

int main(void) {
    vicinal_context *context = vicinal_context_create(NULL);
    CHECK(vicinal_context_set_device(context, "reference") == VICINAL_OK);
    test_mixed_outputs(context);
    test_streamed_volume(context, "mirror");
    test_streamed_volume(context, "wrap");
    vicinal_context_destroy(context);
    return 0;
}
