#include "operations.h"

#include "engine/context.h"

#include <math.h>

static void *take(bench *b, size_t bytes) {
    char *start = b->result + b->result_bytes;
    b->result_bytes += (bytes + 15) / 16 * 16;
    CHECK(b->result_bytes <= b->room);
    return memset(start, 0x5a, (size_t)(b->result + b->result_bytes - start));
}

static vicinal_view shaped(bench *b, vicinal_type type, int64_t rows, int64_t cols) {
    return vicinal_host_view(take(b, (size_t)(rows * cols) * vicinal_type_size(type)), type, rows,
                             cols);
}

static vicinal_view output(bench *b, vicinal_type type) {
    return shaped(b, type, b->rows, b->cols);
}

static const vicinal_number some_classes[] = {{VICINAL_NUMBER_INTEGER, {.integer = 2}},
                                              {VICINAL_NUMBER_INTEGER, {.integer = 5}}};

static vicinal_window circle(double radius) {
    vicinal_window window;
    vicinal_window_circle(&window, sizeof window, radius);
    return window;
}

static vicinal_status habitat(vicinal_context *context, bench *b, int by_classes) {
    const vicinal_view out = output(b, VICINAL_UINT8);
    const vicinal_window window = circle(4);
    vicinal_habitat_options options;
    vicinal_habitat_defaults(&options, sizeof options);
    options.classes = by_classes ? some_classes : NULL;
    options.class_count = by_classes ? 2 : 0;
    return vicinal_habitat(context, by_classes ? &b->classes : &b->floats, &out, &window,
                           vicinal_percent(by_classes ? 25 : 50), &options);
}

static vicinal_status focal(vicinal_context *context, bench *b, const vicinal_view *input, int stat,
                            vicinal_window window) {
    const vicinal_view out = output(b, vicinal_focal_type((vicinal_stat)stat, input->type));
    vicinal_focal_options options;
    vicinal_focal_defaults(&options, sizeof options);
    options.classes = stat == VICINAL_STAT_FRACTION ? some_classes : NULL;
    options.class_count = options.classes ? 2 : 0;
    return vicinal_focal(context, input, &out, (vicinal_stat)stat, &window, &options);
}

static vicinal_status of_floats(vicinal_context *context, bench *b, int stat) {
    return focal(context, b, &b->floats, stat, circle(3));
}

static vicinal_status of_doubles(vicinal_context *context, bench *b, int stat) {
    return focal(context, b, &b->doubles, stat, circle(1));
}

static vicinal_status of_classes(vicinal_context *context, bench *b, int stat) {
    return focal(context, b, &b->classes, stat, circle(3));
}

/* Too long for a GPU's tiles. */
static vicinal_status wide(vicinal_context *context, bench *b, int stat) {
    vicinal_window window;
    vicinal_window_rectangle(&window, sizeof window, 401, 1);
    return focal(context, b, &b->classes, stat, window);
}

static vicinal_status weighted(vicinal_context *context, bench *b, int is_separable) {
    vicinal_window window;
    (is_separable ? vicinal_window_gaussian : vicinal_window_exponential)(&window, sizeof window,
                                                                          0.4);
    return focal(context, b, &b->floats, VICINAL_STAT_MEAN, window);
}

static vicinal_window geodesic_window(const bench *b, bool has_weights) {
    const double step = 40.0 / (double)b->rows;
    vicinal_window window = circle(2.5 * 111e3 * step);
    if (has_weights) {
        vicinal_window_gaussian(&window, sizeof window, 0.3 * 111e3 * step);
    }
    vicinal_window_on_globe(&window, 60, -step, step);
    return window;
}

static vicinal_status geodesic(vicinal_context *context, bench *b, int has_weights) {
    return focal(context, b, &b->floats, VICINAL_STAT_MEAN, geodesic_window(b, has_weights));
}

