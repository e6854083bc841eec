/* The habitat model and the focal statistics. */
#include "extension.h"

/* `object` is a list, or None. The caller frees *classes. */
static bool take_classes(PyObject *object, vicinal_number **classes, size_t *count) {
    if (object == Py_None) {
        return true;
    }
    const Py_ssize_t length = PyList_Size(object);
    if (length < 0) {
        return false;
    }
    *count = (size_t)length;
    *classes = PyMem_Calloc(*count + 1, sizeof **classes);
    if (!*classes) {
        PyErr_NoMemory();
        return false;
    }
    for (Py_ssize_t i = 0; i < length; i++) {
        PyObject *item = PyList_GetItem(object, i);
        if (item == Py_None) {
            PyErr_SetString(PyExc_TypeError, "classes must be numbers, not None");
        }
        if (!item || item == Py_None || !py_take_number("classes", item, &(*classes)[i])) {
            return false;
        }
    }
    return true;
}

PyObject *py_habitat(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids c;
    PyObject *window = NULL;
    vicinal_window shape;
    PyObject *threshold = NULL;
    PyObject *listed = NULL;
    vicinal_habitat_options options;
    vicinal_habitat_defaults(&options, sizeof options);
    if (!PyArg_ParseTuple(arguments, "OOOOOOOOp", &c.settings, &c.input, &c.mask, &c.out, &window,
                          &c.nodata, &threshold, &listed, &options.wrap_x)) {
        return NULL;
    }
    py_call call;
    vicinal_amount amount;
    vicinal_number *classes = NULL;
    bool ok = py_begin_grids(&call, &c, &options.mask, &options.nodata) &&
              py_take_window(&call, window, &shape) &&
              py_take_amount(&call, "threshold", threshold, &amount) &&
              take_classes(listed, &classes, &options.class_count);
    if (ok) {
        options.classes = classes;
        ok = PY_RUN(&call, vicinal_habitat(call.context, c.input_view, c.out_view, &shape, amount,
                                           &options));
    }
    PyMem_Free(classes);
    return py_call_finish(&call, ok);
}

static bool take_stat(py_call *call, PyObject *object, vicinal_stat *stat, double *percentile) {
    const char *text = NULL;
    return py_take_text("stat", object, &text) &&
           py_check(call, vicinal_parse_statistic(call->context, text, stat, percentile));
}

PyObject *py_focal(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids c;
    PyObject *window = NULL;
    vicinal_window shape;
    PyObject *name = NULL;
    PyObject *border = NULL;
    PyObject *min_valid = NULL;
    PyObject *listed = NULL;
    vicinal_number *classes = NULL;
    vicinal_focal_options options;
    vicinal_focal_defaults(&options, sizeof options);
    if (!PyArg_ParseTuple(arguments, "OOOOOOOOOppOp", &c.settings, &c.input, &c.mask, &c.out,
                          &window, &c.nodata, &name, &border, &min_valid, &options.fill,
                          &options.wrap_x, &listed, &options.zero_fills)) {
        return NULL;
    }
    py_call call;
    vicinal_stat stat = VICINAL_STAT_SUM;
    bool ok = py_begin_grids(&call, &c, &options.mask, &options.nodata) &&
              py_take_window(&call, window, &shape) &&
              take_stat(&call, name, &stat, &options.percentile) &&
              take_classes(listed, &classes, &options.class_count) &&
              PY_CHOICE(&call, "border", border, vicinal_parse_border, &options.border) &&
              py_take_amount(&call, "min_valid", min_valid, &options.min_valid);
    if (ok) {
        options.classes = classes;
        ok = PY_RUN(&call,
                    vicinal_focal(call.context, c.input_view, c.out_view, stat, &shape, &options));
    }
    PyMem_Free(classes);
    return py_call_finish(&call, ok);
}

PyObject *py_focal_type(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *name = NULL;
    const char *input = NULL;
    if (!PyArg_ParseTuple(arguments, "Os", &name, &input)) {
        return NULL;
    }
    py_call call;
    vicinal_stat stat = VICINAL_STAT_SUM;
    vicinal_type type = VICINAL_FLOAT64;
    double percentile = 0;
    const bool ok = py_call_begin(&call, NULL) && take_stat(&call, name, &stat, &percentile) &&
                    py_check(&call, vicinal_parse_type(call.context, input, &type));
    py_call_end(&call);
    return ok ? Py_BuildValue("sN", vicinal_type_name(vicinal_focal_type(stat, type)),
                              PyBool_FromLong(vicinal_stat_is_cell(stat)))
              : NULL;
}
