/* Contexts, what a call keeps alive, the GIL, Ctrl-C and exceptions. */
#include "extension.h"

#include <stdlib.h>

#define MOST_IDLE_CONTEXTS 64

/* The GIL guards these. A call takes an idle context, so that its threads and buffers are reused.
 */
static vicinal_context *idle[MOST_IDLE_CONTEXTS];
static int idle_count;
static PyObject *error_class;

enum { DEVICE, THREADS, MEMORY, VERIFY, PROGRESS };
const char *const py_setting_names[] = {"device", "threads", "memory", "verify", "progress"};
static PyObject *setting_keys[PY_SETTINGS];

static _Thread_local struct {
    char device[24];
    char kernel[256];
    vicinal_report report; /* its other strings are constants */
} last;

#define BLOCK_HEADER 16 /* which holds the address of the block before */

typedef struct py_held {
    struct py_held *next;
    PyObject *object; /* or else */
    Py_buffer buffer;
} py_held;

void *py_allocate(py_call *call, size_t count, size_t size) {
    const size_t bytes = (count * size + 15) / 16 * 16;
    if (bytes <= sizeof call->room - call->used) {
        call->used += bytes;
        return memset(call->room + call->used - bytes, 0, bytes);
    }
    char *block = PyMem_Calloc(1, BLOCK_HEADER + bytes);
    if (!block) {
        return PyErr_NoMemory();
    }
    *(void **)block = call->blocks;
    call->blocks = block;
    return block + BLOCK_HEADER;
}

const Py_buffer *py_hold_buffer(py_call *call, PyObject *object, bool is_written) {
    py_held *held = py_allocate(call, 1, sizeof *held);
    if (!held || PyObject_GetBuffer(object, &held->buffer,
                                    is_written ? PyBUF_RECORDS : PyBUF_RECORDS_RO) != 0) {
        return NULL;
    }
    held->next = call->held;
    call->held = held;
    return &held->buffer;
}

PyObject *py_hold(py_call *call, PyObject *object) {
    py_held *held = object ? py_allocate(call, 1, sizeof *held) : NULL;
    if (!held) {
        Py_XDECREF(object);
        return NULL;
    }
    held->next = call->held;
    call->held = held;
    return held->object = object;
}

void py_release_gil(py_call *call) {
    call->thread = call->thread ? call->thread : PyEval_SaveThread();
}

void py_regain_gil(py_call *call) {
    if (call->thread) {
        PyEval_RestoreThread(call->thread);
        call->thread = NULL;
    }
}

bool py_intern(const char *const *texts, int count, PyObject **strings) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = (strings[i] = PyUnicode_InternFromString(texts[i]));
    }
    return ok;
}

bool py_prepare_calls(PyObject *module) {
    if (!py_intern(py_setting_names, PY_SETTINGS, setting_keys)) {
        return false;
    }
    error_class = PyErr_NewExceptionWithDoc(
        "vicinal.Error", "A failure that is not the caller's mistake, such as a missing GPU.",
        PyExc_RuntimeError, NULL);
    return error_class && PyModule_AddObjectRef(module, "Error", error_class) == 0;
}

bool py_check(py_call *call, vicinal_status status) {
    py_regain_gil(call);
    if (status == VICINAL_OK) {
        return true;
    }
    if (!PyErr_Occurred()) {
        PyObject *kind = status == VICINAL_ERROR_ARGUMENT || status == VICINAL_ERROR_ROOM
                             ? PyExc_ValueError
                         : status == VICINAL_ERROR_TYPE   ? PyExc_TypeError
                         : status == VICINAL_ERROR_MEMORY ? PyExc_MemoryError
                         : status == VICINAL_ERROR_FILE   ? PyExc_OSError
                                                          : error_class;
        PyErr_Format(kind, "%s", vicinal_context_error(call->context));
    }
    return false;
}

/* An exception, from a signal handler or the caller's function, cancels the work. */
static bool report_progress(void *user, double done) {
    py_call *call = user;
    py_regain_gil(call);
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && call->progress) {
        Py_XDECREF(PyObject_CallFunction(call->progress, "d", done));
    }
    const bool goes_on = !PyErr_Occurred();
    py_release_gil(call);
    return goes_on;
}