static vicinal_status draw_window(vicinal_context *context, bench *b, int is_geodesic) {
    const vicinal_window window = is_geodesic ? geodesic_window(b, true) : circle(9);
    int64_t rows = 0;
    int64_t cols = 0;
    VC_TRY(vicinal_window_measure(context, &window, &rows, &cols, NULL));
    return vicinal_window_draw(context, &window,
                               shaped(b, VICINAL_FLOAT64, 2 * rows + 1, 2 * cols + 1).data);
}

static vicinal_status gradient(vicinal_context *context, bench *b, int type) {
    const vicinal_view gx = output(b, (vicinal_type)type);
    const vicinal_view gy = output(b, (vicinal_type)type);
    return vicinal_gradient(context, &b->bytes, &gx, &gy, NULL);
}

static vicinal_status sobel(vicinal_context *context, bench *b, int is_map) {
    const vicinal_view out = output(b, is_map ? VICINAL_UINT8 : VICINAL_FLOAT32);
    return is_map ? vicinal_sobel(context, &b->bytes, &out, 70, NULL)
                  : vicinal_magnitude(context, &b->floats, &out, NULL);
}

static vicinal_status canny(vicinal_context *context, bench *b, int sigma) {
    const vicinal_view out = output(b, VICINAL_UINT8);
    vicinal_canny_options options;
    vicinal_canny_defaults(&options, sizeof options);
    options.sigma = sigma;
    return vicinal_canny(context, &b->bytes, &out, 20, 120, &options);
}

/* Each three rows serve as the channels of one. */
static vicinal_status gray(vicinal_context *context, bench *b, int channels) {
    vicinal_view red = b->floats;
    red.rows /= channels;
    red.row_stride *= channels;
    const vicinal_view out = shaped(b, VICINAL_FLOAT32, red.rows, red.cols);
    return vicinal_gray(context, &red, b->floats.row_stride, &out);
}

static vicinal_hilbert_options transform(int taps) {
    vicinal_hilbert_options options;
    vicinal_hilbert_defaults(&options, sizeof options);
    options.taps = taps;
    options.fs = 40;
    return options;
}

static vicinal_status hilbert(vicinal_context *context, bench *b, int taps) {
    const vicinal_view out = output(b, VICINAL_COMPLEX64);
    const vicinal_hilbert_options options = transform(taps);
    return vicinal_hilbert(context, &b->floats, &out, &options);
}

static vicinal_status envelope(vicinal_context *context, bench *b, int taps) {
    const vicinal_view out = output(b, VICINAL_FLOAT32);
    vicinal_hilbert_options options = transform(taps);
    options.axis = VICINAL_ALONG_ROWS;
    return vicinal_envelope(context, &b->floats, &out, &options);
}

static vicinal_status without_fftw(vicinal_context *context, bench *b, int taps) {
    CHECK(setenv("VICINAL_FFTW", "0", 1) == 0);
    const vicinal_status status = hilbert(context, b, taps);
    CHECK(unsetenv("VICINAL_FFTW") == 0);
    return status;
}

static vicinal_status demodulate(vicinal_context *context, bench *b, int taps) {
    const vicinal_view out = shaped(b, VICINAL_COMPLEX64, b->rows, (b->cols + 1) / 2);
    const vicinal_hilbert_options options = transform(taps);
    return vicinal_demodulate(context, &b->floats, &out, 5, 2, &options);
}

static vicinal_status bmode(vicinal_context *context, bench *b, int taps) {
    const vicinal_view out = output(b, VICINAL_UINT8);
    const vicinal_hilbert_options filter = transform(taps);
    vicinal_bmode_options options;
    vicinal_bmode_defaults(&options, sizeof options);
    options.gain = 10;
    options.input = VICINAL_INPUT_RF;
    return vicinal_bmode(context, &b->floats, &out, &filter, &options);
}

static vicinal_status peak(vicinal_context *context, bench *b, int taps) {
    const vicinal_hilbert_options filter = transform(taps);
    return vicinal_bmode_peak(context, &b->floats, &filter, NULL, take(b, sizeof(double)));
}

