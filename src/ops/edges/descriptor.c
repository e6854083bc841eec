/* The descriptors of the gradient, its magnitude or edge map, and Canny's edges. */
#include "call/windows.h"
#include "ops/edges/plan.h"

#define KERNELS "sobel scharr prewitt"
#define NORMS "l1 l2"
#define CANNY_SCRATCH 0.4 /* bytes for each pixel */
#define AROUND_SCRATCH 13

vicinal_status vicinal_parse_kernel(vicinal_context *context, const char *text,
                                    vicinal_kernel *kernel) {
    return vc_parse_choice(context, "kernel", KERNELS, text, kernel);
}

vicinal_status vicinal_parse_norm(vicinal_context *context, const char *text, vicinal_norm *norm) {
    return vc_parse_choice(context, "norm", NORMS, text, norm);
}

typedef struct sobel_call {
    vicinal_sobel_options options;
    double threshold; /* NaN for the magnitude itself */
    bool wraps_x;
} sobel_call;

typedef struct canny_call {
    vicinal_canny_options options;
    double low, high;
    bool wraps_x;
} canny_call;

#define NORM_OPTION(call)                                                                          \
    {                                                                                              \
        VC_OPTION(CHOICE, call, options.norm, "norm", "N",                                         \
                  "the magnitude: l1 for |gx| + |gy| (default), or l2"),                           \
            .choices = NORMS                                                                       \
    }

/* The gradient has all but the first two. */
static const vicinal_option_info sobel_options[] = {
    {VC_OPTION(REAL, sobel_call, threshold, "threshold", "T",
               "write 255 where the magnitude is above T, and 0 elsewhere")},
    NORM_OPTION(sobel_call),
    {VC_OPTION(CHOICE, sobel_call, options.kernel, "kernel", "K",
               "sobel (default), scharr or prewitt"),
     .choices = KERNELS},
    {VC_OPTION(CHOICE, sobel_call, options.border, "border", "B",
               "mirror (default), nearest, reflect, constant, wrap, or skip for a rim of 0"),
     .choices = VC_BORDERS},
    {VC_OPTION(SWITCH, sobel_call, options.is_volume, "volume", NULL,
               "take the layers, pages or bands as a third axis, and not as a batch")},
    VC_WRAP_OPTION(sobel_call, options.wrap_x),
    VC_NODATA_OPTION,
    {0}};

static const vicinal_option_info canny_options[] = {
    {VC_OPTION(REAL, canny_call, low, "low", "L", "an edge goes on while its magnitude is above L"),
     .flags = VICINAL_OPTION_REQUIRED},
    {VC_OPTION(REAL, canny_call, high, "high", "H",
               "an edge needs a pixel whose magnitude is above H"),
     .flags = VICINAL_OPTION_REQUIRED},
    {VC_OPTION(REAL, canny_call, options.sigma, "sigma", "S",
               "smooth first with a Gaussian of S pixels (default 0: none)")},
    {VC_OPTION(CHOICE, canny_call, options.border, "border", "B",
               "nearest (default), mirror, reflect, constant, wrap or skip"),
     .choices = VC_BORDERS},
    NORM_OPTION(canny_call),
    VC_WRAP_OPTION(canny_call, options.wrap_x),
    VC_NODATA_OPTION,
    {0}};

static void set_sobel_defaults(void *room) {
    sobel_call *s = room;
    vicinal_sobel_defaults(&s->options, sizeof s->options);
    s->threshold = NAN;
    s->options.wrap_x = -1;
}

/* Integers come from integers, which have no missing cells unless they state some. */
static void plan_values(vc_call *call, const char *name, vicinal_type type) {
    const bool states_missing = call->inputs->grid.mask || call->inputs->nodata.kind;
    vc_plan_grid(call, name, type,
                 vc_type_is_float(type) ? vicinal_real(NAN)
                 : states_missing       ? vicinal_integer(-(int64_t)vc_type_max(type) - 1)
                                        : (vicinal_number){VICINAL_NUMBER_NONE, {0}});
}

static void plan_map(vc_call *call) {
    vc_plan_grid(call, "edges", VICINAL_UINT8, (vicinal_number){VICINAL_NUMBER_NONE, {0}});
}

