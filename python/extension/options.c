/* Options from Python objects, with errors that name the argument. */
#include "extension.h"

static bool refuse(const char *name, const char *wanted, PyObject *object) {
    const bool is_too_large = PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_OverflowError);
    PyErr_Clear();
    if (is_too_large) {
        PyErr_Format(PyExc_ValueError, "%s is out of range", name);
    } else {
        PyErr_Format(PyExc_TypeError, "%s must be %s, not %.80R", name, wanted, object);
    }
    return false;
}

bool py_take_text(const char *name, PyObject *object, const char **text) {
    Py_ssize_t length = 0;
    *text = PyUnicode_Check(object) ? PyUnicode_AsUTF8AndSize(object, &length) : NULL;
    return (*text && strlen(*text) == (size_t)length) || refuse(name, "a string", object);
}

bool py_take_integer(const char *name, PyObject *object, int64_t *value) {
    *value = PyLong_AsLongLong(object);
    return *value != -1 || !PyErr_Occurred() || refuse(name, "an integer", object);
}

bool py_take_number(const char *name, PyObject *object, vicinal_number *number) {
    PyObject *whole = PyIndex_Check(object) ? PyNumber_Index(object) : NULL;
    if (whole) {
        int overflow = 0;
        *number = vicinal_integer(PyLong_AsLongLongAndOverflow(whole, &overflow));
        if (overflow) {
            *number = vicinal_unsigned(PyLong_AsUnsignedLongLong(whole));
        }
        Py_DECREF(whole);
        if (!PyErr_Occurred()) {
            return true;
        }
    }
    PyErr_Clear();
    *number = vicinal_real(PyFloat_AsDouble(object));
    return number->as.real != -1 || !PyErr_Occurred() || refuse(name, "a number", object);
}

PyObject *py_give_number(vicinal_number number) {
    switch (number.kind) {
    case VICINAL_NUMBER_REAL:
        return PyFloat_FromDouble(number.as.real);
    case VICINAL_NUMBER_INTEGER:
        return PyLong_FromLongLong(number.as.integer);
    case VICINAL_NUMBER_UNSIGNED:
        return PyLong_FromUnsignedLongLong(number.as.unsigned_integer);
    default:
        return Py_NewRef(Py_None);
    }
}

static bool take_scalar(const char *name, PyObject *object, vicinal_option *option) {
    return object == Py_None ||
           (PyUnicode_Check(object) ? py_take_text(name, object, &option->text)
                                    : py_take_number(name, object, &option->number));
}

static bool take_array(py_call *call, PyObject *object, vicinal_option *option) {
    const vicinal_grid *grid = py_take_grid(call, object, false);
    vicinal_view *view = grid ? py_allocate(call, 1, sizeof *view) : NULL;
    if (view) {
        *view = py_view_of(grid);
    }
    option->array = view;
    return view;
}

/* NumPy's scalars have buffers too, but no length. */
static bool is_array(PyObject *object) {
    const bool has_length = PyObject_CheckBuffer(object) && PySequence_Check(object) &&
                            !PyBytes_Check(object) && !PyUnicode_Check(object) &&
                            PySequence_Size(object) >= 0;
    PyErr_Clear();
    return has_length;
}

/* The items are copied, since another thread may change a list or a dict during the call. */
static bool take_items(py_call *call, PyObject *object, vicinal_option *option) {
    const bool are_named = PyDict_Check(object);
    PyObject *source = are_named ? py_hold(call, PyDict_Items(object)) : object;
    PyObject *all = source ? py_hold(call, PySequence_Tuple(source)) : NULL;
    const Py_ssize_t count = all ? PyTuple_Size(all) : 0;
    vicinal_option *items = all ? py_allocate(call, (size_t)count + 1, sizeof *items) : NULL;
    bool ok = items;
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        PyObject *item = PyTuple_GetItem(all, i);
        PyObject *value = are_named ? PyTuple_GetItem(item, 1) : item;
        ok = (!are_named || py_take_text(option->name, PyTuple_GetItem(item, 0), &items[i].name)) &&
             (are_named && is_array(value) ? take_array(call, value, &items[i])
                                           : take_scalar(option->name, value, &items[i]));
    }
    option->items = items;
    option->item_count = (size_t)count;
    return ok;
}

static bool take_any(py_call *call, PyObject *object, vicinal_option *option) {
    if (PyTuple_Check(object) || PyList_Check(object) || PyDict_Check(object)) {
        return take_items(call, object, option);
    }
    return is_array(object) ? take_array(call, object, option)
                            : take_scalar(option->name, object, option);
}

bool py_take_option(py_call *call, const char *name, vicinal_option_type type, PyObject *object,
                    vicinal_option *option) {
    *option = (vicinal_option){.name = name};
    if (object == Py_None) {
        return true;
    }
    switch (type) {
    case VICINAL_TAKES_SWITCH:
        option->number = vicinal_integer(PyObject_IsTrue(object));
        return option->number.as.integer >= 0;
    case VICINAL_TAKES_INTEGER:
        option->number.kind = VICINAL_NUMBER_INTEGER;
        return py_take_integer(name, object, &option->number.as.integer);
    case VICINAL_TAKES_SEED:
        return PyIndex_Check(object)
                   ? py_take_number(name, object, &option->number)
                   : refuse(name, "an integer from 0 to 2**64 - 1, or None", object);
    case VICINAL_TAKES_REAL:
    case VICINAL_TAKES_CELL:
        return py_take_number(name, object, &option->number);
    case VICINAL_TAKES_AMOUNT:
        return take_scalar(name, object, option);
    case VICINAL_TAKES_ANY:
        return take_any(call, object, option);
    default:
        return py_take_text(name, object, &option->text);
    }
}
