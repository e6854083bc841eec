/* Contexts, the GIL, Ctrl-C and exceptions. */
#include "extension.h"

#include <stdlib.h>

#define MOST_IDLE_CONTEXTS 64

/* The GIL guards these. A call takes an idle context, so that its threads and buffers are reused.
 */
static vicinal_context *idle[MOST_IDLE_CONTEXTS];
static int idle_count;
static PyObject *error_class;

static _Thread_local struct {
    char device[24];
    vicinal_report report; /* its other strings are constants */
} last;

bool py_create_error(PyObject *module) {
    error_class = PyErr_NewExceptionWithDoc(
        "vicinal.Error", "A failure that is not the caller's mistake, such as a missing GPU.",
        PyExc_RuntimeError, NULL);
    return error_class && PyModule_AddObjectRef(module, "Error", error_class) == 0;
}

bool py_check(py_call *call, vicinal_status status) {
    if (status == VICINAL_OK) {
        return true;
    }
    if (!PyErr_Occurred()) {
        PyObject *kind = status == VICINAL_ERROR_ARGUMENT ? PyExc_ValueError
                         : status == VICINAL_ERROR_TYPE   ? PyExc_TypeError
                         : status == VICINAL_ERROR_MEMORY ? PyExc_MemoryError
                                                          : error_class;
        PyErr_Format(kind, "%s", vicinal_context_error(call->context));
    }
    return false;
}

/* An exception, from a signal handler or the caller's function, cancels the work. */
static bool report_progress(void *user, double done) {
    py_call *call = user;
    PyEval_RestoreThread(call->thread);
    if (PyErr_CheckSignals() == 0 && call->progress != Py_None) {
        Py_XDECREF(PyObject_CallFunction(call->progress, "d", done));
    }
    const bool goes_on = !PyErr_Occurred();
    call->thread = PyEval_SaveThread();
    return goes_on;
}

static bool take_count(const char *name, PyObject *object, int64_t *count) {
    if (object == Py_None) {
        return true;
    }
    if (!py_take_integer(name, object, count)) {
        return false;
    }
    if (*count < 1) {
        PyErr_Format(PyExc_ValueError, "%s must be at least 1, or None, not %R", name, object);
    }
    return *count >= 1;
}

static bool take_memory(py_call *call, PyObject *object, size_t *bytes) {
    const char *text = NULL;
    int64_t count = 0;
    if (PyUnicode_Check(object)) {
        return py_take_text("memory", object, &text) &&
               py_check(call, vicinal_parse_bytes(call->context, "memory", text, bytes));
    }
    const bool taken = take_count("memory", object, &count);
    *bytes = (size_t)count;
    return taken;
}

static bool apply_settings(py_call *call, PyObject *settings) {
    vicinal_context *context = call->context;
    PyObject *device = NULL;
    PyObject *threads = NULL;
    PyObject *memory = NULL;
    unsigned long long stream = 0;
    int verify = 0;
    const char *device_name = NULL;
    int64_t thread_count = 0;
    size_t bytes = 0;
    if (!PyArg_ParseTuple(settings, "OOKOpO", &device, &threads, &stream, &memory, &verify,
                          &call->progress) ||
        !py_take_text("device", device, &device_name) ||
        !take_count("threads", threads, &thread_count) || !take_memory(call, memory, &bytes)) {
        return false;
    }
    if (call->progress != Py_None && !PyCallable_Check(call->progress)) {
        PyErr_SetString(PyExc_TypeError, "progress must be a function or None");
        return false;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): array libraries give their stream as an integer
    vicinal_context_set_stream(context, (void *)(uintptr_t)stream);
    vicinal_context_set_memory(context, bytes);
    vicinal_context_set_verify(context, verify);
    vicinal_context_set_progress(context, report_progress, call);
    return py_check(call, vicinal_context_set_device(context, device_name)) &&
           py_check(call, vicinal_context_set_threads(context, thread_count));
}

bool py_call_begin(py_call *call, PyObject *settings) {
    call->context = idle_count ? idle[--idle_count] : vicinal_context_create(NULL);
    call->progress = Py_None;
    call->array_count = 0;
    if (!call->context) {
        PyErr_NoMemory();
        return false;
    }
    /* Contexts outlive changes to os.environ. */
    return py_check(call, vicinal_context_set_isa(call->context, getenv("VICINAL_ISA"))) &&
           py_check(call, vicinal_context_set_gpu_cap(call->context, getenv("VICINAL_GPU_CAP"))) &&
           (!settings || apply_settings(call, settings));
}

void py_call_end(py_call *call) {
    for (int i = 0; i < call->array_count; i++) {
        if (call->arrays[i].buffer.obj) {
            PyBuffer_Release(&call->arrays[i].buffer);
        }
    }
    if (call->context && idle_count < MOST_IDLE_CONTEXTS) {
        vicinal_context_set_progress(call->context, NULL, NULL);
        idle[idle_count++] = call->context;
    } else {
        vicinal_context_destroy(call->context);
    }
}

PyObject *py_call_finish(py_call *call, bool succeeded) {
    py_call_end(call);
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

bool py_regain_gil(py_call *call, vicinal_status status) {
    PyEval_RestoreThread(call->thread);
    last.report = *vicinal_context_report(call->context);
    strncpy(last.device, last.report.device, sizeof last.device - 1);
    return py_check(call, status) &&
           (!last.report.warning ||
            PyErr_WarnEx(PyExc_RuntimeWarning, last.report.warning, 4) == 0);
}

PyObject *py_last_call(PyObject *module, PyObject *arguments) {
    (void)module, (void)arguments;
    const vicinal_report *report = &last.report;
    return Py_BuildValue("sssLdL", last.device, report->kernel ? report->kernel : "",
                         report->isa ? report->isa : "", (long long)report->launches,
                         report->longest_launch, (long long)report->verified);
}

PyObject *py_release_memory(PyObject *module, PyObject *arguments) {
    (void)module, (void)arguments;
    while (idle_count) {
        vicinal_context_destroy(idle[--idle_count]);
    }
    py_release_results();
    return Py_NewRef(Py_None);
}
