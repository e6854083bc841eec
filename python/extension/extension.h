/* The C extension: it turns Python objects into the library's arguments, and computes nothing. */
#ifndef VICINAL_EXTENSION_H
#define VICINAL_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <string.h>
#include <vicinal/vicinal.h>

/* Functions that return bool have set a Python exception when they return false. */

/* An array from the buffer protocol or a DLPack capsule, with one to three axes. */
typedef struct py_array {
    vicinal_view view;
    Py_buffer buffer; /* obj is NULL unless it is held */
} py_array;

#define PY_MAX_ARRAYS (2 * VICINAL_RULE_MAX_INPUTS + 2)

/* One call into the library, with a context of its own. */
typedef struct py_call {
    vicinal_context *context;
    PyObject *progress;    /* or None */
    PyThreadState *thread; /* while the GIL is released */
    const char *choice;    /* for PY_CHOICE */
    py_array arrays[PY_MAX_ARRAYS];
    int array_count;
} py_call;

/* `settings` is (device, threads, stream, memory, verify, progress), or NULL for a call that only
 * parses. Whatever it returns, end with py_call_end. */
bool py_call_begin(py_call *call, PyObject *settings);

void py_call_end(py_call *call);
/* The same, and gives None, or NULL when `succeeded` is false. */
PyObject *py_call_finish(py_call *call, bool succeeded);

/* Raises the exception for a status. */
bool py_check(py_call *call, vicinal_status status);

/* Runs an operation without the GIL, and checks its status. */
#define PY_RUN(call, operation)                                                                    \
    ((call)->thread = PyEval_SaveThread(), py_regain_gil(call, operation))
bool py_regain_gil(py_call *call, vicinal_status status);

/* The view lives as long as the call. None gives NULL, and the tuple (array, first_row, whole_rows,
 * first_col, whole_cols) a region. */
bool py_take_array(py_call *call, const char *name, PyObject *object, bool is_output,
                   const vicinal_view **view);

/* The arguments that operations on grids begin with. */
typedef struct py_grids {
    PyObject *settings, *input, *mask, *out, *nodata;
    const vicinal_view *input_view, *out_view;
} py_grids;

/* py_call_begin, and then those arguments. */
bool py_begin_grids(py_call *call, py_grids *grids, const vicinal_view **mask,
                    vicinal_number *nodata);

bool py_take_text(const char *name, PyObject *object, const char **text);
bool py_take_real(const char *name, PyObject *object, double *value);
bool py_take_integer(const char *name, PyObject *object, int64_t *value);
bool py_take_number(const char *name, PyObject *object, vicinal_number *number);
bool py_take_seed(PyObject *object, uint64_t *seed);
bool py_take_amount(py_call *call, const char *name, PyObject *object, vicinal_amount *amount);
/* `parse` is the library's parser of some names, such as vicinal_parse_border. */
#define PY_CHOICE(call, name, object, parse, value)                                                \
    (py_take_text(name, object, &(call)->choice) &&                                                \
     py_check(call, parse((call)->context, (call)->choice, value)))

/* `object` is (shape, values, cell_size, globe). The window may point into it. */
bool py_take_window(py_call *call, PyObject *object, vicinal_window *window);

/* Sets vicinal.Error. */
bool py_create_error(PyObject *module);

/* What the module offers. */
PyObject *py_last_call(PyObject *module, PyObject *arguments);
PyObject *py_release_memory(PyObject *module, PyObject *arguments);
PyObject *py_swap_allocator(PyObject *module, PyObject *arguments);
void py_release_results(void);
PyObject *py_habitat(PyObject *module, PyObject *arguments);
PyObject *py_focal(PyObject *module, PyObject *arguments);
PyObject *py_focal_type(PyObject *module, PyObject *arguments);
PyObject *py_spare_value(PyObject *module, PyObject *arguments);
PyObject *py_sobel(PyObject *module, PyObject *arguments);
PyObject *py_canny(PyObject *module, PyObject *arguments);
PyObject *py_gray(PyObject *module, PyObject *arguments);
PyObject *py_magnitude_type(PyObject *module, PyObject *arguments);
PyObject *py_hilbert(PyObject *module, PyObject *arguments);
PyObject *py_envelope(PyObject *module, PyObject *arguments);
PyObject *py_demodulate(PyObject *module, PyObject *arguments);
PyObject *py_bmode(PyObject *module, PyObject *arguments);
PyObject *py_bmode_peak(PyObject *module, PyObject *arguments);
PyObject *py_passband(PyObject *module, PyObject *arguments);
PyObject *py_signal_types(PyObject *module, PyObject *arguments);
PyObject *py_scan_shape(PyObject *module, PyObject *arguments);
PyObject *py_scan_convert(PyObject *module, PyObject *arguments);
PyObject *py_nucleate(PyObject *module, PyObject *arguments);
PyObject *py_grow(PyObject *module, PyObject *arguments);
PyObject *py_coarsen(PyObject *module, PyObject *arguments);
PyObject *py_grain_stats(PyObject *module, PyObject *arguments);
PyObject *py_color_grains(PyObject *module, PyObject *arguments);
PyObject *py_find_contours(PyObject *module, PyObject *arguments);
PyObject *py_simplify(PyObject *module, PyObject *arguments);
PyObject *py_evolve(PyObject *module, PyObject *arguments);
PyObject *py_pack_contours(PyObject *module, PyObject *arguments);
PyObject *py_measure_contours(PyObject *module, PyObject *arguments);
PyObject *py_apply(PyObject *module, PyObject *arguments);
PyObject *py_spans_globe(PyObject *module, PyObject *arguments);
PyObject *py_window_reach(PyObject *module, PyObject *arguments);
PyObject *py_check_window(PyObject *module, PyObject *arguments);

#endif
