/* Nuclei, growth, coarsening, and the statistics and colors of grains. */
#include "extension.h"

static bool begin_labels(py_call *call, py_grids *g, const vicinal_view **mask,
                         vicinal_number *nodata) {
    return py_call_begin(call, g->settings) &&
           py_take_array(call, "labels", g->input, false, &g->input_view) &&
           py_take_array(call, "mask", g->mask, false, mask) &&
           py_take_array(call, "out", g->out, true, &g->out_view) &&
           py_take_number("nodata", g->nodata, nodata);
}

static bool take_zero(py_call *call, PyObject *name, vicinal_zero *zero) {
    return name == Py_None || PY_CHOICE(call, "zero", name, vicinal_parse_zero, zero);
}

static bool begin_reading(py_call *call, py_grids *g, PyObject *zero,
                          vicinal_grain_options *options) {
    vicinal_grain_defaults(options, sizeof *options);
    return begin_labels(call, g, &options->mask, &options->nodata) &&
           take_zero(call, zero, &options->zero);
}

PyObject *py_nucleate(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids g;
    PyObject *given[2] = {NULL};
    if (!PyArg_ParseTuple(arguments, "OOOO", &g.settings, &g.out, &given[0], &given[1])) {
        return NULL;
    }
    py_call call;
    int64_t count = 0;
    uint64_t seed = 0;
    const bool ok = py_call_begin(&call, g.settings) &&
                    py_take_array(&call, "out", g.out, true, &g.out_view) &&
                    py_take_integer("count", given[0], &count) && py_take_seed(given[1], &seed) &&
                    PY_RUN(&call, vicinal_nucleate(call.context, g.out_view, count, seed));
    return py_call_finish(&call, ok);
}

/* Gives the steps that were run, and the result's NoData or None. */
static PyObject *finish_run(py_call *call, bool succeeded, int64_t steps, vicinal_number nodata) {
    py_call_end(call);
    if (!succeeded) {
        return NULL;
    }
    return nodata.kind == VICINAL_NUMBER_NONE
               ? Py_BuildValue("LO", (long long)steps, Py_None)
               : Py_BuildValue("LL", (long long)steps, (long long)nodata.as.integer);
}

/* It counts the steps only if `counts` is set; else a short call on the GPU need not wait. */
PyObject *py_grow(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids g;
    PyObject *given[8] = {NULL};
    int counts = 0;
    if (!PyArg_ParseTuple(arguments, "OOOOOOOOpOOOOO", &g.settings, &g.input, &g.mask, &g.out,
                          &g.nodata, &given[0], &given[1], &given[2], &counts, &given[3], &given[4],
                          &given[5], &given[6], &given[7])) {
        return NULL;
    }
    py_call call;
    vicinal_grow_options options;
    vicinal_number nodata = {VICINAL_NUMBER_NONE, {0}};
    int64_t steps = VICINAL_UNTIL_FULL;
    int64_t taken = 0;
    vicinal_grow_defaults(&options, sizeof options);
    options.result_nodata = &nodata;
    const bool ok =
        begin_labels(&call, &g, &options.mask, &options.nodata) &&
        (given[0] == Py_None || py_take_integer("steps", given[0], &steps)) &&
        py_take_integer("first_step", given[1], &options.first_step) &&
        py_take_seed(given[2], &options.seed) &&
        PY_CHOICE(&call, "boundary", given[3], vicinal_parse_boundary, &options.boundary) &&
        PY_CHOICE(&call, "rule", given[4], vicinal_parse_growth_rule, &options.rule) &&
        PY_CHOICE(&call, "neighborhood", given[5], vicinal_parse_neighborhood,
                  &options.neighborhood) &&
        py_take_real("nucleation_rate", given[6], &options.nucleation_rate) &&
        py_take_number("missing_as", given[7], &options.missing_as) &&
        PY_RUN(&call, vicinal_grow(call.context, g.input_view, g.out_view, steps, &options,
                                   counts ? &taken : NULL));
    return finish_run(&call, ok, taken, nodata);
}

/* It begins with the arguments of py_grow. */
PyObject *py_coarsen(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids g;
    PyObject *given[6] = {NULL};
    int counts = 0;
    if (!PyArg_ParseTuple(arguments, "OOOOOOOOpOOO", &g.settings, &g.input, &g.mask, &g.out,
                          &g.nodata, &given[0], &given[1], &given[2], &counts, &given[3], &given[4],
                          &given[5])) {
        return NULL;
    }
    py_call call;
    vicinal_coarsen_options options;
    vicinal_number nodata = {VICINAL_NUMBER_NONE, {0}};
    int64_t sweeps = 0;
    vicinal_coarsen_defaults(&options, sizeof options);
    options.result_nodata = &nodata;
    const bool ok =
        begin_labels(&call, &g, &options.mask, &options.nodata) &&
        py_take_integer("sweeps", given[0], &sweeps) &&
        py_take_integer("first_step", given[1], &options.first_step) &&
        py_take_seed(given[2], &options.seed) &&
        PY_CHOICE(&call, "boundary", given[3], vicinal_parse_boundary, &options.boundary) &&
        py_take_real("kT", given[4], &options.kT) && take_zero(&call, given[5], &options.zero) &&
        PY_RUN(&call, vicinal_coarsen(call.context, g.input_view, g.out_view, sweeps, &options));
    return finish_run(&call, ok, sweeps, nodata);
}

static PyObject *column(const vicinal_grain_table *table, const void *cells, size_t size) {
    return PyByteArray_FromStringAndSize(cells, (Py_ssize_t)((size_t)table->count * size));
}

/* Gives the bytes of the table's arrays. */
PyObject *py_grain_stats(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids g = {.out = Py_None};
    PyObject *name = NULL;
    PyObject *zero = NULL;
    if (!PyArg_ParseTuple(arguments, "OOOOOO", &g.settings, &g.input, &g.mask, &g.nodata, &zero,
                          &name)) {
        return NULL;
    }
    py_call call;
    vicinal_boundary boundary = VICINAL_BOUNDARY_OPEN;
    const vicinal_grain_table *t = NULL;
    PyObject *columns = NULL;
    vicinal_grain_options options;
    if (begin_reading(&call, &g, zero, &options) &&
        PY_CHOICE(&call, "boundary", name, vicinal_parse_boundary, &boundary) &&
        PY_RUN(&call,
               vicinal_grain_stats_with(call.context, g.input_view, boundary, &options, &t))) {
        columns = Py_BuildValue("NNNN", column(t, t->labels, sizeof *t->labels),
                                column(t, t->sizes, sizeof *t->sizes),
                                column(t, t->centroids, 3 * sizeof *t->centroids),
                                column(t, t->neighbors, sizeof *t->neighbors));
    }
    py_call_end(&call);
    return columns;
}

PyObject *py_color_grains(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids g;
    int boundaries = 0;
    PyObject *zero = NULL;
    if (!PyArg_ParseTuple(arguments, "OOOOOOp", &g.settings, &g.input, &g.mask, &g.out, &g.nodata,
                          &zero, &boundaries)) {
        return NULL;
    }
    py_call call;
    vicinal_grain_options options;
    const bool ok = begin_reading(&call, &g, zero, &options) &&
                    PY_RUN(&call, vicinal_color_grains_with(call.context, g.input_view, g.out_view,
                                                            boundaries, &options));
    return py_call_finish(&call, ok);
}
