/* A user's own rule. */
#include "extension.h"

#include <stdio.h>

static bool check_count(const char *what, PyObject *list, Py_ssize_t most) {
    if (PyList_Size(list) > most) {
        PyErr_Format(PyExc_ValueError, "a rule takes at most %zd %s", most, what);
    }
    return !PyErr_Occurred();
}

/* Each is (name, cells, mask, nodata). */
static bool take_inputs(py_call *call, PyObject *list, vicinal_rule_input *inputs) {
    bool ok = check_count("inputs", list, VICINAL_RULE_MAX_INPUTS);
    for (Py_ssize_t i = 0; ok && i < PyList_Size(list); i++) {
        vicinal_rule_input *input = &inputs[i];
        PyObject *given[4] = {NULL};
        ok = PyArg_ParseTuple(PyList_GetItem(list, i), "OOOO", &given[0], &given[1], &given[2],
                              &given[3]) &&
             (given[0] == Py_None || py_take_text("an input's name", given[0], &input->name)) &&
             py_take_array(call, input->name ? input->name : "a", given[1], false, &input->cells) &&
             py_take_array(call, "mask", given[2], false, &input->mask) &&
             py_take_number("nodata", given[3], &input->nodata);
    }
    return ok;
}

static bool take_params(PyObject *list, vicinal_rule_param *params) {
    bool ok = check_count("params", list, VICINAL_RULE_MAX_PARAMS);
    for (Py_ssize_t i = 0; ok && i < PyList_Size(list); i++) {
        PyObject *name = NULL;
        PyObject *value = NULL;
        char blamed[100];
        ok = PyArg_ParseTuple(PyList_GetItem(list, i), "OO", &name, &value) &&
             py_take_text("each name in params", name, &params[i].name);
        snprintf(blamed, sizeof blamed, "params['%.80s']", ok ? params[i].name : "");
        ok = ok && py_take_real(blamed, value, &params[i].value);
    }
    return ok;
}

static PyObject *give_number(vicinal_number number) {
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

/* When an integer result that has no NoData gets a spare value for one. */
enum { SPARE_NEVER, SPARE_IF_SPREADING, SPARE_ALWAYS };

static bool spreads(const char *source, const vicinal_apply_options *options) {
    const char *names[VICINAL_RULE_MAX_INPUTS] = {options->name};
    for (size_t i = 0; i < options->more_count; i++) {
        names[1 + i] = options->more_inputs[i].name;
    }
    return options->missing == VICINAL_MISSING_AUTO
               ? !vicinal_rule_handles_missing(source, names, 1 + options->more_count)
               : options->missing == VICINAL_MISSING_SPREAD;
}

/* Gives the result's NoData and None; or None and the complaint, if the result has a missing cell
 * that it cannot mark. */
static PyObject *run(py_call *call, const vicinal_view *input, const vicinal_view *out,
                     const char *source, int64_t radius, vicinal_apply_options *options,
                     int spare) {
    vicinal_number nodata = vicinal_apply_result_nodata(input->type, out->type, options->nodata,
                                                        options->result_nodata);
    if (!nodata.kind &&
        (spare == SPARE_ALWAYS || (spare == SPARE_IF_SPREADING && spreads(source, options)))) {
        nodata = options->result_nodata = vicinal_apply_spare_nodata(out->type);
    }
    call->thread = PyEval_SaveThread();
    const vicinal_status status = vicinal_apply(call->context, input, out, source, radius, options);
    const bool is_unmarked = status == VICINAL_ERROR_ROOM;
    if (!py_regain_gil(call, is_unmarked ? VICINAL_OK : status)) {
        return NULL;
    }
    return Py_BuildValue("Nz", give_number(nodata),
                         is_unmarked ? vicinal_context_error(call->context) : NULL);
}

PyObject *py_apply(PyObject *module, PyObject *arguments) {
    (void)module;
    struct {
        PyObject *settings, *inputs, *out, *source, *radius[2], *border, *counts[3], *seed, *params,
            *missing, *nodata, *result_mask;
        int saturates, spare;
    } g;
    if (!PyArg_ParseTuple(arguments, "OO!OO(OO)O(OOO)OO!(OpO)(iO)", &g.settings, &PyList_Type,
                          &g.inputs, &g.out, &g.source, &g.radius[0], &g.radius[1], &g.border,
                          &g.counts[0], &g.counts[1], &g.counts[2], &g.seed, &PyList_Type,
                          &g.params, &g.missing, &g.saturates, &g.nodata, &g.spare,
                          &g.result_mask)) {
        return NULL;
    }
    py_call call;
    vicinal_rule_input inputs[VICINAL_RULE_MAX_INPUTS] = {{0}};
    vicinal_rule_param params[VICINAL_RULE_MAX_PARAMS];
    vicinal_apply_options options;
    const vicinal_view *out = NULL;
    const char *source = NULL;
    int64_t radius = 0;
    PyObject *outcome = NULL;
    vicinal_apply_defaults(&options, sizeof options);
    if (py_call_begin(&call, g.settings) && take_inputs(&call, g.inputs, inputs) &&
        py_take_array(&call, "out", g.out, true, &out) &&
        py_take_array(&call, "mask", g.result_mask, true, &options.result_mask) &&
        py_take_text("source", g.source, &source) &&
        py_take_integer("radius", g.radius[0], &options.radius_rows) &&
        py_take_integer("radius", g.radius[1], &radius) &&
        PY_CHOICE(&call, "border", g.border, vicinal_parse_border, &options.border) &&
        PY_CHOICE(&call, "missing", g.missing, vicinal_parse_missing, &options.missing) &&
        py_take_integer("steps", g.counts[0], &options.steps) &&
        py_take_integer("first_step", g.counts[1], &options.first_step) &&
        py_take_integer("first_layer", g.counts[2], &options.first_layer) &&
        py_take_seed(g.seed, &options.seed) && take_params(g.params, params) &&
        py_take_number("result_nodata", g.nodata, &options.result_nodata)) {
        options.radius_rows -= options.radius_rows == -1; /* which would mean none was given */
        options.saturate = g.saturates;
        options.params = params;
        options.param_count = (size_t)PyList_Size(g.params);
        options.name = inputs[0].name;
        options.mask = inputs[0].mask;
        options.nodata = inputs[0].nodata;
        options.more_inputs = inputs + 1;
        options.more_count = (size_t)PyList_Size(g.inputs) - 1;
        outcome = run(&call, inputs[0].cells, out, source, radius, &options, g.spare);
    }
    py_call_end(&call);
    return outcome;
}
