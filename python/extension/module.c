/* The module's table, and its small functions. */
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
    if (py_call_begin(&call, NULL, NULL)) {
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
    PyObject *streams[2] = {NULL, NULL};
    if (!PyArg_ParseTuple(arguments, "iO!O!", &device, &PyLong_Type, &streams[0], &PyLong_Type,
                          &streams[1])) {
        return NULL;
    }
    py_call call;
    return py_call_finish(&call,
                          py_call_begin(&call, NULL, streams[0]) &&
                              py_check(&call, vicinal_follow_stream(call.context, device,
                                                                    PyLong_AsVoidPtr(streams[1]))));
}

/* Takes the red and the green samples as two views of one array. */
static PyObject *py_gray(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *given[5] = {NULL};
    if (!PyArg_ParseTuple(arguments, "O!OOOO", &PyDict_Type, &given[0], &given[1], &given[2],
                          &given[3], &given[4])) {
        return NULL;
    }
    py_call call;
    vicinal_view views[3];
    bool ok = py_call_begin(&call, given[0], given[1]);
    for (int i = 0; ok && i < 3; i++) {
        const vicinal_grid *grid = py_take_grid(&call, given[2 + i], i == 2);
        if ((ok = grid)) {
            views[i] = py_view_of(grid);
        }
    }
    if (ok) {
        py_release_gil(&call);
        ok = py_report(&call,
                       vicinal_gray(call.context, views,
                                    (intptr_t)views[1].data - (intptr_t)views[0].data, &views[2]));
    }
    return py_call_finish(&call, ok);
}

/* The function changes two buffers of doubles in place. */
static void unproject(void *function, int64_t count, double *x, double *y) {
    const Py_ssize_t bytes = count * (Py_ssize_t)sizeof *x;
    if (!PyErr_Occurred()) {
        Py_XDECREF(PyObject_CallFunction(function, "NN",
                                         PyMemoryView_FromMemory((char *)x, bytes, PyBUF_WRITE),
                                         PyMemoryView_FromMemory((char *)y, bytes, PyBUF_WRITE)));
    }
}

/* Gives the worst scale, the bytes of the latitudes or None, and the step in longitude. */
static PyObject *py_measure_projection(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *given[2] = {NULL};
    if (!PyArg_ParseTuple(arguments, "OO", &given[0], &given[1])) {
        return NULL;
    }
    py_call call;
    PyObject *result = NULL;
    vicinal_axes axes = {0};
    vicinal_grid *grid =
        py_call_begin(&call, NULL, NULL) ? py_take_grid(&call, given[0], false) : NULL;
    if (grid) {
        vicinal_find_axes(grid, &axes);
    }
    const Py_ssize_t rows = grid && axes.y >= 0 ? grid->shape[axes.y] : 1;
    double *latitudes = grid ? py_allocate(&call, (size_t)rows + 1, sizeof *latitudes) : NULL;
    if (latitudes) {
        vicinal_measure_projection(grid, unproject, given[1], latitudes);
    }
    if (latitudes && !PyErr_Occurred()) {
        result = Py_BuildValue("dy#dd", grid->worst_scale, (const char *)grid->latitudes,
                               rows * (Py_ssize_t)sizeof *latitudes, grid->longitude_step,
                               grid->worst_area_scale);
    }
    py_call_end(&call);
    return result;
}

static bool find_axes(PyObject *object, vicinal_axes *axes) {
    py_call call;
    const vicinal_grid *grid =
        py_call_begin(&call, NULL, NULL) ? py_take_grid(&call, object, false) : NULL;
    if (grid) {
        vicinal_find_axes(grid, axes);
    }
    py_call_end(&call);
    return grid;
}

static PyObject *py_needs_channel_axis(PyObject *module, PyObject *object) {
    (void)module;
    vicinal_axes axes = {0};
    return find_axes(object, &axes) ? PyBool_FromLong(axes.needs_channel_axis) : NULL;
}

/* Gives (y, x, is_geographic, the transform or None). */
static PyObject *py_find_axes(PyObject *module, PyObject *object) {
    (void)module;
    vicinal_axes axes = {0};
    const double *t = axes.transform;
    if (!find_axes(object, &axes)) {
        return NULL;
    }
    return Py_BuildValue("iiNN", axes.y, axes.x, PyBool_FromLong(axes.is_geographic),
                         axes.has_transform
                             ? Py_BuildValue("dddddd", t[0], t[1], t[2], t[3], t[4], t[5])
                             : Py_NewRef(Py_None));
}

static PyObject *py_add_nvidia_folder(PyObject *module, PyObject *path) {
    (void)module;
    const char *text = PyBytes_AsString(path);
    if (text) {
        vicinal_add_nvidia_folder(text);
    }
    return text ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {{"compute", py_compute, METH_VARARGS, NULL},
                                {"know_cupy", py_know_cupy, METH_VARARGS, NULL},
                                {"describe", py_describe, METH_VARARGS, NULL},
                                {"survey", py_survey, METH_VARARGS, NULL},
                                {"merge_states", py_merge_states, METH_VARARGS, NULL},
                                {"run_job", py_run_job, METH_VARARGS, NULL},
                                {"gray", py_gray, METH_VARARGS, NULL},
                                {"slab_step", py_slab_step, METH_VARARGS, NULL},
                                {"measure_projection", py_measure_projection, METH_VARARGS, NULL},
                                {"find_axes", py_find_axes, METH_O, NULL},
                                {"needs_channel_axis", py_needs_channel_axis, METH_O, NULL},
                                {"pack_contours", py_pack_contours, METH_VARARGS, NULL},
                                {"measure_contours", py_measure_contours, METH_VARARGS, NULL},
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
    if (module && (!py_prepare_calls(module) || !py_prepare_operations(module) ||
                   !py_prepare_direct(module) ||
                   PyModule_AddStringConstant(module, "version", vicinal_version()) != 0)) {
        Py_CLEAR(module);
    }
    return module;
}
