/* Describing, surveying and computing any operation, whose options are looked up in a dict. */
#include "extension.h"

#define MOST_OPERATIONS 64
#define TYPE_COUNT (VICINAL_COMPLEX128 + 1)

static py_operation known[MOST_OPERATIONS];
static PyObject *numbers; /* of the operations, by their names */
static PyObject *names_key, *state_key, *slabs_key;
static PyObject *type_names[TYPE_COUNT]; /* None for no type */

static bool set_item(PyObject *dict, const char *key, PyObject *value) {
    const bool ok = value && PyDict_SetItemString(dict, key, value) == 0;
    Py_XDECREF(value);
    return ok;
}

/* Gives (whether it reads lines, the default of each option as text or None). */
static PyObject *learn(const vicinal_operation *about, py_operation *operation) {
    PyObject *defaults = PyDict_New();
    operation->about = about;
    bool ok = (operation->slots = PyDict_New());
    for (int i = 0; ok && i < PY_SETTINGS; i++) {
        ok = set_item(operation->slots, py_setting_names[i], PyLong_FromLong(PY_MOST_OPTIONS + i));
    }
    if (!ok) {
        Py_CLEAR(defaults);
    }
    for (int i = 0; defaults && i < PY_MOST_OPTIONS && vicinal_option_at(about, i); i++) {
        char text[64];
        operation->rows[operation->count++] = vicinal_option_at(about, i);
        const char *name = operation->rows[i]->name;
        PyObject *value =
            Py_BuildValue("z", vicinal_option_default(about, i, text, sizeof text) ? text : NULL);
        if (!set_item(defaults, name, value) ||
            !set_item(operation->slots, name, PyLong_FromLong(i))) {
            Py_CLEAR(defaults);
        }
    }
    return Py_BuildValue("NN", PyBool_FromLong(about->reading == VICINAL_READS_LINES), defaults);
}

bool py_prepare_operations(PyObject *module) {
    PyObject *all = PyDict_New();
    bool ok = all && (numbers = PyDict_New()) &&
              (names_key = PyUnicode_InternFromString("names")) &&
              (state_key = PyUnicode_InternFromString("state")) &&
              (slabs_key = PyUnicode_InternFromString("slabs"));
    for (int i = 0; ok && i < MOST_OPERATIONS && vicinal_operation_at(i); i++) {
        const vicinal_operation *about = vicinal_operation_at(i);
        ok = set_item(numbers, about->name, PyLong_FromLong(i)) &&
             set_item(all, about->name, learn(about, &known[i]));
    }
    for (int type = 0; ok && type < TYPE_COUNT; type++) {
        ok = (type_names[type] =
                  type ? PyUnicode_InternFromString(vicinal_type_name(type)) : Py_None);
    }
    PyObject *types = ok ? PyTuple_New(TYPE_COUNT - VICINAL_BOOL) : NULL;
    for (int type = VICINAL_BOOL; types && type < TYPE_COUNT; type++) {
        PyTuple_SetItem(types, type - VICINAL_BOOL, Py_NewRef(type_names[type]));
    }
    ok = types && PyModule_AddObjectRef(module, "operations", all) == 0 &&
         PyModule_AddObjectRef(module, "types", types) == 0;
    Py_XDECREF(types);
    Py_XDECREF(all);
    return ok;
}

const py_operation *py_find_operation(PyObject *name) {
    PyObject *number = PyDict_GetItem(numbers, name);
    if (!number) {
        PyErr_Format(PyExc_ValueError, "no operation is named %R", name);
    }
    return number ? &known[PyLong_AsLong(number)] : NULL;
}

/* The arguments that the three functions share. */
enum { OPERATION, GIVEN, STREAM, INPUTS, FLAGS, SHARED_ARGUMENTS };

/* Flags beside those of a request. */
enum { WANTS_TABLES = 256, FINISHES_ALL = 512 };

static bool take_inputs(py_request *r, const vicinal_operation *about, PyObject *list,
                        PyObject *names) {
    const Py_ssize_t count = PyList_Size(list);
    if (count > VICINAL_MAX_INPUTS) {
        PyErr_Format(PyExc_ValueError, "%s takes at most %d inputs", about->name,
                     VICINAL_MAX_INPUTS);
    }
    bool ok = !PyErr_Occurred();
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        vicinal_data *input = &r->inputs[r->request.input_count++];
        PyObject *item = PyList_GetItem(list, i);
        *input = (vicinal_data){0};
        ok = about->reading == VICINAL_READS_POINTS
                 ? py_take_placed_contours(&r->call, item, input)
                 : (input->grid = py_take_grid(&r->call, item, false)) != NULL;
        ok = ok &&
             (!names || py_take_text("each input's name", PyTuple_GetItem(names, i), &input->name));
    }
    return ok;
}

