/* The module's table, and what it tells of the machine. */
#include "extension.h"

static PyObject *list_gpus(py_call *call) {
    PyObject *gpus = PyList_New(0);
    const int count = vicinal_gpu_count(call->context);
    for (int i = 0; gpus && i < count; i++) {
        char text[400];
        PyObject *line = py_check(call, vicinal_gpu_describe(call->context, i, text, sizeof text))
                             ? PyUnicode_FromString(text)
                             : NULL;
        if (!line || PyList_Append(gpus, line) != 0) {
            Py_CLEAR(gpus);
        }
        Py_XDECREF(line);
    }
    return gpus;
}

static PyObject *py_info(PyObject *module, PyObject *arguments) {
    (void)module, (void)arguments;
    py_call call;
    PyObject *info = NULL;
    if (py_call_begin(&call, NULL) &&
        py_check(&call, vicinal_context_set_threads(call.context, 0))) {
        info =
            Py_BuildValue("ssiiN", vicinal_version(), vicinal_isa(call.context),
                          vicinal_threads(call.context), vicinal_cuda_version(), list_gpus(&call));
    }
    py_call_end(&call);
    return info;
}

static PyObject *py_follow_stream(PyObject *module, PyObject *arguments) {
    (void)module;
    int device = 0;
    void *streams[2] = {NULL, NULL};
    PyObject *given[2] = {NULL, NULL};
    if (!PyArg_ParseTuple(arguments, "iOO", &device, &given[0], &given[1])) {
        return NULL;
    }
    for (int i = 0; i < 2; i++) {
        streams[i] = PyLong_AsVoidPtr(given[i]);
    }
    py_call call;
    const bool has_begun = py_call_begin(&call, NULL) && !PyErr_Occurred();
    if (has_begun) {
        vicinal_context_set_stream(call.context, streams[0]);
    }
    return py_call_finish(
        &call,
        has_begun && py_check(&call, vicinal_follow_stream(call.context, device, streams[1])));
}

static PyObject *py_add_nvidia_folder(PyObject *module, PyObject *path) {
    (void)module;
    const char *text = PyBytes_AsString(path);
    if (text) {
        vicinal_add_nvidia_folder(text);
    }
    return text ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {{"habitat", py_habitat, METH_VARARGS, NULL},
                                {"focal", py_focal, METH_VARARGS, NULL},
                                {"focal_type", py_focal_type, METH_VARARGS, NULL},
                                {"spare_value", py_spare_value, METH_VARARGS, NULL},
                                {"sobel", py_sobel, METH_VARARGS, NULL},
                                {"canny", py_canny, METH_VARARGS, NULL},
                                {"gray", py_gray, METH_VARARGS, NULL},
                                {"magnitude_type", py_magnitude_type, METH_VARARGS, NULL},
                                {"hilbert", py_hilbert, METH_VARARGS, NULL},
                                {"envelope", py_envelope, METH_VARARGS, NULL},
                                {"demodulate", py_demodulate, METH_VARARGS, NULL},
                                {"bmode", py_bmode, METH_VARARGS, NULL},
                                {"bmode_peak", py_bmode_peak, METH_VARARGS, NULL},
                                {"passband", py_passband, METH_VARARGS, NULL},
                                {"signal_types", py_signal_types, METH_VARARGS, NULL},
                                {"scan_shape", py_scan_shape, METH_VARARGS, NULL},
                                {"scan_convert", py_scan_convert, METH_VARARGS, NULL},
                                {"nucleate", py_nucleate, METH_VARARGS, NULL},
                                {"grow", py_grow, METH_VARARGS, NULL},
                                {"coarsen", py_coarsen, METH_VARARGS, NULL},
                                {"grain_stats", py_grain_stats, METH_VARARGS, NULL},
                                {"color_grains", py_color_grains, METH_VARARGS, NULL},
                                {"find_contours", py_find_contours, METH_VARARGS, NULL},
                                {"simplify", py_simplify, METH_VARARGS, NULL},
                                {"evolve", py_evolve, METH_VARARGS, NULL},
                                {"pack_contours", py_pack_contours, METH_VARARGS, NULL},
                                {"measure_contours", py_measure_contours, METH_VARARGS, NULL},
                                {"apply", py_apply, METH_VARARGS, NULL},
                                {"spans_globe", py_spans_globe, METH_VARARGS, NULL},
                                {"window_reach", py_window_reach, METH_VARARGS, NULL},
                                {"check_window", py_check_window, METH_VARARGS, NULL},
                                {"swap_allocator", py_swap_allocator, METH_VARARGS, NULL},
                                {"follow_stream", py_follow_stream, METH_VARARGS, NULL},
                                {"add_nvidia_folder", py_add_nvidia_folder, METH_O, NULL},
                                {"info", py_info, METH_NOARGS, NULL},
                                {"last_call", py_last_call, METH_NOARGS, NULL},
                                {"release_memory", py_release_memory, METH_NOARGS, NULL},
                                {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "vicinal._core", .m_size = -1,
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (!py_create_error(module) ||
                   PyModule_AddStringConstant(module, "version", vicinal_version()) != 0)) {
        Py_CLEAR(module);
    }
    return module;
}