static vicinal_status plan_halo(vc_call *call) {
    sobel_call *s = call->options;
    s->options.nodata = call->inputs->nodata;
    VC_TRY(vc_plan_wrapping(call, s->options.wrap_x, 0, &s->wraps_x));
    VC_TRY(s->options.is_volume ? vc_declare_volume(call) : VICINAL_OK);
    if (call->is_describing) {
        vc_plan_halo(call, 1, 1, s->options.border, s->wraps_x);
        vc_plan_layers(call, 1, s->options.border);
    }
    return VICINAL_OK;
}

static vicinal_status plan_gradient(vc_call *call) {
    static const char *const names[] = {"gx", "gy", "gz"};
    const sobel_call *s = call->options;
    VC_TRY(plan_halo(call));
    for (int i = 0; i < 2 + call->is_volume; i++) {
        plan_values(call, names[i], vc_edge_type(VC_GRADIENT, call->inputs->type, &s->options));
    }
    return VICINAL_OK;
}

static vicinal_status plan_sobel(vc_call *call) {
    const sobel_call *s = call->options;
    VC_TRY(plan_halo(call));
    if (isnan(s->threshold)) {
        plan_values(call, "magnitude", vc_edge_type(VC_MAGNITUDE, call->inputs->type, &s->options));
    } else {
        plan_map(call);
    }
    return VICINAL_OK;
}

static vicinal_status run_sobel(vc_call *call, const vc_views *views) {
    const sobel_call *s = call->options;
    const vicinal_view *out = views->outputs;
    vicinal_sobel_options o = s->options;
    o.mask = views->masks[0];
    o.wrap_x = s->wraps_x;
    const vc_edge_result result = call->plan->result_count > 1 ? VC_GRADIENT
                                  : isnan(s->threshold)        ? VC_MAGNITUDE
                                                               : VC_THRESHOLD;
    return vc_find_edges(call->context, result, views->inputs,
                         (const vicinal_view *const[]){out, out + 1, out + 2},
                         result == VC_THRESHOLD ? s->threshold : 0, &o, vc_layers_of(views));
}

static void set_canny_defaults(void *room) {
    canny_call *c = room;
    vicinal_canny_defaults(&c->options, sizeof c->options);
    c->options.wrap_x = -1;
}

static vicinal_status plan_canny(vc_call *call) {
    canny_call *c = call->options;
    VC_TRY(vc_plan_wrapping(call, c->options.wrap_x, 0, &c->wraps_x));
    call->plan->scratch =
        c->wraps_x ? AROUND_SCRATCH + vc_type_size(call->inputs->type) : CANNY_SCRATCH;
    plan_map(call);
    return VICINAL_OK;
}

static vicinal_status run_canny(vc_call *call, const vc_views *views) {
    const canny_call *c = call->options;
    vicinal_canny_options o = c->options;
    o.nodata = call->inputs->nodata;
    o.mask = views->masks[0];
    o.wrap_x = c->wraps_x;
    return vicinal_canny(call->context, views->inputs, views->outputs, c->low, c->high, &o);
}

static const vicinal_port gx = {.name = "gx", .kind = VICINAL_KIND_GRID};
/* In a volume, gz follows it. */
static const vicinal_port gy = {.name = "gy", .kind = VICINAL_KIND_GRID, .repeats = true};

const vc_operation vc_gradient_operation = {
    .about = {"gradient",
              "an image's gradient, as two bands, or a volume's as three",
              VICINAL_READS_HALO,
              {&vc_grid_in},
              {&gx, &gy}},
    .options = sobel_options + 2,
    .options_size = sizeof(sobel_call),
    .set_defaults = set_sobel_defaults,
    .plan = plan_gradient,
    .run = run_sobel};

const vc_operation vc_sobel_operation = {
    .about = {"sobel",
              "the gradient's magnitude, or the pixels where it is above a threshold",
              VICINAL_READS_HALO,
              {&vc_grid_in},
              {&vc_grid_out}},
    .options = sobel_options,
    .options_size = sizeof(sobel_call),
    .set_defaults = set_sobel_defaults,
    .plan = plan_sobel,
    .run = run_sobel};

const vc_operation vc_canny_operation = {.about = {"canny",
                                                   "thin, connected edges by Canny's method",
                                                   VICINAL_READS_PLANES,
                                                   {&vc_grid_in},
                                                   {&vc_grid_out}},
                                         .options = canny_options,
                                         .options_size = sizeof(canny_call),
                                         .set_defaults = set_canny_defaults,
                                         .plan = plan_canny,
                                         .run = run_canny};
