/* The direct route of a short call: from a function's own arguments to the library, with no Python
 * code in between. It takes one plain plane of NumPy or CuPy, and options that need no preparing.
 * For all else it declines, and the package does the work. */
#include "extension.h"

/* The fields of vicinal._direct.Route and of vicinal._direct.Library. */
enum { OPERATION, POSITIONAL, KEYWORDS, LIBRARIES, WINDOW_CLASS };
enum { FLAGS, MAKE, FINISH, GET_DEVICE, GET_STREAM };

enum { OUT, STAT, WINDOW, RADIUS, DTYPE, SAME, OPTION, VALUES, POINTER, WORDS };
static PyObject *words[WORDS];

bool py_prepare_direct(void) {
    static const char *const texts[WORDS] = {"out",  "stat",   "window", "radius", "dtype",
                                             "same", "option", "values", "ptr"};
    return py_intern(texts, WORDS, words);
}

/* It takes over the reference to `value`, which may be NULL. */
static bool put(PyObject *dict, PyObject *key, PyObject *value) {
    const bool ok = key && value && PyDict_SetItem(dict, key, value) == 0;
    Py_XDECREF(value);
    return ok;
}

/* An array is taken if it has the type and the order that the library reads. */
static bool put_window(PyObject *route, PyObject *options, PyObject *name, PyObject *window) {
    if ((PyObject *)Py_TYPE(window) == PyTuple_GetItem(route, WINDOW_CLASS) &&
        name == words[WINDOW]) {
        PyObject *option = PyObject_GetAttr(window, words[OPTION]);
        const bool ok =
            put(options, option, option ? PyObject_GetAttr(window, words[VALUES]) : NULL);
        Py_XDECREF(option);
        return ok;
    }
    if (name == words[RADIUS]) {
        return (PyFloat_CheckExact(window) || PyLong_CheckExact(window)) &&
               put(options, name, PyTuple_Pack(1, window));
    }
    Py_buffer buffer;
    if (!PyDict_GetItem(PyTuple_GetItem(route, LIBRARIES), (PyObject *)Py_TYPE(window)) ||
        PyObject_GetBuffer(window, &buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
        return false;
    }
    const bool suits =
        buffer.ndim == 2 && (!strcmp(buffer.format, "d") || !strcmp(buffer.format, "?"));
    PyBuffer_Release(&buffer);
    return suits && put(options, name, Py_NewRef(window));
}

/* Adds the positional arguments after the first to a copy of the keywords. Their names are
 * interned, as all names of parameters are. */
static bool gather_options(PyObject *route, PyObject *positional, PyObject *options) {
    PyObject *names = PyTuple_GetItem(route, POSITIONAL);
    PyObject *key = NULL;
    PyObject *value = NULL;
    PyObject *dtype = PyDict_GetItem(options, words[DTYPE]);
    bool ok = PyTuple_Size(positional) == PyTuple_Size(names) &&
              (!dtype || dtype == words[SAME] || dtype == Py_None);
    for (Py_ssize_t at = 0; ok && PyDict_Next(options, &at, &key, &value);) {
        ok = PySet_Contains(PyTuple_GetItem(route, KEYWORDS), key) == 1;
    }
    for (Py_ssize_t i = 1; ok && i < PyTuple_Size(names); i++) {
        key = PyTuple_GetItem(names, i);
        value = PyTuple_GetItem(positional, i);
        ok = key == words[WINDOW] || key == words[RADIUS] ? put_window(route, options, key, value)
             : key == words[STAT]
                 ? PyUnicode_CheckExact(value) && put(options, key, PyTuple_Pack(1, value))
                 : put(options, key, Py_NewRef(value));
    }
    return ok;
}

static vicinal_grid *take_plane(py_call *call, PyObject *array, bool is_output) {
    vicinal_grid *grid = py_take_grid(call, array, is_output);
    return grid && grid->axis_count == 2 && grid->type < VICINAL_COMPLEX64 && !grid->flags ? grid
                                                                                           : NULL;
}

/* The array must lie on the current device, where its results are made. */
static bool join_stream(py_call *call, PyObject *library, int place) {
    if (place == VICINAL_HOST) {
        return true;
    }
    PyObject *device = PyObject_CallNoArgs(PyTuple_GetItem(library, GET_DEVICE));
    PyObject *stream = device && VICINAL_CUDA(PyLong_AsLong(device)) == place
                           ? PyObject_CallNoArgs(PyTuple_GetItem(library, GET_STREAM))
                           : NULL;
    PyObject *pointer = stream ? PyObject_GetAttr(stream, words[POINTER]) : NULL;
    if (pointer) {
        vicinal_context_set_stream(call->context, PyLong_AsVoidPtr(pointer));
    }
    Py_XDECREF(device);
    Py_XDECREF(stream);
    Py_XDECREF(pointer);
    return pointer;
}

static bool take_arrays(py_request *r, PyObject *library, PyObject *input, PyObject *out) {
    r->inputs[0] = (vicinal_data){.grid = take_plane(&r->call, input, false)};
    r->request.input_count = 1;
    r->make = out ? NULL : PyTuple_GetItem(library, MAKE);
    if (!r->inputs->grid || !join_stream(&r->call, library, r->inputs->grid->place)) {
        return false;
    }
    vicinal_grid *grid =
        out && Py_TYPE(out) == Py_TYPE(input) ? take_plane(&r->call, out, true) : NULL;
    return !out || (grid && py_give_output(r, out, grid));
}

/* direct(route, positional, keywords) gives the result, or None if it declines. It declines bad
 * arguments too, so that the package words the error. */
PyObject *py_direct(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    PyObject *route = count == 3 ? arguments[0] : NULL;
    PyObject *input = route ? PyTuple_GetItem(arguments[1], 0) : NULL;
    PyObject *library =
        input ? PyDict_GetItem(PyTuple_GetItem(route, LIBRARIES), (PyObject *)Py_TYPE(input))
              : NULL;
    PyObject *options = !library                         ? NULL
                        : PyTuple_Size(arguments[1]) > 1 ? PyDict_Copy(arguments[2])
                                                         : Py_NewRef(arguments[2]);
    PyObject *results = NULL;
    bool has_run = false;
    if (options && gather_options(route, arguments[1], options)) {
        PyObject *out = PyDict_GetItem(options, words[OUT]);
        out = out == Py_None ? NULL : out;
        py_request r;
        has_run = py_begin_request(&r, PyTuple_GetItem(route, OPERATION), options, NULL,
                                   out ? VICINAL_KEEPS_PLAN
                                       : PyLong_AsLong(PyTuple_GetItem(library, FLAGS))) &&
                  take_arrays(&r, library, input, out);
        results =
            has_run ? py_run_request(&r, out ? NULL : PyTuple_GetItem(library, FINISH)) : NULL;
        py_call_end(&r.call);
    }
    Py_XDECREF(options);
    if (!has_run && (!PyErr_Occurred() || PyErr_ExceptionMatches(PyExc_Exception))) {
        PyErr_Clear();
        return Py_NewRef(Py_None);
    }
    PyObject *result = results ? Py_XNewRef(PyList_GetItem(results, 0)) : NULL;
    Py_XDECREF(results);
    return result;
}
