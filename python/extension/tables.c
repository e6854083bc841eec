/* Tables on their way out, and the notes and tables of work in slabs. */
#include "extension.h"

PyObject *py_give_table(const vicinal_table *table) {
    PyObject *columns = PyDict_New();
    for (const vicinal_column *c = table->columns;
         columns && c < table->columns + table->column_count; c++) {
        const Py_ssize_t bytes = table->rows * c->width * (Py_ssize_t)vicinal_type_size(c->type);
        PyObject *column = Py_BuildValue("sLN", vicinal_type_name(c->type), (long long)c->width,
                                         PyByteArray_FromStringAndSize(c->values, bytes));
        if (!column || PyDict_SetItemString(columns, c->name, column) != 0) {
            Py_CLEAR(columns);
        }
        Py_XDECREF(column);
    }
    return columns;
}

typedef struct py_slabs {
    vicinal_slabs slabs;
    py_call *call;
    PyObject *read, *written, *tables;
} py_slabs;

/* Takes the GIL, and gives a note or NULL. A note that is to be written is begun if need be. */
static PyObject *find_note(const py_slabs *s, int64_t slab, int number, bool writes) {
    py_regain_gil(s->call);
    PyObject *key = Py_BuildValue("Li", (long long)slab, number);
    PyObject *note = key ? PyDict_GetItem(writes ? s->written : s->read, key) : NULL;
    if (key && !note && writes) {
        PyObject *begun = PyByteArray_FromStringAndSize(NULL, 0);
        note = begun && PyDict_SetItem(s->written, key, begun) == 0 ? begun : NULL;
        Py_XDECREF(begun);
    }
    Py_XDECREF(key);
    return note && PyByteArray_Check(note) ? note : NULL;
}

static bool write_note(void *user, int64_t slab, int number, const void *bytes, size_t size) {
    const py_slabs *s = user;
    PyObject *note = find_note(s, slab, number, true);
    const Py_ssize_t end = note ? PyByteArray_Size(note) : 0;
    const bool ok = note && PyByteArray_Resize(note, end + (Py_ssize_t)size) == 0;
    if (ok) {
        memcpy(PyByteArray_AsString(note) + end, bytes, size);
    }
    py_release_gil(s->call);
    return ok;
}

static bool read_note(void *user, int64_t slab, int number, int64_t offset, void *bytes,
                      size_t size) {
    const py_slabs *s = user;
    PyObject *note = find_note(s, slab, number, false);
    const bool ok = note && offset + (int64_t)size <= PyByteArray_Size(note);
    if (ok) {
        memcpy(bytes, PyByteArray_AsString(note) + offset, size);
    }
    py_release_gil(s->call);
    return ok;
}

static bool take_rows(void *user, const vicinal_table *rows) {
    const py_slabs *s = user;
    py_regain_gil(s->call);
    PyObject *table = py_give_table(rows);
    const bool ok = table && PyList_Append(s->tables, table) == 0;
    Py_XDECREF(table);
    py_release_gil(s->call);
    return ok;
}

const vicinal_slabs *py_take_slabs(py_call *call, PyObject *object) {
    py_slabs *s = py_allocate(call, 1, sizeof *s);
    long long numbers[4];
    int step = 0;
    if (!s || !PyArg_ParseTuple(object, "LLLLiO!O!O!", &numbers[0], &numbers[1], &numbers[2],
                                &numbers[3], &step, &PyDict_Type, &s->read, &PyDict_Type,
                                &s->written, &PyList_Type, &s->tables)) {
        return NULL;
    }
    s->call = call;
    s->slabs = (vicinal_slabs){numbers[0], numbers[1], numbers[2], numbers[3], step,
                               0,          write_note, read_note,  take_rows,  s};
    return &s->slabs;
}
