/* Windows, from the tuples that vicinal._windows makes. */
#include "extension.h"

#include <math.h>

static bool take_length(py_call *call, const char *name, PyObject *object, double *length,
                        bool *is_ground) {
    const char *text = NULL;
    if (!PyUnicode_Check(object)) {
        return py_take_real(name, object, length);
    }
    return py_take_text(name, object, &text) &&
           py_check(call, vicinal_parse_length(call->context, name, text, length, is_ground));
}

static bool take_inner(py_call *call, PyObject *inner, bool is_outer_ground,
                       vicinal_window *window) {
    bool is_ground = false;
    if (!take_length(call, "inner", inner, &window->inner_radius, &is_ground)) {
        return false;
    }
    if (is_ground != is_outer_ground && window->inner_radius != 0) {
        PyErr_SetString(PyExc_ValueError, "inner and outer must both have a unit, or neither");
        return false;
    }
    return true;
}

/* `values` is the radius, sigma or scale, and then an annulus's inner radius or a wedge's angles.
 */
static bool take_round(py_call *call, PyObject *values, vicinal_window *window, bool *is_ground) {
    PyObject *length = NULL;
    PyObject *second = Py_None;
    PyObject *third = Py_None;
    const char *name = window->shape == VICINAL_WINDOW_GAUSSIAN      ? "sigma"
                       : window->shape == VICINAL_WINDOW_EXPONENTIAL ? "scale"
                       : window->shape == VICINAL_WINDOW_ANNULUS     ? "outer"
                                                                     : "radius";
    if (!PyArg_ParseTuple(values, "O|OO", &length, &second, &third) ||
        !take_length(call, name, length, &window->radius, is_ground)) {
        return false;
    }
    if (window->shape == VICINAL_WINDOW_WEDGE) {
        return py_take_real("start", second, &window->start) &&
               py_take_real("end", third, &window->end);
    }
    return window->shape != VICINAL_WINDOW_ANNULUS || take_inner(call, second, *is_ground, window);
}

/* `values` is (rows, cols), and then an array's bytes. */
static bool take_sides(PyObject *values, vicinal_window *window) {
    PyObject *rows = NULL;
    PyObject *cols = NULL;
    PyObject *bytes = NULL;
    if (!PyArg_ParseTuple(values, "OO|S", &rows, &cols, &bytes) ||
        !py_take_integer("window rows", rows, &window->rows) ||
        !py_take_integer("window cols", cols, &window->cols)) {
        return false;
    }
    const double cell_bytes = window->shape == VICINAL_WINDOW_WEIGHTS ? sizeof(double) : 1;
    if (bytes &&
        (double)PyBytes_Size(bytes) == cell_bytes * (double)window->rows * (double)window->cols) {
        const void *data = PyBytes_AsString(bytes);
        window->cells = data;
        window->weights = data;
    }
    return true;
}

static bool has_sides(const vicinal_window *window) {
    return window->shape == VICINAL_WINDOW_RECTANGLE || window->shape == VICINAL_WINDOW_FOOTPRINT ||
           window->shape == VICINAL_WINDOW_WEIGHTS;
}

static bool take_shape(py_call *call, int shape, PyObject *values, vicinal_window *window,
                       bool *is_ground) {
    vicinal_window_circle(window, sizeof *window, 0);
    window->shape = (vicinal_window_shape)shape;
    return has_sides(window) ? take_sides(values, window)
                             : take_round(call, values, window, is_ground);
}

/* `globe` is (latitude, latitude_step, longitude_step, semi_major_axis, flattening). */
static bool take_globe(PyObject *globe, PyObject *length, bool is_ground, vicinal_window *window) {
    double degrees[3];
    double axis = 0;
    double flattening = 0;
    if (!PyArg_ParseTuple(globe, "ddddd", &degrees[0], &degrees[1], &degrees[2], &axis,
                          &flattening)) {
        return false;
    }
    if (!is_ground && !has_sides(window)) {
        PyErr_Format(PyExc_ValueError, "with latitude, a length needs a unit, as in '5km', not %R",
                     length);
        return false;
    }
    vicinal_window_on_globe(window, degrees[0], degrees[1], degrees[2]);
    if (axis > 0) {
        window->semi_major_axis = axis;
        window->flattening = flattening;
    }
    return true;
}