static vicinal_status passband(vicinal_context *context, bench *b, int taps) {
    double *ends = take(b, 2 * sizeof *ends);
    const vicinal_hilbert_options options = transform(taps);
    return vicinal_hilbert_passband(context, &options, 0.01, ends, ends + 1);
}

static vicinal_status scan(vicinal_context *context, bench *b, int angle) {
    vicinal_probe probe;
    int64_t rows = 0;
    int64_t cols = 0;
    vicinal_probe_defaults(&probe, sizeof probe);
    probe.sample_spacing = probe.pixel = 1;
    probe.angle = angle;
    VC_TRY(vicinal_scan_shape(context, &probe, b->rows, b->cols, &rows, &cols, NULL));
    const vicinal_view out = shaped(b, VICINAL_UINT8, rows, cols);
    return vicinal_scan_convert(context, &b->bytes, &out, &probe);
}

static vicinal_status push_all(vicinal_stream *stream, bench *b, int taps) {
    int64_t *counts = take(b, 2 * sizeof *counts);
    const vicinal_view out = output(b, VICINAL_FLOAT32);
    const vicinal_view rest = shaped(b, VICINAL_FLOAT32, b->rows, taps);
    VC_TRY(vicinal_stream_push(stream, &b->floats, &out, counts));
    return vicinal_stream_finish(stream, &rest, counts + 1);
}

static vicinal_status streamed(vicinal_context *context, bench *b, int taps) {
    const vicinal_hilbert_options options = transform(taps);
    vicinal_stream *stream = NULL;
    vicinal_status status = vicinal_stream_create(context, VICINAL_FLOAT32, VICINAL_FLOAT32,
                                                  b->rows, &options, &stream);
    CHECK((status == VICINAL_OK) == (stream != NULL));
    status = stream ? push_all(stream, b, taps) : status;
    vicinal_stream_destroy(stream);
    return status;
}

static vicinal_status nucleate(vicinal_context *context, bench *b, int sparseness) {
    const vicinal_view out = output(b, VICINAL_UINT32);
    return vicinal_nucleate(context, &out, b->rows * b->cols / sparseness, 7);
}

enum { PLAIN, WITH_BIRTHS, VOLUME, STRIDED, VERIFIED };

static vicinal_view lattice(vicinal_view view, int variant) {
    if (variant == VOLUME) {
        view.layers = 4;
        view.rows /= 4;
        view.layer_stride = view.rows * view.row_stride;
    } else if (variant == STRIDED) {
        view.cols /= 2;
        view.col_stride *= 2;
    }
    return view;
}

static vicinal_status grow(vicinal_context *context, bench *b, int variant) {
    const vicinal_view from = lattice(b->nuclei, variant);
    const vicinal_view out = lattice(output(b, VICINAL_UINT32), variant);
    vicinal_grow_options options;
    vicinal_grow_defaults(&options, sizeof options);
    options.boundary = VICINAL_BOUNDARY_PERIODIC;
    options.nucleation_rate = variant == WITH_BIRTHS ? 0.001 : 0;
    vicinal_context_set_verify(context, variant == VERIFIED);
    return vicinal_grow(context, &from, &out, variant == PLAIN ? 20 : 3, &options,
                        take(b, sizeof(int64_t)));
}

static vicinal_status coarsen(vicinal_context *context, bench *b, int variant) {
    const vicinal_view from = lattice(b->grains, variant);
    const vicinal_view out = lattice(output(b, VICINAL_UINT32), variant);
    vicinal_coarsen_options options;
    vicinal_coarsen_defaults(&options, sizeof options);
    options.boundary = VICINAL_BOUNDARY_PERIODIC;
    return vicinal_coarsen(context, &from, &out, 1, &options);
}

static void keep(bench *b, const void *array, int64_t count, size_t size) {
    memcpy(take(b, (size_t)count * size), array, (size_t)count * size);
}

