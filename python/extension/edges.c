/* Gradients, edge maps, and gray from color. */
#include "extension.h"

/* With a second output it gives the gradient, and with no threshold the magnitude. */
PyObject *py_sobel(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids g;
    PyObject *second = NULL;
    PyObject *threshold = NULL;
    PyObject *norm = NULL;
    PyObject *kernel = NULL;
    PyObject *border = NULL;
    if (!PyArg_ParseTuple(arguments, "OOOOOOOOOO", &g.settings, &g.input, &g.mask, &g.out,
                          &g.nodata, &second, &threshold, &norm, &kernel, &border)) {
        return NULL;
    }
    py_call call;
    vicinal_sobel_options options;
    const vicinal_view *gy = NULL;
    double level = 0;
    vicinal_sobel_defaults(&options, sizeof options);
    bool ok = py_begin_grids(&call, &g, &options.mask, &options.nodata) &&
              py_take_array(&call, "out", second, true, &gy) &&
              (threshold == Py_None || py_take_real("threshold", threshold, &level)) &&
              PY_CHOICE(&call, "norm", norm, vicinal_parse_norm, &options.norm) &&
              PY_CHOICE(&call, "kernel", kernel, vicinal_parse_kernel, &options.kernel) &&
              PY_CHOICE(&call, "border", border, vicinal_parse_border, &options.border);
    if (ok) {
        vicinal_context *context = call.context;
        ok = PY_RUN(&call, gy ? vicinal_gradient(context, g.input_view, g.out_view, gy, &options)
                           : threshold == Py_None
                               ? vicinal_magnitude(context, g.input_view, g.out_view, &options)
                               : vicinal_sobel(context, g.input_view, g.out_view, level, &options));
    }
    return py_call_finish(&call, ok);
}

PyObject *py_canny(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids g;
    PyObject *given[3] = {NULL};
    PyObject *norm = NULL;
    PyObject *border = NULL;
    if (!PyArg_ParseTuple(arguments, "OOOOOOOOOO", &g.settings, &g.input, &g.mask, &g.out,
                          &g.nodata, &given[0], &given[1], &given[2], &norm, &border)) {
        return NULL;
    }
    py_call call;
    vicinal_canny_options options;
    double low = 0;
    double high = 0;
    vicinal_canny_defaults(&options, sizeof options);
    const bool ok =
        py_begin_grids(&call, &g, &options.mask, &options.nodata) &&
        py_take_real("low", given[0], &low) && py_take_real("high", given[1], &high) &&
        py_take_real("sigma", given[2], &options.sigma) &&
        PY_CHOICE(&call, "norm", norm, vicinal_parse_norm, &options.norm) &&
        PY_CHOICE(&call, "border", border, vicinal_parse_border, &options.border) &&
        PY_RUN(&call, vicinal_canny(call.context, g.input_view, g.out_view, low, high, &options));
    return py_call_finish(&call, ok);
}

/* Takes the red and the green samples as two views of one array. */
PyObject *py_gray(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids g = {.mask = Py_None, .nodata = Py_None};
    PyObject *green = NULL;
    if (!PyArg_ParseTuple(arguments, "OOOO", &g.settings, &g.input, &green, &g.out)) {
        return NULL;
    }
    py_call call;
    const vicinal_view *view = NULL;
    vicinal_number nodata;
    bool ok =
        py_begin_grids(&call, &g, &view, &nodata) && py_take_array(&call, "a", green, false, &view);
    if (ok) {
        const int64_t stride = (intptr_t)view->data - (intptr_t)g.input_view->data;
        ok = PY_RUN(&call, vicinal_gray(call.context, g.input_view, stride, g.out_view));
    }
    return py_call_finish(&call, ok);
}

/* The gradient's type is that of the magnitude in L1. */
PyObject *py_magnitude_type(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *input = NULL;
    PyObject *name = NULL;
    if (!PyArg_ParseTuple(arguments, "sO", &input, &name)) {
        return NULL;
    }
    py_call call;
    vicinal_norm norm = VICINAL_NORM_L1;
    vicinal_type type = VICINAL_FLOAT64;
    const bool ok = py_call_begin(&call, NULL) &&
                    PY_CHOICE(&call, "norm", name, vicinal_parse_norm, &norm) &&
                    py_check(&call, vicinal_parse_type(call.context, input, &type));
    py_call_end(&call);
    return ok ? PyUnicode_FromString(vicinal_type_name(vicinal_magnitude_type(type, norm))) : NULL;
}