bool py_take_window(py_call *call, PyObject *object, vicinal_window *window) {
    int shape = 0;
    PyObject *values = NULL;
    PyObject *cell_size = NULL;
    PyObject *globe = NULL;
    bool is_ground = false;
    if (!PyArg_ParseTuple(object, "iOOO", &shape, &values, &cell_size, &globe) ||
        !take_shape(call, shape, values, window, &is_ground)) {
        return false;
    }
    PyObject *length = PyTuple_GetItem(values, 0);
    if (globe != Py_None) {
        return take_globe(globe, length, is_ground, window);
    }
    if (cell_size == Py_None) {
        if (is_ground) {
            PyErr_Format(PyExc_ValueError,
                         "a radius of %R needs cell_size: in meters, or with latitude in degrees",
                         length);
        }
        return !is_ground;
    }
    PyObject *height = NULL;
    PyObject *width = NULL;
    return PyArg_ParseTuple(cell_size, "OO", &height, &width) &&
           py_take_real("cell_size", height, &window->cell_height) &&
           py_take_real("cell_size", width, &window->cell_width);
}

PyObject *py_spans_globe(PyObject *module, PyObject *arguments) {
    (void)module;
    long long cols = 0;
    double step = 0;
    return PyArg_ParseTuple(arguments, "Ld", &cols, &step)
               ? PyBool_FromLong(vicinal_spans_globe(cols, step))
               : NULL;
}

/* A window widens toward the poles, so it is widest in the first or the last of some rows. One more
 * column allows for the rounding of their latitudes. */
static bool widen_on_globe(py_call *call, const vicinal_window *window, const long long rows[2],
                           long long cols, int64_t *reach) {
    *reach = 0;
    for (int i = 0; i < 2; i++) {
        vicinal_window moved = *window;
        int64_t found = 0;
        moved.latitude += (double)rows[i] * window->latitude_step;
        if (!py_check(call, vicinal_window_measure(call->context, &moved, NULL, &found, NULL))) {
            return false;
        }
        *reach = found < *reach ? *reach : found + 1;
    }
    /* The edges of a grid that nearly spans the globe are near one another the other way round. */
    const double step = fabs(window->longitude_step);
    if (!vicinal_spans_globe(cols, step) && (double)(cols + *reach) * step >= 360) {
        *reach = cols;
    }
    return true;
}

/* Gives the rows and columns that a window reaches, from the first to the last of some rows of a
 * grid with so many columns. */
PyObject *py_window_reach(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *object = NULL;
    long long rows[2] = {0};
    long long cols = 0;
    if (!PyArg_ParseTuple(arguments, "OLLL", &object, &rows[0], &rows[1], &cols)) {
        return NULL;
    }
    py_call call;
    vicinal_window window;
    int64_t reach[2] = {0};
    bool ok =
        py_call_begin(&call, NULL) && py_take_window(&call, object, &window) &&
        py_check(&call, vicinal_window_measure(call.context, &window, &reach[0], &reach[1], NULL));
    if (ok && window.semi_major_axis > 0 && !has_sides(&window)) {
        ok = widen_on_globe(&call, &window, rows, cols, &reach[1]);
    }
    py_call_end(&call);
    return ok ? Py_BuildValue("LL", (long long)reach[0], (long long)reach[1]) : NULL;
}

/* The cell size is still to come, so the radius is taken for one cell. */
PyObject *py_check_window(PyObject *module, PyObject *arguments) {
    (void)module;
    int shape = 0;
    PyObject *values = NULL;
    if (!PyArg_ParseTuple(arguments, "iO", &shape, &values)) {
        return NULL;
    }
    py_call call;
    vicinal_window window;
    bool is_ground = false;
    bool ok = py_call_begin(&call, NULL) && take_shape(&call, shape, values, &window, &is_ground);
    if (ok) {
        window.cell_height = window.cell_width =
            window.radius > 1e-99 && window.radius < 1e99 ? window.radius : 1;
        ok = py_check(&call, vicinal_window_measure(call.context, &window, NULL, NULL, NULL));
    }
    return py_call_finish(&call, ok);
}
