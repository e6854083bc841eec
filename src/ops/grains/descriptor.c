/* The descriptors of the operations on grains. */
#include "base/spelling.h"
#include "call/options.h"
#include "engine/view.h"
#include "meaning/names.h"

#include <vicinal/grains.h>

#define GROWTH_RULES "majority first"
#define NEIGHBORHOODS "moore von_neumann round"
#define BOUNDARIES "open periodic frozen"
#define SYMMETRIES "cubic hexagonal tetragonal orthorhombic none"
#define ZEROS "- grain inert"

vicinal_status vicinal_parse_growth_rule(vicinal_context *context, const char *text,
                                         vicinal_growth_rule *rule) {
    return vc_parse_choice(context, "rule", GROWTH_RULES, text, rule);
}

vicinal_status vicinal_parse_neighborhood(vicinal_context *context, const char *text,
                                          vicinal_neighborhood *neighborhood) {
    return vc_parse_choice(context, "neighborhood", NEIGHBORHOODS, text, neighborhood);
}

vicinal_status vicinal_parse_boundary(vicinal_context *context, const char *text,
                                      vicinal_boundary *boundary) {
    return vc_parse_choice(context, "boundary", BOUNDARIES, text, boundary);
}

vicinal_status vicinal_parse_symmetry(vicinal_context *context, const char *text,
                                      vicinal_symmetry *symmetry) {
    return vc_parse_choice(context, "symmetry", SYMMETRIES, text, symmetry);
}

vicinal_status vicinal_parse_zero(vicinal_context *context, const char *text, vicinal_zero *zero) {
    return vc_parse_choice(context, "zero", ZEROS, text, zero);
}

typedef struct grains_call {
    vicinal_grow_options growth; /* its boundary, seed and first step serve all */
    vicinal_coarsen_options potts;
    vicinal_grain_options reading;
    const vicinal_option *shape, *orientations, *stored_energy;
    int64_t count; /* of nuclei, steps or sweeps */
    int32_t boundaries, wrap_x;
} grains_call;

#define BOUNDARY_OPTION                                                                            \
    {VC_OPTION(CHOICE, grains_call, growth.boundary, "boundary", "B",                              \
               "open (default), periodic or frozen"),                                              \
     .choices = BOUNDARIES},                                                                       \
        VC_WRAP_OPTION(grains_call, wrap_x)
#define ZERO_OPTION                                                                                \
    {                                                                                              \
        VC_OPTION(CHOICE, grains_call, reading.zero, "zero", "Z",                                  \
                  "what the label 0 is, if it occurs: grain, or inert for pores and the outside"), \
            .choices = ZEROS                                                                       \
    }
#define SEED_OPTION                                                                                \
    {                                                                                              \
        VC_OPTION(SEED, grains_call, growth.seed, "seed", "N",                                     \
                  "default: a fresh one, which is printed")                                        \
    }
#define RUN_OPTIONS                                                                                \
    BOUNDARY_OPTION, SEED_OPTION,                                                                  \
        {VC_OPTION(INTEGER, grains_call, growth.first_step, "first_step", "N",                     \
                   "the steps or sweeps that came before, to continue a run with its --seed"),     \
         .most = INT64_MAX / 2},                                                                   \
        VC_NODATA_OPTION

static const vicinal_option_info nucleate_options[] = {
    {VC_OPTION(ANY, grains_call, shape, "shape", "ROWSxCOLS", "LAYERSxROWSxCOLS for a volume"),
     .flags = VICINAL_OPTION_REQUIRED},
    {VC_OPTION(INTEGER, grains_call, count, "count", "N", "how many, on random cells"),
     .flags = VICINAL_OPTION_REQUIRED},
    SEED_OPTION,
    {0}};

static const vicinal_option_info grow_options[] = {
    {VC_OPTION(INTEGER, grains_call, count, "steps", "N", "default: until no empty cell can fill")},
    {VC_OPTION(CHOICE, grains_call, growth.rule, "rule", "R", "majority (default) or first"),
     .choices = GROWTH_RULES},
    {VC_OPTION(CHOICE, grains_call, growth.neighborhood, "neighborhood", "N",
               "moore (default), von_neumann or round"),
     .choices = NEIGHBORHOODS},
    {VC_OPTION(REAL, grains_call, growth.nucleation_rate, "nucleation_rate", "P",
               "the chance of a new grain, for each empty cell and step")},
    {VC_OPTION(CELL, grains_call, growth.missing_as, "missing_as", "LABEL",
               "what missing cells count as, such as 0 for empty (default: inert)")},
    RUN_OPTIONS,
    {0}};

