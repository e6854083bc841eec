/* Batches of contours. A batch's arrays are made or checked by the package, so they come as
 * addresses, which costs far less than a description of each. */
#include "extension.h"

/* A result, and the Python function that makes its arrays. */
typedef struct py_contours {
    vicinal_contours contours;
    py_call *call;
    PyObject *reserve;
} py_contours;

static int take_address(PyObject *object, void *address) {
    void *taken = PyLong_AsVoidPtr(object);
    memcpy(address, &taken, sizeof taken);
    return taken || !PyErr_Occurred();
}

vicinal_contours *py_take_contours(py_call *call, PyObject *object) {
    vicinal_contours *c = py_allocate(call, 1, sizeof *c);
    int is_real = 0;
    long long count = 0;
    long long length = 0;
    if (!c) {
        return NULL;
    }
    vicinal_contours_defaults(c, sizeof *c);
    const int ok = PyArg_ParseTuple(object, "ippLLO&O&O&O&O&O&p", &c->place, &is_real, &c->is_open,
                                    &count, &length, take_address, &c->x, take_address, &c->offsets,
                                    take_address, &c->counts, take_address, &c->index, take_address,
                                    &c->layer, take_address, &c->closed, &c->are_polygons);
    c->type = is_real ? VICINAL_FLOAT64 : VICINAL_INT32;
    c->count = count;
    c->length = length;
    return ok ? c : NULL;
}

/* reserve(count, length, are_polygons, the values' type or None) gives (points, offsets, index,
 * parent, layer, counts, left, right, closed, feature, value), of which those at the end may be
 * left out. */
static bool reserve(void *user, vicinal_contours *c) {
    const py_contours *result = user;
    py_regain_gil(result->call);
    PyObject *arrays = PyObject_CallFunction(
        result->reserve, "LLiz", (long long)c->count, (long long)c->length, c->are_polygons,
        c->value_type ? vicinal_type_name(c->value_type) : NULL);
    const bool ok =
        arrays && PyArg_ParseTuple(arrays, "|O&O&O&O&O&O&O&O&O&O&O&", take_address, &c->x,
                                   take_address, &c->offsets, take_address, &c->index, take_address,
                                   &c->parent, take_address, &c->layer, take_address, &c->counts,
                                   take_address, &c->left, take_address, &c->right, take_address,
                                   &c->closed, take_address, &c->feature, take_address, &c->value);
    Py_XDECREF(arrays);
    py_release_gil(result->call);
    c->contour_room = c->count;
    c->point_room = c->length;
    return ok;
}

bool py_take_placed_contours(py_call *call, PyObject *object, vicinal_data *data) {
    const bool is_placed = PyTuple_Check(object) && PyTuple_Size(object) == 2;
    return (data->contours =
                py_take_contours(call, is_placed ? PyTuple_GetItem(object, 0) : object)) &&
           (!is_placed || (data->grid = py_take_grid(call, PyTuple_GetItem(object, 1), false)));
}

const vicinal_features *py_take_features(py_call *call, PyObject *object) {
    vicinal_features *f = py_allocate(call, 1, sizeof *f);
    PyObject *batch = f ? PyTuple_GetItem(object, 0) : NULL;
    vicinal_contours *c = batch ? py_take_contours(call, batch) : NULL;
    PyObject *grid = NULL;
    const char *type = NULL;
    if (!c ||
        !PyArg_ParseTuple(object, "OO&O&O&O&zOzppp", &batch, take_address, &c->parent, take_address,
                          &c->feature, take_address, &f->cells, take_address, &c->value, &type,
                          &grid, &f->system, &f->are_centers, &f->has_layers, &f->has_parents)) {
        return NULL;
    }
    f->size = sizeof *f;
    f->contours = c;
    const bool ok =
        (!type || py_check(call, vicinal_parse_type(call->context, type, &c->value_type))) &&
        (grid == Py_None || (f->grid = py_take_grid(call, grid, false)));
    return ok ? f : NULL;
}

vicinal_contours *py_begin_contours(py_call *call, PyObject *function, int place) {
    py_contours *result = py_allocate(call, 1, sizeof *result);
    if (!result) {
        return NULL;
    }
    vicinal_contours_defaults(&result->contours, sizeof result->contours);
    result->call = call;
    result->reserve = function;
    result->contours.place = place;
    result->contours.reserve = reserve;
    result->contours.user = result;
    return &result->contours;
}

/* The last argument is `reserve`, or else the address of the measures. */
static PyObject *use_batch(PyObject *arguments, bool packs) {
    PyObject *given[4] = {NULL};
    if (!PyArg_ParseTuple(arguments, "O!OOO", &PyDict_Type, &given[0], &given[1], &given[2],
                          &given[3])) {
        return NULL;
    }
    py_call call;
    const vicinal_contours *input =
        py_call_begin(&call, given[0], given[1]) ? py_take_contours(&call, given[2]) : NULL;
    vicinal_contours *packed = NULL;
    double *measures = NULL;
    if (!input || !(packs ? (packed = py_begin_contours(&call, given[3], input->place)) != NULL
                          : take_address(given[3], &measures))) {
        return py_call_finish(&call, false);
    }
    py_release_gil(&call);
    return py_call_finish(
        &call, py_report(&call, packs ? vicinal_pack_contours(call.context, input, packed)
                                      : vicinal_measure_contours(call.context, input, measures)));
}

PyObject *py_pack_contours(PyObject *module, PyObject *arguments) {
    (void)module;
    return use_batch(arguments, true);
}

PyObject *py_measure_contours(PyObject *module, PyObject *arguments) {
    (void)module;
    return use_batch(arguments, false);
}