static bool take_count(const char *name, PyObject *object, int64_t *count) {
    if (!object) {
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
    if (object && PyUnicode_Check(object)) {
        return py_take_text("memory", object, &text) &&
               py_check(call, vicinal_parse_bytes(call->context, "memory", text, bytes));
    }
    const bool taken = take_count("memory", object, &count);
    *bytes = (size_t)count;
    return taken;
}

static bool apply_settings(py_call *call, PyObject *const *settings, PyObject *stream) {
    vicinal_context *context = call->context;
    PyObject *given[PY_SETTINGS];
    for (int i = 0; i < PY_SETTINGS; i++) {
        given[i] = settings[i] != Py_None || i == DEVICE ? settings[i] : NULL;
    }
    const char *device = "auto";
    int64_t threads = 0;
    size_t bytes = 0;
    const int verify = given[VERIFY] ? PyObject_IsTrue(given[VERIFY]) : 0;
    if (verify < 0 || (given[DEVICE] && !py_take_text("device", given[DEVICE], &device)) ||
        !take_count("threads", given[THREADS], &threads) ||
        !take_memory(call, given[MEMORY], &bytes)) {
        return false;
    }
    if ((call->progress = given[PROGRESS]) && !PyCallable_Check(call->progress)) {
        PyErr_SetString(PyExc_TypeError, "progress must be a function or None");
        return false;
    }
    vicinal_context_set_stream(context, stream ? PyLong_AsVoidPtr(stream) : NULL);
    vicinal_context_set_memory(context, bytes);
    vicinal_context_set_verify(context, verify);
    vicinal_context_set_progress(context, report_progress, call);
    return py_check(call, vicinal_context_set_device(context, device)) &&
           py_check(call, vicinal_context_set_threads(context, threads)) && !PyErr_Occurred();
}

bool py_call_begin_with(py_call *call, PyObject *const settings[PY_SETTINGS], PyObject *stream) {
    memset(call, 0, offsetof(py_call, room));
    call->context = idle_count ? idle[--idle_count] : vicinal_context_create(NULL);
    if (!call->context) {
        PyErr_NoMemory();
        return false;
    }
    /* Contexts outlive changes to os.environ. */
    return py_check(call, vicinal_context_set_isa(call->context, getenv("VICINAL_ISA"))) &&
           py_check(call, vicinal_context_set_gpu_cap(call->context, getenv("VICINAL_GPU_CAP"))) &&
           apply_settings(call, settings, stream);
}

bool py_call_begin(py_call *call, PyObject *given, PyObject *stream) {
    PyObject *settings[PY_SETTINGS] = {NULL};
    for (int i = 0; given && i < PY_SETTINGS; i++) {
        settings[i] = PyDict_GetItem(given, setting_keys[i]);
    }
    return py_call_begin_with(call, settings, stream);
}

void py_call_end(py_call *call) {
    py_regain_gil(call);
    for (py_held *held = call->held; held; held = held->next) {
        if (held->object) {
            Py_DECREF(held->object);
        } else {
            PyBuffer_Release(&held->buffer);
        }
    }
    for (void *block = call->blocks; block; block = call->blocks) {
        call->blocks = *(void **)block;
        PyMem_Free(block);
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

static void keep_text(char *to, size_t size, const char *text) {
    const size_t length = strnlen(text, size - 1);
    memcpy(to, text, length);
    to[length] = '\0';
}

bool py_report(py_call *call, vicinal_status status) {
    py_regain_gil(call);
    last.report = *vicinal_context_report(call->context);
    keep_text(last.device, sizeof last.device, last.report.device);
    keep_text(last.kernel, sizeof last.kernel, last.report.kernel);
    return py_check(call, status) && !PyErr_Occurred();
}

PyObject *py_last_call(PyObject *module, PyObject *arguments) {
    (void)module, (void)arguments;
    const vicinal_report *report = &last.report;
    return Py_BuildValue("sssLdL", last.device, last.kernel, report->isa ? report->isa : "",
                         (long long)report->launches, report->longest_launch,
                         (long long)report->verified);
}

PyObject *py_release_memory(PyObject *module, PyObject *arguments) {
    (void)module, (void)arguments;
    while (idle_count) {
        vicinal_context_destroy(idle[--idle_count]);
    }
    py_release_results();
    return Py_NewRef(Py_None);
}