static const vicinal_option_info coarsen_options[] = {
    {VC_OPTION(INTEGER, grains_call, count, "sweeps", "N", "attempts for each cell"),
     .flags = VICINAL_OPTION_REQUIRED},
    {VC_OPTION(REAL, grains_call, potts.kT, "kT", "T",
               "the temperature, in the energy of one unlike pair (default 0.5)")},
    {VC_OPTION(ANY, grains_call, orientations, "orientations", "F.csv",
               "each label's quaternion or Euler angles; random draws them from the seed")},
    {VC_OPTION(CHOICE, grains_call, potts.symmetry, "symmetry", "S",
               "cubic (default), hexagonal, tetragonal, orthorhombic or none"),
     .choices = SYMMETRIES},
    {VC_OPTION(ANY, grains_call, stored_energy, "stored_energy", "F.csv",
               "the energy that each cell of a label adds, where an unlike pair has 1")},
    ZERO_OPTION,
    RUN_OPTIONS,
    {0}};

static const vicinal_option_info stats_options[] = {
    BOUNDARY_OPTION, ZERO_OPTION, VC_NODATA_OPTION, {0}};

static const vicinal_option_info color_options[] = {
    {VC_OPTION(SWITCH, grains_call, boundaries, "boundaries", NULL,
               "draw black lines between grains")},
    ZERO_OPTION,
    VC_NODATA_OPTION,
    {0}};

static void set_defaults(void *room) {
    grains_call *g = room;
    vicinal_grow_defaults(&g->growth, sizeof g->growth);
    vicinal_coarsen_defaults(&g->potts, sizeof g->potts);
    vicinal_grain_defaults(&g->reading, sizeof g->reading);
    g->count = VICINAL_UNTIL_FULL;
    g->wrap_x = -1;
}

static const vicinal_number none = {VICINAL_NUMBER_NONE, {0}};

static vicinal_status plan_nucleate(vc_call *call) {
    const grains_call *g = call->options;
    vc_list sides;
    VC_TRY(vc_take_list(call, g->shape, "xX,", &sides));
    bool fits = sides.count >= 1 && sides.count <= 3;
    for (size_t i = 0; fits && i < sides.count; i++) {
        vicinal_number side;
        VC_TRY(vc_take_cell(call->context, "shape", &sides.items[i], &side));
        if (side.kind == VICINAL_NUMBER_REAL) {
            return VC_FAIL(call->context, VICINAL_ERROR_TYPE,
                           "each side of --shape must be an integer");
        }
        call->plan->shape[call->plan->axis_count++] = side.as.integer;
        fits = side.as.integer >= 0;
    }
    vc_plan_grid(call, "labels", VICINAL_UINT32, none);
    return fits ? VICINAL_OK
                : VC_BAD_ARGUMENT(call->context, "--shape must be 1 to 3 sides, none negative");
}

static vicinal_status run_nucleate(vc_call *call, const vc_views *views) {
    const grains_call *g = call->options;
    return vicinal_nucleate(call->context, views->outputs, g->count, g->growth.seed);
}

static vicinal_status check_axes(const vc_call *call) {
    char shape[VC_SPELLED_SIZE];
    const vicinal_plan *plan = call->plan;
    for (int axis = 0; axis < plan->axis_count; axis++) {
        if (plan->shape[axis] > 1 && vc_is_time(&call->inputs->grid, axis)) {
            return VC_BAD_ARGUMENT(call->context, "labels must be a plane or a volume, but have an "
                                                  "axis of time: select one step of it");
        }
    }
    return plan->axis_count <= 3
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(
                     call->context, "labels must be a plane or a volume, not of shape %s",
                     vc_spell_shape(plan->shape, plan->axis_count, shape, sizeof shape));
}

/* Grains take their axes by position, so only longitudes on the last axis can be joined. */
static vicinal_status plan_boundary(vc_call *call) {
    grains_call *g = call->options;
    vicinal_axes axes;
    bool wraps = false;
    VC_TRY(check_axes(call));
    if (g->growth.boundary == VICINAL_BOUNDARY_PERIODIC ||
        g->growth.boundary == VICINAL_BOUNDARY_FROZEN) {
        return g->wrap_x < 0 ? VICINAL_OK
                             : VC_BAD_ARGUMENT(call->context, "--wrap-x is for an open --boundary");
    }
    vicinal_grid *grid = &call->inputs->grid;
    const vicinal_role *by_position = grid->roles;
    vicinal_role roles[VICINAL_MAX_AXES];
    vicinal_find_axes(grid, &axes);
    vc_find_spatial_roles(grid, roles);
    const vicinal_status status = vc_plan_wrapping(call, g->wrap_x, 0, &wraps);
    grid->roles = by_position;
    if (status == VICINAL_OK && wraps && (call->period || axes.x != grid->axis_count - 1)) {
        return VC_BAD_ARGUMENT(call->context,
                               "grains join east and west only if each longitude comes once, on "
                               "the last axis: rearrange %s, or pass --no-wrap-x",
                               vc_label(grid));
    }
    g->growth.boundary = wraps ? VICINAL_BOUNDARY_WRAP_X : VICINAL_BOUNDARY_OPEN;
    return status;
}