static bool take_state(py_call *call, PyObject *object, vicinal_state **state) {
    const Py_ssize_t size = PyBytes_Size(object);
    if (size < 0 || !(*state = py_allocate(call, 1, sizeof **state))) {
        return false;
    }
    memcpy(*state, PyBytes_AsString(object), size == sizeof **state ? sizeof **state : 0);
    return true;
}

bool py_begin_request(py_request *r, const py_operation *operation, PyObject *const slots[PY_SLOTS],
                      PyObject *stream, long flags) {
    if (!py_call_begin_with(&r->call, slots + PY_MOST_OPTIONS, stream) || !operation) {
        return false;
    }
    vicinal_request *request = &r->request;
    *request = (vicinal_request){sizeof *request, operation->about->name, r->inputs,
                                 .options = r->options, .flags = (uint32_t)(flags % WANTS_TABLES)};
    r->about = operation->about;
    r->given = Py_None;
    r->flags = flags;
    bool ok = true;
    for (int i = 0; ok && i < operation->count; i++) {
        ok = !slots[i] || slots[i] == Py_None ||
             py_take_option(&r->call, operation->rows[i]->name, operation->rows[i]->type, slots[i],
                            &r->options[request->option_count++]);
    }
    return ok;
}

static bool begin(py_request *r, PyObject *arguments) {
    PyObject *given[SHARED_ARGUMENTS] = {NULL};
    PyObject *slots[PY_SLOTS] = {NULL};
    bool ok = true;
    for (int i = 0; i < SHARED_ARGUMENTS; i++) {
        ok = ok && (given[i] = PyTuple_GetItem(arguments, i));
    }
    const py_operation *operation = ok ? py_find_operation(given[OPERATION]) : NULL;
    PyObject *key = NULL;
    PyObject *value = NULL;
    for (Py_ssize_t at = 0; operation && PyDict_Next(given[GIVEN], &at, &key, &value);) {
        PyObject *slot = PyDict_GetItem(operation->slots, key);
        if (slot) {
            slots[PyLong_AsLong(slot)] = value;
        }
    }
    if (!py_begin_request(r, operation, slots, operation ? given[STREAM] : NULL,
                          operation ? PyLong_AsLong(given[FLAGS]) : 0)) {
        return false;
    }
    r->given = given[GIVEN];
    PyObject *state = PyDict_GetItem(r->given, state_key);
    PyObject *slabs = PyDict_GetItem(r->given, slabs_key);
    return take_inputs(r, r->about, given[INPUTS], PyDict_GetItem(r->given, names_key)) &&
           (!slabs || (r->request.slabs = py_take_slabs(&r->call, slabs))) &&
           (!state || take_state(&r->call, state, &r->request.state));
}

/* Sets an item of a new tuple, which it drops if the item is NULL. */
static PyObject *put(PyObject *tuple, Py_ssize_t index, PyObject *item) {
    if (tuple && item) {
        PyTuple_SetItem(tuple, index, item);
        return tuple;
    }
    Py_XDECREF(tuple);
    Py_XDECREF(item);
    return NULL;
}

static PyObject *give_axes(const int64_t *values, const uint8_t *switches, int64_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (int64_t i = 0; i < count; i++) {
        tuple =
            put(tuple, i, values ? PyLong_FromLongLong(values[i]) : PyBool_FromLong(switches[i]));
    }
    return tuple;
}

static PyObject *give_warnings(const py_call *call) {
    const vicinal_report *report = vicinal_context_report(call->context);
    PyObject *tuple = PyTuple_New(report->warning_count);
    for (int64_t i = 0; i < report->warning_count; i++) {
        tuple = put(tuple, i, PyUnicode_FromString(report->warnings[i]));
    }
    return tuple;
}

/* What Python has made for a result. */
typedef struct py_output {
    PyObject *cells, *mask;
    bool may_be_missing;
} py_output;

/* make(index, shape, type) gives a NumPy array, or (an array, the same as py_take_grid takes it),
 * or for contours the function that reserves their arrays. */