static vicinal_status stats(vicinal_context *context, bench *b, int variant) {
    const vicinal_view from = lattice(b->grains, variant);
    const vicinal_grain_table *table = NULL;
    vicinal_context_set_verify(context, variant == VERIFIED);
    VC_TRY(vicinal_grain_stats(context, &from, VICINAL_BOUNDARY_PERIODIC, &table));
    keep(b, table->labels, table->count, sizeof *table->labels);
    keep(b, table->sizes, table->count, sizeof *table->sizes);
    keep(b, table->centroids, 3 * table->count, sizeof *table->centroids);
    keep(b, table->neighbors, table->count, sizeof *table->neighbors);
    return VICINAL_OK;
}

static vicinal_status color(vicinal_context *context, bench *b, int boundaries) {
    const vicinal_view out = output(b, VICINAL_UINT32);
    return vicinal_color_grains(context, &b->grains, &out, boundaries);
}

static vicinal_object_options of_some_classes(int variant) {
    vicinal_object_options options;
    vicinal_object_defaults(&options, sizeof options);
    options.classes = some_classes;
    options.class_count = 2;
    options.is_volume = variant == VOLUME;
    options.min_size = 3;
    return options;
}

static vicinal_status label(vicinal_context *context, bench *b, int variant) {
    const vicinal_view from = lattice(b->classes, variant);
    const vicinal_view out = lattice(output(b, VICINAL_UINT32), variant);
    const vicinal_object_options options = of_some_classes(variant);
    return vicinal_label(context, &from, &out, &options, take(b, sizeof(uint32_t)));
}

static vicinal_status mend(vicinal_context *context, bench *b, int sieves) {
    const vicinal_view out = output(b, VICINAL_UINT8);
    const vicinal_object_options options = of_some_classes(PLAIN);
    return (sieves ? vicinal_sieve : vicinal_fill_holes)(context, &b->classes, &out, &options);
}

static vicinal_status distance(vicinal_context *context, bench *b, int variant) {
    const vicinal_view from = lattice(b->classes, variant);
    const vicinal_view out = lattice(output(b, VICINAL_FLOAT32), variant);
    const vicinal_view nearest = lattice(output(b, VICINAL_UINT8), variant);
    const vicinal_object_options options = of_some_classes(variant);
    return vicinal_distance(context, &from, &out, &nearest, &options);
}

static vicinal_status measure_objects(vicinal_context *context, bench *b, int with_values) {
    vicinal_table table;
    VC_TRY(vicinal_measure(context, &b->classes, with_values ? &b->floats : NULL, NULL, &table));
    for (int64_t i = 0; i < table.column_count; i++) {
        const vicinal_column *column = &table.columns[i];
        keep(b, column->values, table.rows * column->width, vicinal_type_size(column->type));
    }
    return VICINAL_OK;
}

static vicinal_status morphology(vicinal_context *context, bench *b, int kind) {
    const vicinal_view out = output(b, VICINAL_UINT8);
    const vicinal_window window = circle(2);
    return vicinal_morphology(context, &b->bytes, &out, (vicinal_morphology_kind)kind, &window,
                              NULL);
}

static bool reserve(void *user, vicinal_contours *result) {
    const size_t count = (size_t)(result->contour_room = result->count);
    const size_t length = (size_t)(result->point_room = result->length);
    result->x = take(user, 2 * length * vicinal_type_size(result->type));
    result->index = take(user, length * sizeof *result->index);
    result->offsets = take(user, (count + 1) * sizeof(int64_t));
    result->parent = take(user, count * sizeof *result->parent);
    return true;
}

static vicinal_contours contour_result(bench *b) {
    vicinal_contours result;
    vicinal_contours_defaults(&result, sizeof result);
    result.reserve = reserve;
    result.user = b;
    return result;
}