/* The run finds the NoData of its result. */
static vicinal_status plan_run(vc_call *call) {
    vc_plan_grid(call, "labels", VICINAL_UINT32, none)->may_be_missing = true;
    vc_plan_other(call, "steps", VICINAL_KIND_TABLE);
    return plan_boundary(call);
}

/* Takes an array with `width` values for each label. `form` describes it in a message. */
static vicinal_status take_by_label(vc_call *call, const vicinal_option *option, int64_t width,
                                    const char *form, const double **values, size_t *count) {
    static const double nothing = 0;
    const vicinal_view *array = option->array;
    char text[VC_SPELLED_SIZE];
    if (!array) {
        return VC_BAD_ARGUMENT(call->context, "--%s must be %s, not %s", option->name, form,
                               vc_spell_value(option, text));
    }
    VC_TRY(vc_view_check(call->context, option->name, array));
    if (array->layers != 1 || (array->cols != width && (width > 1 || array->rows != 1))) {
        return VC_BAD_ARGUMENT(call->context, "--%s must be %s, but has %lld rows of %lld",
                               option->name, form, (long long)(array->layers * array->rows),
                               (long long)array->cols);
    }
    const vc_cells cells = vc_view_cells(array);
    *count = (size_t)(array->rows * array->cols / width);
    *values = *count ? array->data : &nothing;
    const bool is_dense = (array->cols == 1 || cells.col_stride == 8) &&
                          (array->rows == 1 || cells.row_stride == 8 * array->cols) &&
                          (uintptr_t)array->data % 8 == 0;
    return array->type == VICINAL_FLOAT64 && array->place == VICINAL_HOST && !array->flags &&
                   (is_dense || !*count)
               ? VICINAL_OK
               : VC_FAIL(call->context, VICINAL_ERROR_TYPE,
                         "--%s must be a dense array of float64 on the host", option->name);
}

static vicinal_status plan_coarsen(vc_call *call) {
    grains_call *g = call->options;
    vicinal_coarsen_options *o = &g->potts;
    o->random_orientations = g->orientations && vc_is_among(g->orientations->text, "random");
    if (g->orientations && !o->random_orientations) {
        VC_TRY(take_by_label(call, g->orientations, 4,
                             "an array with a row (w, x, y, z) for each label, or 'random'",
                             &o->orientations, &o->orientation_count));
    }
    if (g->stored_energy) {
        VC_TRY(take_by_label(call, g->stored_energy, 1, "an array with one value for each label",
                             &o->stored_energy, &o->stored_energy_count));
    }
    return plan_run(call);
}

/* Leaves *taken NULL unless the caller wants it, since counting steps waits for a GPU. */
static vicinal_status count_steps(vc_call *call, int64_t **taken) {
    *taken = NULL;
    if (call->request.output_count > 1) {
        VC_TRY(vc_table_room(call, sizeof **taken, (void **)taken));
        **taken = ((const grains_call *)call->options)->count;
        vc_add_column(vc_begin_table(call, 1, 1), "steps", VICINAL_INT64, 1, *taken);
    }
    return VICINAL_OK;
}

static bool is_zero_empty(const void *options) {
    return !((const grains_call *)options)->growth.missing_as.kind;
}

static vicinal_status run_grow(vc_call *call, const vc_views *views) {
    grains_call *g = call->options;
    int64_t *taken = NULL;
    VC_TRY(count_steps(call, &taken));
    g->growth.nodata = call->inputs->nodata;
    g->growth.mask = views->masks[0];
    g->growth.result_nodata = &call->plan->results->nodata;
    return vicinal_grow(call->context, views->inputs, views->outputs, g->count, &g->growth, taken);
}

