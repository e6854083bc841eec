/* Numbers and names from Python objects, with errors that name the argument. */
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

bool py_take_real(const char *name, PyObject *object, double *value) {
    *value = PyFloat_AsDouble(object);
    return *value != -1 || !PyErr_Occurred() || refuse(name, "a number", object);
}

bool py_take_integer(const char *name, PyObject *object, int64_t *value) {
    *value = PyLong_AsLongLong(object);
    return *value != -1 || !PyErr_Occurred() || refuse(name, "an integer", object);
}

bool py_take_number(const char *name, PyObject *object, vicinal_number *number) {
    if (object == Py_None) {
        *number = (vicinal_number){VICINAL_NUMBER_NONE, {0}};
        return true;
    }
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
    *number = vicinal_real(0);
    return py_take_real(name, object, &number->as.real);
}

bool py_take_seed(PyObject *object, uint64_t *seed) {
    PyObject *whole = PyIndex_Check(object) ? PyNumber_Index(object) : NULL;
    if (whole) {
        *seed = PyLong_AsUnsignedLongLong(whole);
        Py_DECREF(whole);
    }
    if (whole && !PyErr_Occurred()) {
        return true;
    }
    PyErr_Clear();
    PyErr_Format(whole ? PyExc_ValueError : PyExc_TypeError,
                 "seed must be an integer from 0 to 2**64 - 1, or None, not %.80R", object);
    return false;
}

bool py_take_amount(py_call *call, const char *name, PyObject *object, vicinal_amount *amount) {
    const char *text = NULL;
    if (PyUnicode_Check(object)) {
        return py_take_text(name, object, &text) &&
               py_check(call, vicinal_parse_amount(call->context, name, text, amount));
    }
    *amount = vicinal_absolute(0);
    return py_take_real(name, object, &amount->value);
}