static bool make_output(py_request *r, const vicinal_plan *plan, int index) {
    const vicinal_result *result = &plan->results[index];
    vicinal_data *out = &r->outputs[index];
    if (result->kind == VICINAL_KIND_TABLE) {
        return (out->table = py_allocate(&r->call, 1, sizeof *out->table));
    }
    PyObject *arguments = put(PyTuple_New(3), 0, PyLong_FromLong(index));
    arguments = put(arguments, 1, give_axes(plan->shape, NULL, plan->axis_count));
    arguments = put(arguments, 2, Py_NewRef(type_names[result->type]));
    PyObject *made = arguments ? py_hold(&r->call, PyObject_CallObject(r->make, arguments)) : NULL;
    Py_XDECREF(arguments);
    if (made && result->kind == VICINAL_KIND_CONTOURS) {
        const vicinal_data *first = r->inputs;
        return (out->contours = py_begin_contours(
                    &r->call, made, first->contours ? first->contours->place : first->grid->place));
    }
    const bool is_pair = made && PyTuple_CheckExact(made);
    r->made[index] =
        (py_output){is_pair ? PyTuple_GetItem(made, 0) : made, Py_None, result->may_be_missing};
    return made &&
           (out->grid = py_take_grid(&r->call, is_pair ? PyTuple_GetItem(made, 1) : made, true));
}

static bool make_mask(py_request *r, int index) {
    vicinal_grid *grid = r->outputs[index].grid;
    PyObject *numpy = py_hold(&r->call, PyImport_ImportModule("numpy"));
    PyObject *mask =
        numpy ? py_hold(&r->call,
                        PyObject_CallMethod(numpy, "zeros", "Ns",
                                            give_axes(grid->shape, NULL, grid->axis_count), "bool"))
              : NULL;
    const Py_buffer *buffer = mask ? py_hold_buffer(&r->call, mask, true) : NULL;
    r->made[index].mask = mask;
    grid->mask = buffer ? buffer->buf : NULL;
    return buffer;
}

static bool make_outputs(py_request *r, const vicinal_plan *plan) {
    r->output_count = (size_t)plan->result_count;
    for (int i = 0; r->about->outputs[i]; i++) {
        r->output_count -= r->about->outputs[i]->is_optional && !(r->flags & WANTS_TABLES);
    }
    bool ok = (r->outputs = py_allocate(&r->call, r->output_count, sizeof *r->outputs)) &&
              (r->made = py_allocate(&r->call, r->output_count, sizeof *r->made));
    for (size_t i = 0; ok && i < r->output_count; i++) {
        ok = make_output(r, plan, (int)i);
    }
    return ok;
}

bool py_give_output(py_request *r, PyObject *cells, vicinal_grid *grid) {
    r->output_count = 1;
    r->request.output_type = grid->type;
    if (!(r->outputs = py_allocate(&r->call, 1, sizeof *r->outputs)) ||
        !(r->made = py_allocate(&r->call, 1, sizeof *r->made))) {
        return false;
    }
    r->outputs->grid = grid;
    *r->made = (py_output){cells, Py_None, false};
    return true;
}

/* The GIL is held until this is called, so that a short call gives it up only once. */
static bool supply(void *user, const vicinal_plan *plan, vicinal_request *request) {
    py_request *r = user;
    bool asks_for_mask = false;
    bool ok = true;
    py_regain_gil(&r->call);
    for (int i = 0; ok && i < plan->result_count; i++) {
        asks_for_mask |= plan->results[i].needs_mask;
        ok = !plan->results[i].needs_mask || r->outputs[i].grid->mask || make_mask(r, i);
    }
    ok = ok && (asks_for_mask || !r->make || make_outputs(r, plan));
    request->outputs = r->outputs;
    request->output_count = r->output_count;
    py_release_gil(&r->call);
    return ok;
}

/* A grid goes through finish(index, array, NoData, whether a cell may be missing, mask), unless it
 * has nothing to state. */
static PyObject *give_result(const py_request *r, Py_ssize_t index, PyObject *finish) {
    const vicinal_data *out = &r->outputs[index];
    const py_output *made = &r->made[index];
    if (!out->grid) {
        return out->table ? py_give_table(out->table) : Py_NewRef(Py_None);
    }
    const vicinal_number nodata = out->grid->nodata;
    const bool is_nan = nodata.kind == VICINAL_NUMBER_REAL && nodata.as.real != nodata.as.real;
    const bool states = r->flags & VICINAL_TAKES_MASKS
                            ? made->mask != Py_None
                            : made->may_be_missing && nodata.kind && !is_nan;
    return finish && (states || (r->flags & FINISHES_ALL))
               ? PyObject_CallFunction(finish, "nONiO", index, made->cells, py_give_number(nodata),
                                       made->may_be_missing, made->mask)
               : Py_NewRef(made->cells);
}

/* The package tells the warnings, since it knows which frame to blame. */
static bool warn(const py_request *r) {
    if (vicinal_context_report(r->call.context)->warning_count == 0) {
        return true;
    }
    PyObject *module = PyImport_ImportModule("vicinal._call");
    PyObject *done =
        module ? PyObject_CallMethod(module, "warn", "NO", give_warnings(&r->call), r->given)
               : NULL;
    Py_XDECREF(module);
    Py_XDECREF(done);
    return done;
}