static vicinal_status run_coarsen(vc_call *call, const vc_views *views) {
    grains_call *g = call->options;
    int64_t *taken = NULL;
    VC_TRY(count_steps(call, &taken));
    g->potts.boundary = g->growth.boundary;
    g->potts.seed = g->growth.seed;
    g->potts.first_step = g->growth.first_step;
    g->potts.zero = g->reading.zero;
    g->potts.nodata = call->inputs->nodata;
    g->potts.mask = views->masks[0];
    g->potts.result_nodata = &call->plan->results->nodata;
    return vicinal_coarsen(call->context, views->inputs, views->outputs, g->count, &g->potts);
}

static const vicinal_grain_options *reading_of(const vc_call *call, const vc_views *views) {
    grains_call *g = call->options;
    g->reading.nodata = call->inputs->nodata;
    g->reading.mask = views->masks[0];
    return &g->reading;
}

static vicinal_status plan_stats(vc_call *call) {
    vc_plan_other(call, "grains", VICINAL_KIND_TABLE);
    return plan_boundary(call);
}

/* A centroid has three values: its layer, row and column. */
static vicinal_status run_stats(vc_call *call, const vc_views *views) {
    const grains_call *g = call->options;
    const vicinal_grain_table *found = NULL;
    VC_TRY(vicinal_grain_stats_with(call->context, views->inputs, g->growth.boundary,
                                    reading_of(call, views), &found));
    vicinal_table *table = vc_begin_table(call, 0, found->count);
    vc_add_column(table, "label", VICINAL_UINT32, 1, found->labels);
    vc_add_column(table, "size", VICINAL_INT64, 1, found->sizes);
    vc_add_column(table, "centroid", VICINAL_FLOAT64, 3, found->centroids);
    vc_add_column(table, "neighbors", VICINAL_INT64, 1, found->neighbors);
    return VICINAL_OK;
}

/* An output of uint8 gets indices into a palette instead. */
static vicinal_status plan_colors(vc_call *call) {
    const bool is_indexed = call->request.output_type == VICINAL_UINT8;
    vc_plan_grid(call, "colors", is_indexed ? VICINAL_UINT8 : VICINAL_UINT32, none);
    return check_axes(call);
}

static vicinal_status run_colors(vc_call *call, const vc_views *views) {
    const grains_call *g = call->options;
    return vicinal_color_grains_with(call->context, views->inputs, views->outputs, g->boundaries,
                                     reading_of(call, views));
}

static const vicinal_port steps = {
    .name = "steps", .kind = VICINAL_KIND_TABLE, .is_optional = true};
static const vicinal_port grains = {.name = "grains", .kind = VICINAL_KIND_TABLE};

#define WITH_OPTIONS(table)                                                                        \
    .options = (table), .options_size = sizeof(grains_call), .set_defaults = set_defaults

const vc_operation vc_nucleate_operation = {.about = {"nucleate",
                                                      "put nuclei on random cells",
                                                      VICINAL_READS_NOTHING,
                                                      {NULL},
                                                      {&vc_grid_out}},
                                            WITH_OPTIONS(nucleate_options),
                                            .plan = plan_nucleate,
                                            .goes_by_position = true,
                                            .run = run_nucleate};

const vc_operation vc_grow_operation = {.about = {"grow",
                                                  "grow grains from nuclei",
                                                  VICINAL_READS_ALL,
                                                  {&vc_grid_in},
                                                  {&vc_grid_out, &steps}},
                                        WITH_OPTIONS(grow_options),
                                        .is_zero_empty = is_zero_empty,
                                        .plan = plan_run,
                                        .goes_by_position = true,
                                        .run = run_grow};

const vc_operation vc_coarsen_operation = {.about = {"coarsen",
                                                     "coarsen grains by Potts Monte Carlo",
                                                     VICINAL_READS_ALL,
                                                     {&vc_grid_in},
                                                     {&vc_grid_out, &steps}},
                                           WITH_OPTIONS(coarsen_options),
                                           .plan = plan_coarsen,
                                           .goes_by_position = true,
                                           .run = run_coarsen};

const vc_operation vc_grain_stats_operation = {
    .about = {"grain_stats", "measure each grain", VICINAL_READS_ALL, {&vc_grid_in}, {&grains}},
    WITH_OPTIONS(stats_options),
    .plan = plan_stats,
    .goes_by_position = true,
    .run = run_stats};

const vc_operation vc_color_grains_operation = {.about = {"color_grains",
                                                          "draw grains in well-separated colors",
                                                          VICINAL_READS_ALL,
                                                          {&vc_grid_in},
                                                          {&vc_grid_out}},
                                                WITH_OPTIONS(color_options),
                                                .plan = plan_colors,
                                                .goes_by_position = true,
                                                .run = run_colors};