static vicinal_status trace(vicinal_context *context, bench *b, int outline) {
    vicinal_contours result = contour_result(b);
    vicinal_trace_options options;
    vicinal_trace_defaults(&options, sizeof options);
    options.threshold = 128;
    options.approx = VICINAL_APPROX_NONE;
    options.outline = (vicinal_outline)outline;
    return vicinal_find_contours(context, &b->bytes, &result, &options);
}

static vicinal_status trace_objects(vicinal_context *context, bench *b, int mode) {
    const vicinal_number classes[] = {vicinal_integer(127), vicinal_integer(128)};
    vicinal_contours result = contour_result(b);
    vicinal_trace_options options;
    vicinal_trace_defaults(&options, sizeof options);
    options.classes = classes;
    options.class_count = 2;
    options.mode = (vicinal_contour_mode)mode;
    return vicinal_find_contours(context, &b->bytes, &result, &options);
}

static vicinal_status polygonize(vicinal_context *context, bench *b, int variant) {
    vicinal_contours result = contour_result(b);
    vicinal_polygon_options options;
    vicinal_polygon_defaults(&options, sizeof options);
    options.connectivity = 8;
    vicinal_context_set_verify(context, variant == VERIFIED);
    return vicinal_polygonize(context, &b->grains, &result, &options);
}

static vicinal_status isolines(vicinal_context *context, bench *b, int count) {
    vicinal_contours result = contour_result(b);
    return vicinal_isolines(context, &b->bytes, (double[]){200, 99.5}, (size_t)count, &result,
                            NULL);
}

static vicinal_status simplify(vicinal_context *context, bench *b, int tolerance) {
    vicinal_contours result = contour_result(b);
    vicinal_simplify_options options;
    vicinal_simplify_defaults(&options, sizeof options);
    options.spikes = tolerance ? VICINAL_SPIKES_KEEP : VICINAL_SPIKES_DROP;
    return vicinal_simplify(context, &b->contours, &result, tolerance, &options);
}

static vicinal_status keep_topology(vicinal_context *context, bench *b, int tolerance) {
    vicinal_contours result = contour_result(b);
    vicinal_contours polygons = b->contours;
    polygons.are_polygons = true;
    return vicinal_simplify(context, &polygons, &result, tolerance, NULL);
}

static vicinal_status evolve(vicinal_context *context, bench *b, int keeps_simple) {
    vicinal_contours result = contour_result(b);
    vicinal_evolve_options options;
    vicinal_evolve_defaults(&options, sizeof options);
    options.points = 6;
    options.keep_simple = keeps_simple;
    return vicinal_evolve(context, &b->contours, &result, &options);
}

static vicinal_status pack(vicinal_context *context, bench *b, int variant) {
    vicinal_contours result = contour_result(b);
    vicinal_context_set_verify(context, variant == VERIFIED);
    return vicinal_pack_contours(context, &b->contours, &result);
}

static vicinal_status measure(vicinal_context *context, bench *b, int measures) {
    return vicinal_measure_contours(context, &b->contours,
                                    shaped(b, VICINAL_FLOAT64, b->contours.count, measures).data);
}

static vicinal_status apply(vicinal_context *context, bench *b, int steps) {
    const vicinal_view out = output(b, VICINAL_FLOAT32);
    vicinal_apply_options options;
    vicinal_apply_defaults(&options, sizeof options);
    options.steps = steps;
    return vicinal_apply(context, &b->floats, &out, "return (at(-1, 1) + at(1, 0) + rand01()) / 3;",
                         1, &options);
}

/* The reference has nothing to be compared with. */
static vicinal_status selftest(vicinal_context *context, bench *b, int seed) {
    (void)b;
    return context->device == VC_DEVICE_REFERENCE
               ? VICINAL_OK
               : vicinal_selftest(context, "sobel", (uint64_t)seed, 1, NULL, NULL);
}

