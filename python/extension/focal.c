/* The habitat model and the focal statistics. */
#include "extension.h"

/* Sets `count` to the values that a number or a text stands for, and writes those that fit. */
static bool take_class_item(py_call *call, PyObject *item, vicinal_number *classes, size_t room,
                            size_t *count) {
    const char *text = NULL;
    if (PyUnicode_Check(item)) {
        return py_take_text("classes", item, &text) &&
               py_check(call, vicinal_parse_classes(call->context, "classes", text, classes, room,
                                                    count));
    }
    if (item == Py_None) {
        PyErr_SetString(PyExc_TypeError, "classes must be numbers, not None");
        return false;
    }
    *count = 1;
    return room == 0 || py_take_number("classes", item, classes);
}

static bool take_class_items(py_call *call, PyObject *list, vicinal_number *classes, size_t room,
                             size_t *count) {
    *count = 0;
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        const size_t left = *count < room ? room - *count : 0;
        size_t more = 0;
        if (!take_class_item(call, PyList_GetItem(list, i), left ? classes + *count : NULL, left,
                             &more)) {
            return false;
        }
        *count += more;
    }
    return !PyErr_Occurred();
}

/* `object` is a list that nothing else holds, or None. The caller frees *classes. */
static bool take_classes(py_call *call, PyObject *object, vicinal_number **classes, size_t *count) {
    if (object == Py_None) {
        return true;
    }
    if (!take_class_items(call, object, NULL, 0, count)) {
        return false;
    }
    *classes = PyMem_Calloc(*count + 1, sizeof **classes);
    if (!*classes) {
        PyErr_NoMemory();
        return false;
    }
    return take_class_items(call, object, *classes, *count, count);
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
              take_classes(&call, listed, &classes, &options.class_count);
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

static PyObject *give_number(vicinal_number number) {
    switch (number.kind) {
    case VICINAL_NUMBER_REAL:
        return PyFloat_FromDouble(number.as.real);
    case VICINAL_NUMBER_INTEGER:
        return PyLong_FromLongLong(number.as.integer);
    case VICINAL_NUMBER_UNSIGNED:
        return PyLong_FromUnsignedLongLong(number.as.unsigned_integer);
    default:
        Py_RETURN_NONE;
    }
}

/* What to do where a result is missing and no value can mark it, as in vicinal._focal. */
enum { REFUSE, WRITE_ZEROS, GIVE_UP };

/* Gives the result's NoData, and whether it needed one and had none. */
PyObject *py_focal(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids c;
    PyObject *window = NULL;
    vicinal_window shape;
    PyObject *name = NULL;
    PyObject *border = NULL;
    PyObject *min_valid = NULL;
    PyObject *listed = NULL;
    PyObject *result_nodata = NULL;
    int if_unmarked = REFUSE;
    vicinal_number *classes = NULL;
    vicinal_focal_options options;
    vicinal_focal_defaults(&options, sizeof options);
    if (!PyArg_ParseTuple(arguments, "OOOOOOOOOppOOi", &c.settings, &c.input, &c.mask, &c.out,
                          &window, &c.nodata, &name, &border, &min_valid, &options.fill,
                          &options.wrap_x, &listed, &result_nodata, &if_unmarked)) {
        return NULL;
    }
    py_call call;
    vicinal_stat stat = VICINAL_STAT_SUM;
    vicinal_number nodata;
    int32_t lacks_nodata = 0;
    bool ok = py_begin_grids(&call, &c, &options.mask, &options.nodata) &&
              py_take_window(&call, window, &shape) &&
              take_stat(&call, name, &stat, &options.percentile) &&
              take_classes(&call, listed, &classes, &options.class_count) &&
              (border == Py_None ||
               PY_CHOICE(&call, "border", border, vicinal_parse_border, &options.border)) &&
              py_take_amount(&call, "min_valid", min_valid, &options.min_valid) &&
              py_take_number("result_nodata", result_nodata, &options.result_nodata) &&
              py_check(&call, vicinal_focal_nodata(call.context, c.out_view->type, stat, &shape,
                                                   &options, &nodata));
    if (ok) {
        options.classes = classes;
        options.zero_fills = if_unmarked == WRITE_ZEROS;
        options.lacks_nodata = &lacks_nodata;
        ok = PY_RUN(&call,
                    vicinal_focal(call.context, c.input_view, c.out_view, stat, &shape, &options));
    }
    if (!ok && lacks_nodata && if_unmarked == GIVE_UP && PyErr_ExceptionMatches(PyExc_ValueError)) {
        PyErr_Clear();
        ok = true;
    }
    PyMem_Free(classes);
    py_call_end(&call);
    return ok ? Py_BuildValue("NN", give_number(nodata), PyBool_FromLong(lacks_nodata)) : NULL;
}

PyObject *py_spare_value(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids c = {.out = Py_None, .nodata = Py_None};
    if (!PyArg_ParseTuple(arguments, "OOO", &c.settings, &c.input, &c.mask)) {
        return NULL;
    }
    py_call call;
    const vicinal_view *mask = NULL;
    uint8_t seen[VICINAL_SPARE_CANDIDATES] = {0};
    vicinal_number spare;
    const bool ok =
        py_begin_grids(&call, &c, &mask, &spare) &&
        PY_RUN(&call, vicinal_find_spare_value(call.context, c.input_view, mask, seen, &spare));
    py_call_end(&call);
    return ok ? give_number(spare) : NULL;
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
    return ok ? Py_BuildValue("sNN", vicinal_type_name(vicinal_focal_type(stat, type)),
                              PyBool_FromLong(vicinal_stat_is_cell(stat)),
                              PyBool_FromLong(vicinal_stat_takes_classes(stat)))
              : NULL;
}
