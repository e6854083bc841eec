/* The descriptors of the gradient, its magnitude or edge map, and Canny's edges. */
#include "call/options.h"

#include <vicinal/edges.h>

#define KERNELS "sobel scharr prewitt"
#define NORMS "l1 l2"
#define CANNY_SCRATCH 0.4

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
} sobel_call;

typedef struct canny_call {
    vicinal_canny_options options;
    double low, high;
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
    VC_NODATA_OPTION,
    {0}};

static void set_sobel_defaults(void *room) {
    sobel_call *s = room;
    vicinal_sobel_defaults(&s->options, sizeof s->options);
    s->threshold = NAN;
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

static sobel_call *plan_halo(vc_call *call) {
    sobel_call *s = call->options;
    s->options.nodata = call->inputs->nodata;
    if (call->is_describing) {
        vc_plan_halo(call, 1, 1, s->options.border, false);
    }
    return s;
}

static vicinal_status plan_gradient(vc_call *call) {
    plan_halo(call);
    plan_values(call, "gx", vicinal_gradient_type(call->inputs->type));
    plan_values(call, "gy", vicinal_gradient_type(call->inputs->type));
    return VICINAL_OK;
}

static vicinal_status plan_sobel(vc_call *call) {
    const sobel_call *s = plan_halo(call);
    if (isnan(s->threshold)) {
        plan_values(call, "magnitude", vicinal_magnitude_type(call->inputs->type, s->options.norm));
    } else {
        plan_map(call);
    }
    return VICINAL_OK;
}

static vicinal_status run_sobel(vc_call *call, const vc_views *views) {
    sobel_call *s = call->options;
    const vicinal_view *out = views->outputs;
    s->options.mask = views->masks[0];
    if (call->plan->result_count == 2) {
        return vicinal_gradient(call->context, views->inputs, out, out + 1, &s->options);
    }
    return isnan(s->threshold)
               ? vicinal_magnitude(call->context, views->inputs, out, &s->options)
               : vicinal_sobel(call->context, views->inputs, out, s->threshold, &s->options);
}

static void set_canny_defaults(void *room) {
    canny_call *c = room;
    vicinal_canny_defaults(&c->options, sizeof c->options);
}

static vicinal_status plan_canny(vc_call *call) {
    call->plan->scratch = CANNY_SCRATCH;
    plan_map(call);
    return VICINAL_OK;
}

static vicinal_status run_canny(vc_call *call, const vc_views *views) {
    canny_call *c = call->options;
    c->options.nodata = call->inputs->nodata;
    c->options.mask = views->masks[0];
    return vicinal_canny(call->context, views->inputs, views->outputs, c->low, c->high,
                         &c->options);
}

static const vicinal_port gx = {.name = "gx", .kind = VICINAL_KIND_GRID};
static const vicinal_port gy = {.name = "gy", .kind = VICINAL_KIND_GRID};

const vc_operation vc_gradient_operation = {.about = {"gradient",
                                                      "an image's gradient, as two bands",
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