const operation operations[] = {
    {"habitat", habitat, false, false},
    {"habitat of classes", habitat, true, false},
    {"sum", of_floats, VICINAL_STAT_SUM, false},
    {"mean of doubles", of_doubles, VICINAL_STAT_MEAN, false},
    {"count", of_floats, VICINAL_STAT_COUNT, false},
    {"std", of_floats, VICINAL_STAT_STD, false},
    {"range", of_floats, VICINAL_STAT_RANGE, false},
    {"median", of_floats, VICINAL_STAT_MEDIAN, false},
    {"median of doubles", of_doubles, VICINAL_STAT_MEDIAN, false},
    {"majority", of_classes, VICINAL_STAT_MAJORITY, false},
    {"shannon", of_classes, VICINAL_STAT_SHANNON, false},
    {"fraction", of_classes, VICINAL_STAT_FRACTION, false},
    {"edge density", of_classes, VICINAL_STAT_EDGE_DENSITY, false},
    {"label", label, PLAIN, false},
    {"label of a volume", label, VOLUME, false},
    {"fill holes", mend, false, false},
    {"sieve", mend, true, false},
    {"distance", distance, PLAIN, false},
    {"distance in a volume", distance, VOLUME, false},
    {"measure objects", measure_objects, true, false},
    {"opening", morphology, VICINAL_OPENING, false},
    {"wide sum", wide, VICINAL_STAT_SUM, false},
    {"wide variance", wide, VICINAL_STAT_VAR, false},
    {"wide maximum", wide, VICINAL_STAT_MAX, false},
    {"wide edge density", wide, VICINAL_STAT_EDGE_DENSITY, false},
    {"Gaussian mean", weighted, true, false},
    {"weighted mean", weighted, false, false},
    {"geodesic mean", geodesic, false, false},
    {"geodesic Gaussian", geodesic, true, false},
    {"window", draw_window, false, false},
    {"geodesic window", draw_window, true, false},
    {"gradient", gradient, VICINAL_INT16, false},
    {"magnitude", sobel, false, false},
    {"sobel", sobel, true, false},
    {"canny", canny, 0, false},
    {"smoothed canny", canny, 1, false},
    {"gray", gray, 3, false},
    {"FIR hilbert", hilbert, 15, false},
    {"FIR envelope", envelope, 15, false},
    {"FFT hilbert", hilbert, 0, true},
    {"FFT envelope", envelope, 0, true},
    {"FFT without FFTW", without_fftw, 0, true},
    {"demodulate", demodulate, 31, false},
    {"bmode", bmode, 31, false},
    {"bmode peak", peak, 15, false},
    {"passband", passband, 31, false},
    {"scan conversion", scan, 60, false},
    {"stream", streamed, 3, false},
    {"nucleate", nucleate, 4, false},
    {"grow", grow, PLAIN, false},
    {"grow with births", grow, WITH_BIRTHS, false},
    {"grow a volume", grow, VOLUME, false},
    {"grow with strides", grow, STRIDED, false},
    {"grow and verify", grow, VERIFIED, false},
    {"coarsen", coarsen, STRIDED, false},
    {"coarsen a volume", coarsen, VOLUME, false},
    {"grain statistics", stats, STRIDED, false},
    {"grain statistics and verify", stats, VERIFIED, false},
    {"grain colors", color, true, false},
    {"trace pixels", trace, VICINAL_OUTLINE_PIXELS, false},
    {"trace cells", trace, VICINAL_OUTLINE_CELLS, false},
    {"trace outer objects", trace_objects, VICINAL_MODE_EXTERNAL, false},
    {"polygonize and verify", polygonize, VERIFIED, false},
    {"isolines", isolines, 2, false},
    {"prune", simplify, 0, false},
    {"simplify", simplify, 1, false},
    {"keep topology", keep_topology, 2, false},
    {"evolve", evolve, false, false},
    {"evolve and keep simple", evolve, true, false},
    {"pack and verify", pack, VERIFIED, false},
    {"measure", measure, VICINAL_MEASURES, false},
    {"apply", apply, 1, false},
    {"apply for steps", apply, 20, false},
    {"selftest", selftest, 1, false},
    {NULL, NULL, 0, false}};

