/* The C extension: it turns Python objects into the library's requests, and decides nothing. */
#ifndef VICINAL_EXTENSION_H
#define VICINAL_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <string.h>
#include <vicinal/vicinal.h>

/* Functions that return false or NULL have set a Python exception. */

/* call.c */

/* One call into the library, with a context of its own. */
typedef struct py_call {
    vicinal_context *context;
    PyObject *progress;    /* or NULL */
    PyThreadState *thread; /* while the GIL is released */
    struct py_held *held;  /* the buffers and objects that it keeps alive */
    void *blocks;
    size_t used;
    _Alignas(16) char room[2048];
} py_call;

#define PY_SETTINGS 5
extern const char *const py_setting_names[PY_SETTINGS];

/* `given` is a dict that may hold the settings, or NULL. `stream` is an integer, or NULL. Whatever
 * it returns, end with py_call_end. */
bool py_call_begin(py_call *call, PyObject *given, PyObject *stream);
/* The same, with each setting or NULL in the order of their names. */
bool py_call_begin_with(py_call *call, PyObject *const settings[PY_SETTINGS], PyObject *stream);
void py_call_end(py_call *call);

/* The same, and gives None, or NULL when `succeeded` is false. */
PyObject *py_call_finish(py_call *call, bool succeeded);

/* These three last until the call ends: zeroed memory, an object's buffer, and a new reference,
 * which may be NULL. */
void *py_allocate(py_call *call, size_t count, size_t size);
const Py_buffer *py_hold_buffer(py_call *call, PyObject *object, bool is_written);
PyObject *py_hold(py_call *call, PyObject *object);

/* Each does nothing if that is so already. */
void py_release_gil(py_call *call);
void py_regain_gil(py_call *call);

/* Raises the exception for a status. */
bool py_check(py_call *call, vicinal_status status);

/* The same after work, which it reports to last_call. It regains the GIL. */
bool py_report(py_call *call, vicinal_status status);

bool py_intern(const char *const *texts, int count, PyObject **strings);

/* Sets vicinal.Error, and makes the keys of the settings. */
bool py_prepare_calls(PyObject *module);

/* options.c */

bool py_take_text(const char *name, PyObject *object, const char **text);
bool py_take_number(const char *name, PyObject *object, vicinal_number *number);
bool py_take_integer(const char *name, PyObject *object, int64_t *value);
PyObject *py_give_number(vicinal_number number);

/* Takes any value that an option of this type may have. */
bool py_take_option(py_call *call, const char *name, vicinal_option_type type, PyObject *object,
                    vicinal_option *option);

/* grids.c */

/* `object` is cells, or (cells, mask, region, nodata, facts), of which all but the first may be
 * left out or be None. Cells are a buffer, a DLPack capsule or a CuPy array, a region is (origins,
 * wholes), and facts are as in vicinal._facts. */
vicinal_grid *py_take_grid(py_call *call, PyObject *object, bool is_output);

/* A grid of up to three axes as a view. */
vicinal_view py_view_of(const vicinal_grid *grid);

/* cupy.c */

/* Whether an object is of CuPy's own class, once the package has named that. */
bool py_is_cupy(PyObject *object);
bool py_take_cupy(py_call *call, PyObject *array, vicinal_grid *grid);

/* contours.c */

/* `object` is (place, is_real, is_open, count, length, points, offsets, counts, index, layer,
 * closed, are_polygons). */
vicinal_contours *py_take_contours(py_call *call, PyObject *object);

/* `object` is such a batch, or (the batch, the grid that describes its place). */
bool py_take_placed_contours(py_call *call, PyObject *object, vicinal_data *data);

/* `object` is (such a batch, parent, feature, cells, value, the values' type, grid, system,
 * are_centers, has_layers, has_parents). The type, the grid and the system may be None. */
const vicinal_features *py_take_features(py_call *call, PyObject *object);

/* A result whose arrays a Python function makes. */
vicinal_contours *py_begin_contours(py_call *call, PyObject *function, int place);

/* tables.c */

/* Gives (type, width, bytes) for each column, by its name. */
PyObject *py_give_table(const vicinal_table *table);

/* `object` has the first fields of vicinal_slabs, and then a dict of the notes to read, one for
 * those that are written, and a list for the parts of a table. A note's key is its slab and its
 * number. */
const vicinal_slabs *py_take_slabs(py_call *call, PyObject *object);

/* operations.c */

#define PY_MOST_OPTIONS 32

/* A call's arguments, each in its slot: the operation's options in their order, and from
 * PY_MOST_OPTIONS on the settings. One that is not given is NULL. */
#define PY_SLOTS (PY_MOST_OPTIONS + PY_SETTINGS)

typedef struct py_operation {
    const vicinal_operation *about;
    int count;
    const vicinal_option_info *rows[PY_MOST_OPTIONS];
    PyObject *slots; /* by the arguments' names */
} py_operation;

const py_operation *py_find_operation(PyObject *name);

typedef struct py_request {
    py_call call;
    const vicinal_operation *about;
    vicinal_request request;
    vicinal_option options[PY_MOST_OPTIONS];
    vicinal_data inputs[VICINAL_MAX_INPUTS];
    PyObject *given; /* the dict of arguments, or None */
    long flags;

    /* For py_run_request. */
    PyObject *make; /* NULL after py_give_output */
    vicinal_data *outputs;
    struct py_output *made;
    size_t output_count;
} py_request;

/* Takes an operation's settings and options, and no inputs yet. Whatever it returns, end with
 * py_call_end. */
bool py_begin_request(py_request *r, const py_operation *operation, PyObject *const slots[PY_SLOTS],
                      PyObject *stream, long flags);

/* Sets the only output to an array that is there already. */
bool py_give_output(py_request *r, PyObject *cells, vicinal_grid *grid);

/* Gives the list of results. `finish` may be NULL. */
PyObject *py_run_request(py_request *r, PyObject *finish);

/* Sets `operations` and `types`, which describe them to Python. */
bool py_prepare_operations(PyObject *module);

/* direct.c */

/* Sets the class `Direct`. */
bool py_prepare_direct(PyObject *module);

/* What the module offers. vicinal/_core.pyi has their signatures. */
typedef PyObject *py_function(PyObject *module, PyObject *arguments);
py_function py_compute, py_describe, py_survey, py_slab_step, py_merge_states, py_run_job,
    py_pack_contours, py_measure_contours, py_last_call, py_release_memory, py_swap_allocator,
    py_know_cupy;
void py_release_results(void);

#endif
