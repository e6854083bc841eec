/* Describing CuPy's arrays by their attributes, which is quicker than DLPack. */
#include "extension.h"

enum { DATA, POINTER, DEVICE, SHAPE, STRIDES, DTYPE, WORDS };
static PyObject *words[WORDS];
static PyObject *array_class;
static PyObject *dtypes; /* NumPy's own object for each type, from VICINAL_BOOL on */

/* know_cupy(class, dtypes) */
PyObject *py_know_cupy(PyObject *module, PyObject *arguments) {
    (void)module;
    static const char *const texts[WORDS] = {"data",  "ptr",     "device_id",
                                             "shape", "strides", "dtype"};
    PyObject *given[2] = {NULL};
    if (!PyArg_ParseTuple(arguments, "OO!", &given[0], &PyTuple_Type, &given[1]) ||
        !py_intern(texts, WORDS, words)) {
        return NULL;
    }
    array_class = Py_NewRef(given[0]);
    dtypes = Py_NewRef(given[1]);
    return Py_NewRef(Py_None);
}

bool py_is_cupy(PyObject *object) { return (PyObject *)Py_TYPE(object) == array_class; }

static int64_t *take_axes(py_call *call, PyObject *tuple) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    int64_t *values = count >= 0 ? py_allocate(call, (size_t)count, sizeof *values) : NULL;
    for (Py_ssize_t i = 0; values && i < count; i++) {
        values[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
    }
    return values;
}

bool py_take_cupy(py_call *call, PyObject *array, vicinal_grid *grid) {
    PyObject *found[WORDS] = {NULL};
    bool ok = true;
    for (int i = 0; ok && i < WORDS; i++) {
        ok = (found[i] =
                  PyObject_GetAttr(i == POINTER || i == DEVICE ? found[DATA] : array, words[i]));
    }
    if (ok && (grid->shape = take_axes(call, found[SHAPE])) &&
        (grid->strides = take_axes(call, found[STRIDES]))) {
        grid->axis_count = PyTuple_Size(found[SHAPE]);
        grid->data = PyLong_AsVoidPtr(found[POINTER]);
        grid->place = VICINAL_CUDA((int)PyLong_AsLong(found[DEVICE]));
        for (Py_ssize_t i = 0; !grid->type && i < PyTuple_Size(dtypes); i++) {
            grid->type = PyTuple_GetItem(dtypes, i) == found[DTYPE] ? VICINAL_BOOL + (int)i : 0;
        }
    }
    if (!grid->type && !PyErr_Occurred()) {
        PyErr_SetString(PyExc_TypeError, "a CuPy array must have one of NumPy's own types");
    }
    for (int i = 0; i < WORDS; i++) {
        Py_XDECREF(found[i]);
    }
    return !PyErr_Occurred();
}