static void fill_grids(const bench *b) {
    for (int64_t i = 0; i < b->rows * b->cols; i++) {
        const uint32_t noise = (uint32_t)(i * i) * 2654435761U >> 8;
        const int64_t y = i / b->cols;
        const int64_t x = i % b->cols;
        const double hills = sin(0.3 * (double)x) * sin(0.4 * (double)y);
        ((float *)b->floats.data)[i] = (float)noise * 0x1p-24F;
        ((double *)b->doubles.data)[i] = ldexp(hills, (int)(noise % 200) - 100);
        ((uint8_t *)b->bytes.data)[i] = (uint8_t)(90 + 80 * hills + (noise >> 19));
        ((uint8_t *)b->classes.data)[i] = (uint8_t)(noise >> 21);
        ((uint32_t *)b->nuclei.data)[i] = noise % 701 ? 0 : (uint32_t)i + 1;
        ((uint32_t *)b->grains.data)[i] = (uint32_t)(1 + y / 7 * b->cols + x / 9);
    }
}

/* The inputs are made as results are, and then change places with them. */
bench open_bench(int64_t rows, int64_t cols) {
    bench b = {.rows = rows, .cols = cols, .room = (size_t)(rows * cols) * 40 + 8192};
    vicinal_context *context = vicinal_context_create(NULL);
    CHECK(context && (b.result = malloc(b.room)));
    b.floats = output(&b, VICINAL_FLOAT32);
    b.doubles = output(&b, VICINAL_FLOAT64);
    b.bytes = output(&b, VICINAL_UINT8);
    b.classes = output(&b, VICINAL_UINT8);
    b.nuclei = output(&b, VICINAL_UINT32);
    b.grains = output(&b, VICINAL_UINT32);
    fill_grids(&b);
    vicinal_trace_options options;
    vicinal_trace_defaults(&options, sizeof options);
    options.threshold = 128;
    b.contours = contour_result(&b);
    vicinal_context_set_device(context, "cpu");
    CHECK(vicinal_find_contours(context, &b.bytes, &b.contours, &options) == VICINAL_OK);
    vicinal_context_destroy(context);
    b.contours.user = NULL;
    b.inputs = b.result;
    b.input_bytes = b.result_bytes;
    CHECK((b.result = malloc(b.room)) && (b.pristine = malloc(b.input_bytes)));
    memcpy(b.pristine, b.inputs, b.input_bytes);
    return b;
}

void close_bench(bench *b) {
    free(b->inputs);
    free(b->pristine);
    free(b->result);
}

vicinal_status perform(const operation *op, vicinal_context *context, bench *b) {
    b->result_bytes = 0;
    const vicinal_status status = op->run(context, b, op->variant);
    vicinal_context_set_verify(context, false);
    CHECK(memcmp(b->inputs, b->pristine, b->input_bytes) == 0);
    return status;
}

answer find_answer(const operation *op, bench *b) {
    vicinal_context *context = vicinal_context_create(NULL);
    vicinal_context_set_device(context, "cpu");
    vicinal_context_set_threads(context, 1);
    CHECK(perform(op, context, b) == VICINAL_OK);
    vicinal_context_destroy(context);
    const answer found = {malloc(b->result_bytes + 1), b->result_bytes};
    CHECK(found.bytes);
    memcpy(found.bytes, b->result, found.size);
    return found;
}

bool has_answer(const operation *op, const bench *b, answer expected) {
    bool agrees = b->result_bytes == expected.size;
    if (!op->is_inexact) {
        return agrees && memcmp(b->result, expected.bytes, expected.size) == 0;
    }
    for (size_t i = 0; agrees && i < expected.size / sizeof(float); i++) {
        agrees = fabsf(((const float *)b->result)[i] - ((const float *)expected.bytes)[i]) < 1e-4F;
    }
    return agrees;
}
