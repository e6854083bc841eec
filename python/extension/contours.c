/* Tracing, simplifying, evolving and measuring contours. A batch's arrays are made or checked by
 * the package, so they come as addresses, which costs far less than a view of each. */
#include "extension.h"

/* A result, and the Python function that makes its arrays. */
typedef struct py_result {
    vicinal_contours contours;
    py_call *call;
    PyObject *reserve;
} py_result;

static int take_address(PyObject *object, void *address) {
    void *taken = PyLong_AsVoidPtr(object);
    memcpy(address, &taken, sizeof taken);
    return taken || !PyErr_Occurred();
}

/* (place, is_real, is_open, count, length, points, offsets, counts, index) */
static int take_batch(PyObject *object, void *batch) {
    vicinal_contours *c = batch;
    int is_real = 0;
    long long count = 0;
    long long length = 0;
    vicinal_contours_defaults(c, sizeof *c);
    const int ok = PyArg_ParseTuple(object, "ippLLO&O&O&O&", &c->place, &is_real, &c->is_open,
                                    &count, &length, take_address, &c->x, take_address, &c->offsets,
                                    take_address, &c->counts, take_address, &c->index);
    c->type = is_real ? VICINAL_FLOAT64 : VICINAL_INT32;
    c->count = count;
    c->length = length;
    return ok;
}

/* reserve(count, length) gives (points, offsets, index, parent, layer, counts, left, right), of
 * which those at the end may be left out. */
static bool reserve(void *user, vicinal_contours *c) {
    const py_result *result = user;
    PyEval_RestoreThread(result->call->thread);
    PyObject *arrays =
        PyObject_CallFunction(result->reserve, "LL", (long long)c->count, (long long)c->length);
    const bool ok =
        arrays && PyArg_ParseTuple(arrays, "|O&O&O&O&O&O&O&O&", take_address, &c->x, take_address,
                                   &c->offsets, take_address, &c->index, take_address, &c->parent,
                                   take_address, &c->layer, take_address, &c->counts, take_address,
                                   &c->left, take_address, &c->right);
    Py_XDECREF(arrays);
    result->call->thread = PyEval_SaveThread();
    c->contour_room = c->count;
    c->point_room = c->length;
    return ok;
}

static vicinal_contours *begin_result(py_result *result, py_call *call, int place) {
    vicinal_contours_defaults(&result->contours, sizeof result->contours);
    result->call = call;
    result->contours.place = place;
    result->contours.reserve = reserve;
    result->contours.user = result;
    return &result->contours;
}

PyObject *py_find_contours(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids g = {.out = Py_None};
    py_result result;
    vicinal_trace_options options;
    PyObject *given[4] = {NULL};
    vicinal_trace_defaults(&options, sizeof options);
    if (!PyArg_ParseTuple(arguments, "OOOOOOpOOO", &g.settings, &g.input, &g.mask, &result.reserve,
                          &g.nodata, &given[0], &options.invert, &given[1], &given[2], &given[3])) {
        return NULL;
    }
    py_call call;
    const bool ok =
        py_begin_grids(&call, &g, &options.mask, &options.nodata) &&
        py_take_real("threshold", given[0], &options.threshold) &&
        PY_CHOICE(&call, "mode", given[1], vicinal_parse_contour_mode, &options.mode) &&
        PY_CHOICE(&call, "approx", given[2], vicinal_parse_approx, &options.approx) &&
        PY_CHOICE(&call, "outline", given[3], vicinal_parse_outline, &options.outline) &&
        PY_RUN(&call,
               vicinal_find_contours(call.context, g.input_view,
                                     begin_result(&result, &call, g.input_view->place), &options));
    return py_call_finish(&call, ok);
}

PyObject *py_simplify(PyObject *module, PyObject *arguments) {
    (void)module;
    vicinal_contours input;
    py_result result;
    vicinal_simplify_options options;
    PyObject *given[4] = {NULL};
    vicinal_simplify_defaults(&options, sizeof options);
    if (!PyArg_ParseTuple(arguments, "OO&OOOpO", &given[0], take_batch, &input, &result.reserve,
                          &given[1], &given[2], &options.keep_ends, &given[3])) {
        return NULL;
    }
    py_call call;
    double tolerance = 0;
    const bool ok = py_call_begin(&call, given[0]) &&
                    py_take_real("tolerance", given[1], &tolerance) &&
                    py_take_integer("min_points", given[2], &options.min_points) &&
                    PY_CHOICE(&call, "spikes", given[3], vicinal_parse_spikes, &options.spikes) &&
                    PY_RUN(&call, vicinal_simplify(call.context, &input,
                                                   begin_result(&result, &call, input.place),
                                                   tolerance, &options));
    return py_call_finish(&call, ok);
}

PyObject *py_evolve(PyObject *module, PyObject *arguments) {
    (void)module;
    vicinal_contours input;
    py_result result;
    vicinal_evolve_options options;
    PyObject *given[3] = {NULL};
    vicinal_evolve_defaults(&options, sizeof options);
    if (!PyArg_ParseTuple(arguments, "OO&OOOp", &given[0], take_batch, &input, &result.reserve,
                          &given[1], &given[2], &options.keep_simple)) {
        return NULL;
    }
    py_call call;
    bool ok = py_call_begin(&call, given[0]) &&
              (given[1] == Py_None || py_take_integer("points", given[1], &options.points)) &&
              (given[2] == Py_None || py_take_real("relevance", given[2], &options.relevance));
    if (ok && given[1] != Py_None && options.points < 0) { /* in C, −1 means none */
        PyErr_Format(PyExc_ValueError, "points must be at least 3, not %R", given[1]);
        ok = false;
    }
    ok = ok && PY_RUN(&call, vicinal_evolve(call.context, &input,
                                            begin_result(&result, &call, input.place), &options));
    return py_call_finish(&call, ok);
}

PyObject *py_pack_contours(PyObject *module, PyObject *arguments) {
    (void)module;
    vicinal_contours input;
    py_result result;
    PyObject *settings = NULL;
    int place = 0;
    if (!PyArg_ParseTuple(arguments, "OO&Oi", &settings, take_batch, &input, &result.reserve,
                          &place)) {
        return NULL;
    }
    py_call call;
    const bool ok = py_call_begin(&call, settings) &&
                    PY_RUN(&call, vicinal_pack_contours(call.context, &input,
                                                        begin_result(&result, &call, place)));
    return py_call_finish(&call, ok);
}

PyObject *py_measure_contours(PyObject *module, PyObject *arguments) {
    (void)module;
    vicinal_contours input;
    PyObject *settings = NULL;
    double *measures = NULL;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &settings, take_batch, &input, take_address,
                          &measures)) {
        return NULL;
    }
    py_call call;
    const bool ok = py_call_begin(&call, settings) &&
                    PY_RUN(&call, vicinal_measure_contours(call.context, &input, measures));
    return py_call_finish(&call, ok);
}
