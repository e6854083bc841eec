/* The direct route of a short call: from a function's own arguments to the library, with no Python
 * code in between. It takes one plain array of NumPy or CuPy, and options that need no preparing.
 * For all else it declines, and the package does the work. */
#include "extension.h"

/* The fields of vicinal._direct.Route and of vicinal._direct.Library. */
enum { OPERATION, POSITIONAL, KEYWORDS, LIBRARIES, WINDOW_CLASS, OTHERWISE, ROUTE_FIELDS };
enum { FLAGS, MAKE, FINISH, GET_DEVICE, GET_STREAM };

enum { OUT, STAT, WINDOW, RADIUS, DTYPE, CHANNEL_AXIS, SAME, OPTION, VALUES, POINTER, WORDS };
static PyObject *words[WORDS];

#define OUT_SLOT PY_SLOTS
#define MOST_POSITIONAL 2 /* after the array */

/* A routed function. Such objects last as long as the package, so they are never freed. */
typedef struct direct {
    PyObject head;
    PyObject *route[ROUTE_FIELDS];
    const py_operation *operation;
    PyObject *keyword_slots;
    long dtype_slot, channel_slot; /* or −1 */
} direct;

typedef struct arguments {
    PyObject *slots[PY_SLOTS + 1];
    PyObject *made[MOST_POSITIONAL]; /* new references among them */
    int made_count;
} arguments;

/* It takes over the reference to `value`, which may be NULL. */
static bool put(const direct *d, arguments *a, PyObject *name, PyObject *value) {
    PyObject *slot = value ? PyDict_GetItemWithError(d->operation->slots, name) : NULL;
    if (!slot || a->made_count == MOST_POSITIONAL) {
        Py_XDECREF(value);
        return false;
    }
    a->slots[PyLong_AsLong(slot)] = a->made[a->made_count++] = value;
    return true;
}

