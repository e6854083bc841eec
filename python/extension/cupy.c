/* Describing CuPy's arrays by their attributes, which is quicker than DLPack. */
#include "extension.h"

enum { DATA, POINTER, DEVICE, SHAPE, DTYPE, IS_DENSE, STRIDES, ATTRIBUTES };

/* An attribute's descriptor, whose getter is called without a search by name. */
static struct {
    PyObject *descriptor;
    descrgetfunc get;
} attributes[ATTRIBUTES];
static PyObject *array_class;
static PyObject *dtypes; /* NumPy's own object for each type, from VICINAL_BOOL on */

/* know_cupy(the class of arrays, that of their data, dtypes) tells whether they have the
 * attributes that are read here. */
PyObject *py_know_cupy(PyObject *module, PyObject *arguments) {
    (void)module;
    static const char *const names[ATTRIBUTES] = {"data",  "ptr",           "device_id", "shape",
                                                  "dtype", "_c_contiguous", "strides"};
    PyObject *given[3] = {NULL};
    if (!PyArg_ParseTuple(arguments, "OOO!", &given[0], &given[1], &PyTuple_Type, &given[2])) {
        return NULL;
    }
    for (int i = 0; i < ATTRIBUTES; i++) {
        PyObject *found = PyObject_GetAttrString(given[i == POINTER || i == DEVICE], names[i]);
        attributes[i].descriptor = found;
        attributes[i].get = __extension__(descrgetfunc)(
            found ? PyType_GetSlot(Py_TYPE(found), Py_tp_descr_get) : NULL);
        if (!attributes[i].get) {
            PyErr_Clear();
            return Py_NewRef(Py_False);
        }
    }
    array_class = Py_NewRef(given[0]);
    dtypes = Py_NewRef(given[2]);
    return Py_NewRef(Py_True);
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
    PyObject *found[ATTRIBUTES] = {NULL};
    bool ok = true;
    for (int i = 0; ok && i < ATTRIBUTES && found[IS_DENSE] != Py_True; i++) {
        PyObject *owner = i == POINTER || i == DEVICE ? found[DATA] : array;
        ok = (found[i] = attributes[i].get(attributes[i].descriptor, owner, NULL));
    }
    if (ok && (grid->shape = take_axes(call, found[SHAPE])) &&
        (!found[STRIDES] || (grid->strides = take_axes(call, found[STRIDES])))) {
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
    for (int i = 0; i < ATTRIBUTES; i++) {
        Py_XDECREF(found[i]);
    }
    return !PyErr_Occurred();
}
