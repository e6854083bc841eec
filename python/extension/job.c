/* Running an operation from file to file. The package loads libvicinal_io when it is first given a
 * path, and passes the address of vicinal_run_job. */
#include "extension.h"

typedef struct py_job {
    py_call call;
    PyObject *news; /* a list of (kind, text) */
} py_job;

static void tell(void *user, vicinal_news kind, const char *text) {
    py_job *job = user;
    py_regain_gil(&job->call);
    PyObject *item =
        PyErr_Occurred() ? NULL : Py_BuildValue("iN", kind, PyUnicode_DecodeFSDefault(text));
    if (item) {
        PyList_Append(job->news, item);
        Py_DECREF(item);
    }
    py_release_gil(&job->call);
}

static bool take_options(py_call *call, PyObject *dict, vicinal_job *job) {
    vicinal_option *options = py_allocate(call, (size_t)PyDict_Size(dict) + 1, sizeof *options);
    PyObject *key = NULL;
    PyObject *value = NULL;
    bool ok = options;
    for (Py_ssize_t at = 0; ok && PyDict_Next(dict, &at, &key, &value);) {
        const char *name = NULL;
        ok = py_take_text("each keyword", key, &name) &&
             py_take_option(call, name, VICINAL_TAKES_ANY, value, &options[job->option_count++]);
    }
    job->options = options;
    return ok;
}

/* Gives the job's news. An empty path stands for none. */
PyObject *py_run_job(PyObject *module, PyObject *arguments) {
    (void)module;
    py_job job;
    vicinal_job request = {.size = sizeof request, .tell = tell, .user = &job};
    unsigned long long address = 0;
    PyObject *settings = NULL;
    PyObject *options = NULL;
    PyObject *features = NULL;
    if (!PyArg_ParseTuple(arguments, "KsyyO!O!O", &address, &request.operation, &request.input,
                          &request.output, &PyDict_Type, &settings, &PyDict_Type, &options,
                          &features)) {
        return NULL;
    }
    request.input = *request.input ? request.input : NULL;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ctypes gives an address as an integer
    __typeof__(vicinal_run_job) *run = (__typeof__(run))(uintptr_t)address;
    job.news = PyList_New(0);
    const bool ok =
        py_call_begin(&job.call, settings, NULL) && job.news &&
        take_options(&job.call, options, &request) &&
        (features == Py_None || (request.features = py_take_features(&job.call, features))) &&
        (py_release_gil(&job.call), py_report(&job.call, run(job.call.context, &request)));
    py_call_end(&job.call);
    if (!ok) {
        Py_CLEAR(job.news);
    }
    return job.news;
}