/* An array is taken if it has the type and the order that the library reads. */
static bool put_window(const direct *d, arguments *a, PyObject *name, PyObject *window) {
    if ((PyObject *)Py_TYPE(window) == d->route[WINDOW_CLASS] && name == words[WINDOW]) {
        PyObject *option = PyObject_GetAttr(window, words[OPTION]);
        const bool ok = option && put(d, a, option, PyObject_GetAttr(window, words[VALUES]));
        Py_XDECREF(option);
        return ok;
    }
    if (name == words[RADIUS]) {
        return (PyFloat_CheckExact(window) || PyLong_CheckExact(window)) &&
               put(d, a, name, PyTuple_Pack(1, window));
    }
    Py_buffer buffer;
    if (!PyDict_GetItem(d->route[LIBRARIES], (PyObject *)Py_TYPE(window)) ||
        PyObject_GetBuffer(window, &buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
        return false;
    }
    const bool suits =
        buffer.ndim == 2 && (!strcmp(buffer.format, "d") || !strcmp(buffer.format, "?"));
    PyBuffer_Release(&buffer);
    return suits && put(d, a, name, Py_NewRef(window));
}

/* Whether the package would pass on these two keywords as they are. */
static bool is_plain(const direct *d, const arguments *a) {
    PyObject *dtype = d->dtype_slot < 0 ? NULL : a->slots[d->dtype_slot];
    return (!dtype || dtype == words[SAME] || dtype == Py_None) &&
           (d->channel_slot < 0 || a->slots[d->channel_slot] != Py_None);
}

/* The names of the positional parameters are interned, as all names of parameters are. */
static bool gather(const direct *d, PyObject *positional, PyObject *keywords, arguments *a) {
    const Py_ssize_t count = PyTuple_Size(positional);
    PyObject *key = NULL;
    PyObject *value = NULL;
    bool ok = count == PyTuple_Size(d->route[POSITIONAL]);
    for (Py_ssize_t at = 0; ok && keywords && PyDict_Next(keywords, &at, &key, &value);) {
        PyObject *slot = PyDict_GetItemWithError(d->keyword_slots, key);
        if ((ok = slot)) {
            a->slots[PyLong_AsLong(slot)] = value;
        }
    }
    for (Py_ssize_t i = 1; ok && i < count; i++) {
        key = PyTuple_GetItem(d->route[POSITIONAL], i);
        value = PyTuple_GetItem(positional, i);
        ok = key == words[WINDOW] || key == words[RADIUS] ? put_window(d, a, key, value)
             : key == words[STAT]
                 ? PyUnicode_CheckExact(value) && put(d, a, key, PyTuple_Pack(1, value))
                 : put(d, a, key, Py_NewRef(value));
    }
    return ok && is_plain(d, a);
}

/* An operation with a channel axis among its options tells channels from layers itself. */
static vicinal_grid *take_array(const direct *d, py_call *call, PyObject *array, bool is_output) {
    vicinal_grid *grid = py_take_grid(call, array, is_output);
    return grid && (grid->axis_count == 2 || (grid->axis_count == 3 && d->channel_slot >= 0)) &&
                   grid->type < VICINAL_COMPLEX64 && !grid->flags
               ? grid
               : NULL;
}

/* Results are made on the current device, so without `out` the array must lie there. */
static bool join_stream(py_call *call, PyObject *library, int place, bool makes_result) {
    if (place == VICINAL_HOST) {
        return true;
    }
    PyObject *device =
        py_hold(call, makes_result ? PyObject_CallNoArgs(PyTuple_GetItem(library, GET_DEVICE))
                                   : PyLong_FromLong(place - 1));
    PyObject *stream = device && VICINAL_CUDA(PyLong_AsLong(device)) == place
                           ? py_hold(call, PyObject_CallFunctionObjArgs(
                                               PyTuple_GetItem(library, GET_STREAM), device, NULL))
                           : NULL;
    PyObject *pointer = stream ? py_hold(call, PyObject_GetAttr(stream, words[POINTER])) : NULL;
    if (pointer) {
        vicinal_context_set_stream(call->context, PyLong_AsVoidPtr(pointer));
    }
    return pointer;
}

static bool take_arrays(const direct *d, py_request *r, PyObject *library, PyObject *input,
                        PyObject *out) {
    r->inputs[0] = (vicinal_data){.grid = take_array(d, &r->call, input, false)};
    r->request.input_count = 1;
    r->make = out ? NULL : PyTuple_GetItem(library, MAKE);
    if (!r->inputs->grid || !join_stream(&r->call, library, r->inputs->grid->place, !out)) {
        return false;
    }
    vicinal_grid *grid =
        out && Py_TYPE(out) == Py_TYPE(input) ? take_array(d, &r->call, out, true) : NULL;
    return !out || (grid && py_give_output(r, out, grid));
}

/* Bad arguments are declined too, so that the package words the error. */
static PyObject *call_directly(PyObject *self, PyObject *positional, PyObject *keywords) {
    const direct *d = (const direct *)self;
    PyObject *input = PyTuple_GetItem(positional, 0);
    PyObject *library =
        input ? PyDict_GetItemWithError(d->route[LIBRARIES], (PyObject *)Py_TYPE(input)) : NULL;
    PyObject *results = NULL;
    arguments a = {0};
    bool has_run = false;
    if (library && gather(d, positional, keywords, &a)) {
        PyObject *out = a.slots[OUT_SLOT] == Py_None ? NULL : a.slots[OUT_SLOT];
        py_request r;
        has_run = py_begin_request(&r, d->operation, a.slots, NULL,
                                   out ? VICINAL_KEEPS_PLAN
                                       : PyLong_AsLong(PyTuple_GetItem(library, FLAGS))) &&
                  take_arrays(d, &r, library, input, out);
        results =
            has_run ? py_run_request(&r, out ? NULL : PyTuple_GetItem(library, FINISH)) : NULL;
        py_call_end(&r.call);
    }
    while (a.made_count) {
        Py_DECREF(a.made[--a.made_count]);
    }
    if (!has_run && (!PyErr_Occurred() || PyErr_ExceptionMatches(PyExc_Exception))) {
        PyErr_Clear();
        return PyObject_Call(d->route[OTHERWISE], positional, keywords);
    }
    PyObject *result = results ? Py_XNewRef(PyList_GetItem(results, 0)) : NULL;
    Py_XDECREF(results);
    return result;
}

static long slot_of(const direct *d, PyObject *name) {
    PyObject *slot = PyDict_GetItem(d->operation->slots, name);
    return slot ? PyLong_AsLong(slot) : name == words[OUT] ? OUT_SLOT : -1;
}

static bool take_route(direct *d, PyObject *route) {
    for (int i = 0; i < ROUTE_FIELDS; i++) {
        if (!(d->route[i] = Py_XNewRef(PyTuple_GetItem(route, i)))) {
            return false;
        }
    }
    bool ok = (d->operation = py_find_operation(d->route[OPERATION])) &&
              (d->keyword_slots = PyDict_New());
    for (Py_ssize_t i = 0; ok && i < PyTuple_Size(d->route[KEYWORDS]); i++) {
        PyObject *name = PyTuple_GetItem(d->route[KEYWORDS], i);
        PyObject *slot = slot_of(d, name) < 0 ? NULL : PyLong_FromLong(slot_of(d, name));
        ok = !slot || PyDict_SetItem(d->keyword_slots, name, slot) == 0;
        Py_XDECREF(slot);
    }
    d->dtype_slot = ok ? slot_of(d, words[DTYPE]) : -1;
    d->channel_slot = ok ? slot_of(d, words[CHANNEL_AXIS]) : -1;
    return ok;
}

static PyObject *create(PyTypeObject *type, PyObject *positional, PyObject *keywords) {
    PyObject *route = PyTuple_GetItem(positional, 0);
    PyObject *self = route ? PyType_GenericNew(type, positional, keywords) : NULL;
    if (self && !take_route((direct *)self, route)) {
        Py_CLEAR(self);
    }
    return self;
}

bool py_prepare_direct(PyObject *module) {
    static const char *const texts[WORDS] = {"out",          "stat", "window", "radius", "dtype",
                                             "channel_axis", "same", "option", "values", "ptr"};
    static PyType_Slot methods[] = {{Py_tp_new, __extension__(void *) create},
                                    {Py_tp_call, __extension__(void *) call_directly},
                                    {0, NULL}};
    static PyType_Spec spec = {"vicinal._core.Direct", sizeof(direct), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, methods};
    PyObject *type = py_intern(texts, WORDS, words) ? PyType_FromSpec(&spec) : NULL;
    const bool ok = type && PyModule_AddObjectRef(module, "Direct", type) == 0;
    Py_XDECREF(type);
    return ok;
}