PyObject *py_run_request(py_request *r, PyObject *finish) {
    r->request.supply = supply;
    r->request.user = r;
    PyObject *results = py_report(&r->call, vicinal_call(r->call.context, &r->request)) && warn(r)
                            ? PyList_New((Py_ssize_t)r->output_count)
                            : NULL;
    for (Py_ssize_t i = 0; results && i < (Py_ssize_t)r->output_count; i++) {
        PyObject *result = give_result(r, i, finish);
        if (!result || PyList_SetItem(results, i, result) != 0) {
            Py_CLEAR(results);
        }
    }
    return results;
}

PyObject *py_compute(PyObject *module, PyObject *arguments) {
    (void)module;
    py_request r;
    const char *text = NULL;
    PyObject *finish =
        begin(&r, arguments) ? PyTuple_GetItem(arguments, SHARED_ARGUMENTS + 2) : NULL;
    PyObject *type = finish ? PyTuple_GetItem(arguments, SHARED_ARGUMENTS) : NULL;
    PyObject *results = NULL;
    if (type &&
        (type == Py_None ||
         (py_take_text("out", type, &text) &&
          py_check(&r.call, vicinal_parse_type(r.call.context, text, &r.request.output_type))))) {
        r.make = PyTuple_GetItem(arguments, SHARED_ARGUMENTS + 1);
        results = py_run_request(&r, finish);
    }
    py_call_end(&r.call);
    return results;
}

/* Gives the fields of vicinal._call.Plan. */
static PyObject *give_plan(const py_call *call, const vicinal_plan *plan) {
    const int64_t axes = plan->axis_count;
    PyObject *results = PyTuple_New(plan->result_count);
    for (int i = 0; i < plan->result_count; i++) {
        const vicinal_result *result = &plan->results[i];
        results = put(results, i,
                      Py_BuildValue("ONi", type_names[result->type], py_give_number(result->nodata),
                                    result->likeness));
    }
    return Py_BuildValue("iNNNNNNd(dd)NNiiii", plan->need, results,
                         give_axes(plan->shape, NULL, axes), give_axes(plan->steps, NULL, axes),
                         give_axes(plan->reach, NULL, axes), give_axes(NULL, plan->wraps, axes),
                         give_axes(NULL, plan->is_whole, axes), plan->pixel, plan->origin[0],
                         plan->origin[1], PyBool_FromLong(plan->is_geodesic), give_warnings(call),
                         plan->y_axis, plan->x_axis, plan->slab_axis, plan->slab_steps);
}

PyObject *py_describe(PyObject *module, PyObject *arguments) {
    (void)module;
    py_request r;
    const vicinal_plan *plan = NULL;
    const bool ok = begin(&r, arguments) &&
                    py_check(&r.call, vicinal_describe(r.call.context, &r.request, &plan));
    PyObject *outcome = ok ? give_plan(&r.call, plan) : NULL;
    py_call_end(&r.call);
    return outcome;
}

static PyObject *give_state(const vicinal_state *state) {
    return PyBytes_FromStringAndSize((const char *)state, sizeof *state);
}

PyObject *py_survey(PyObject *module, PyObject *arguments) {
    (void)module;
    py_request r;
    const bool ok =
        begin(&r, arguments) &&
        (py_release_gil(&r.call), py_report(&r.call, vicinal_survey(r.call.context, &r.request)));
    PyObject *outcome = ok ? give_state(r.request.state) : NULL;
    py_call_end(&r.call);
    return outcome;
}

PyObject *py_slab_step(PyObject *module, PyObject *arguments) {
    (void)module;
    py_request r;
    return py_call_finish(&r.call,
                          begin(&r, arguments) &&
                              (py_release_gil(&r.call),
                               py_report(&r.call, vicinal_slab_step(r.call.context, &r.request))));
}

/* This also ends the survey. */
PyObject *py_merge_states(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *name = NULL;
    PyObject *list = NULL;
    const py_operation *operation = PyArg_ParseTuple(arguments, "OO!", &name, &PyList_Type, &list)
                                        ? py_find_operation(name)
                                        : NULL;
    vicinal_state merged = {0};
    for (Py_ssize_t i = 0; operation && i < PyList_Size(list); i++) {
        vicinal_state other;
        if (PyBytes_Size(PyList_GetItem(list, i)) != sizeof other) {
            return PyErr_Format(PyExc_ValueError,
                                "each state must be the bytes that a survey gave");
        }
        memcpy(&other, PyBytes_AsString(PyList_GetItem(list, i)), sizeof other);
        merged.passes = other.passes;
        vicinal_merge_states(operation->about, &merged, &other);
    }
    vicinal_end_survey(&merged);
    return operation ? give_state(&merged) : NULL;
}
