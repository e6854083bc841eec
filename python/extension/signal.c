/* The analytic signal and what follows from it. */
#include "extension.h"

#include <math.h>

/* Leaves *value as it is for None. NaN would stand for None in the library, so it is refused. */
static bool take_optional(const char *name, PyObject *object, double *value) {
    if (object != Py_None && py_take_real(name, object, value) && isnan(*value)) {
        PyErr_Format(PyExc_ValueError, "%s must be a number, not NaN", name);
    }
    return !PyErr_Occurred();
}

/* The library takes 0 for None. */
static bool refuse_zero(const char *name, PyObject *object, bool is_zero) {
    if (object != Py_None && is_zero) {
        PyErr_Format(PyExc_ValueError, "%s must be positive, or None, not %R", name, object);
    }
    return !PyErr_Occurred();
}

/* `object` is (taps, beta, border, conjugate, fs, low, high). */
static bool take_transform(py_call *call, PyObject *object, int axis, vicinal_hilbert_options *o) {
    PyObject *taps = NULL;
    PyObject *beta = NULL;
    PyObject *border = NULL;
    PyObject *fs = NULL;
    PyObject *band[2] = {NULL};
    vicinal_hilbert_defaults(o, sizeof *o);
    o->axis = (vicinal_axis)axis;
    return PyArg_ParseTuple(object, "OOOpOOO", &taps, &beta, &border, &o->conjugate, &fs, &band[0],
                            &band[1]) &&
           (taps == Py_None || py_take_integer("taps", taps, &o->taps)) &&
           refuse_zero("taps", taps, o->taps == 0) && py_take_real("beta", beta, &o->beta) &&
           PY_CHOICE(call, "border", border, vicinal_parse_border, &o->border) &&
           take_optional("fs", fs, &o->fs) && refuse_zero("fs", fs, o->fs == 0) &&
           take_optional("band", band[0], &o->band_low) &&
           take_optional("band", band[1], &o->band_high);
}

typedef struct signal_call {
    py_call call;
    py_grids grids;
    vicinal_hilbert_options options;
    PyObject *more[4];
} signal_call;

/* The arguments are settings, x, mask, out, nodata, axis, transform, and up to four more. */
static bool begin(signal_call *s, PyObject *arguments) {
    PyObject *transform = NULL;
    int axis = 0;
    const vicinal_view *mask = NULL;
    vicinal_number nodata;
    py_grids *g = &s->grids;
    s->call.context = NULL;
    s->call.array_count = 0;
    if (!PyArg_ParseTuple(arguments, "OOOOOiO|OOOO", &g->settings, &g->input, &g->mask, &g->out,
                          &g->nodata, &axis, &transform, &s->more[0], &s->more[1], &s->more[2],
                          &s->more[3]) ||
        !py_begin_grids(&s->call, g, &mask, &nodata) ||
        !take_transform(&s->call, transform, axis, &s->options)) {
        return false;
    }
    s->options.mask = mask;
    s->options.nodata = nodata;
    return true;
}

typedef vicinal_status plain_operation(vicinal_context *, const vicinal_view *,
                                       const vicinal_view *, const vicinal_hilbert_options *);

static PyObject *run_plain(PyObject *arguments, plain_operation *operation) {
    signal_call s;
    const bool ok =
        begin(&s, arguments) && PY_RUN(&s.call, operation(s.call.context, s.grids.input_view,
                                                          s.grids.out_view, &s.options));
    return py_call_finish(&s.call, ok);
}

PyObject *py_hilbert(PyObject *module, PyObject *arguments) {
    (void)module;
    return run_plain(arguments, vicinal_hilbert);
}

PyObject *py_envelope(PyObject *module, PyObject *arguments) {
    (void)module;
    return run_plain(arguments, vicinal_envelope);
}

PyObject *py_demodulate(PyObject *module, PyObject *arguments) {
    (void)module;
    signal_call s = {.more = {Py_None, Py_None, Py_None}};
    double fc = 0;
    int64_t decimation = 1;
    const bool ok =
        begin(&s, arguments) && py_take_real("fc", s.more[0], &fc) &&
        py_take_integer("decimation", s.more[1], &decimation) &&
        py_take_real("t0", s.more[2], &s.options.t0) &&
        PY_RUN(&s.call, vicinal_demodulate(s.call.context, s.grids.input_view, s.grids.out_view, fc,
                                           decimation, &s.options));
    return py_call_finish(&s.call, ok);
}

/* A total, or the bytes of a float64 for each sample. */
static bool take_gain(PyObject *object, vicinal_bmode_options *o) {
    if (!PyByteArray_Check(object)) {
        return take_optional("gain", object, &o->gain);
    }
    o->gains = (const double *)PyByteArray_AsString(object);
    o->gain_count = PyByteArray_Size(object) / (Py_ssize_t)sizeof(double);
    return true;
}

static bool take_input(py_call *call, PyObject *object, vicinal_bmode_options *o) {
    return object == Py_None ||
           PY_CHOICE(call, "input", object, vicinal_parse_bmode_input, &o->input);
}

PyObject *py_bmode(PyObject *module, PyObject *arguments) {
    (void)module;
    signal_call s = {.more = {Py_None, Py_None, Py_None, Py_None}};
    vicinal_bmode_options o;
    vicinal_bmode_defaults(&o, sizeof o);
    const bool ok =
        begin(&s, arguments) && py_take_real("dynamic_range", s.more[0], &o.dynamic_range) &&
        take_gain(s.more[1], &o) && take_optional("reference", s.more[2], &o.reference) &&
        take_input(&s.call, s.more[3], &o) &&
        PY_RUN(&s.call,
               vicinal_bmode(s.call.context, s.grids.input_view, s.grids.out_view, &s.options, &o));
    return py_call_finish(&s.call, ok);
}

/* Its `out` is None, and its further arguments are gain and input. It also gives whether the
 * samples are surely RF. */
PyObject *py_bmode_peak(PyObject *module, PyObject *arguments) {
    (void)module;
    signal_call s = {.more = {Py_None, Py_None}};
    vicinal_bmode_options o;
    double peak = 0;
    vicinal_bmode_input found = VICINAL_INPUT_UNSAID;
    vicinal_bmode_defaults(&o, sizeof o);
    const bool ok =
        begin(&s, arguments) && take_gain(s.more[0], &o) && take_input(&s.call, s.more[1], &o) &&
        (o.input || PY_RUN(&s.call, vicinal_bmode_survey(s.call.context, s.grids.input_view,
                                                         &s.options, &found))) &&
        PY_RUN(&s.call,
               vicinal_bmode_peak(s.call.context, s.grids.input_view, &s.options, &o, &peak));
    py_call_end(&s.call);
    return ok ? Py_BuildValue("dN", peak, PyBool_FromLong(found == VICINAL_INPUT_RF)) : NULL;
}

PyObject *py_passband(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *transform = NULL;
    PyObject *given = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &transform, &given)) {
        return NULL;
    }
    py_call call;
    vicinal_hilbert_options o;
    double tolerance = 0;
    double low = 0;
    double high = 0;
    const bool ok =
        py_call_begin(&call, NULL) && take_transform(&call, transform, 0, &o) &&
        py_take_real("tolerance", given, &tolerance) &&
        py_check(&call, vicinal_hilbert_passband(call.context, &o, tolerance, &low, &high));
    py_call_end(&call);
    return ok ? Py_BuildValue("dd", low, high) : NULL;
}

PyObject *py_signal_types(PyObject *module, PyObject *arguments) {
    (void)module, (void)arguments;
    PyObject *types = PyDict_New();
    for (vicinal_type type = VICINAL_BOOL; types && vicinal_type_name(type); type++) {
        PyObject *pair = Py_BuildValue("ss", vicinal_type_name(vicinal_envelope_type(type)),
                                       vicinal_type_name(vicinal_hilbert_type(type)));
        if (!pair || PyDict_SetItemString(types, vicinal_type_name(type), pair) != 0) {
            Py_CLEAR(types);
        }
        Py_XDECREF(pair);
    }
    return types;
}

/* `object` is (axis, sample_spacing, line_spacing, angle, radius, pixel). */
static bool take_probe(PyObject *object, vicinal_probe *p) {
    PyObject *given[5] = {NULL};
    int axis = 0;
    vicinal_probe_defaults(p, sizeof *p);
    const bool ok = PyArg_ParseTuple(object, "iOOOOO", &axis, &given[0], &given[1], &given[2],
                                     &given[3], &given[4]) &&
                    py_take_real("sample_spacing", given[0], &p->sample_spacing) &&
                    take_optional("line_spacing", given[1], &p->line_spacing) &&
                    take_optional("angle", given[2], &p->angle) &&
                    py_take_real("radius", given[3], &p->radius) &&
                    take_optional("pixel", given[4], &p->pixel) &&
                    refuse_zero("pixel", given[4], p->pixel == 0);
    p->axis = (vicinal_axis)axis;
    return ok;
}

PyObject *py_scan_shape(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *object = NULL;
    long long given[2] = {0};
    if (!PyArg_ParseTuple(arguments, "OLL", &object, &given[0], &given[1])) {
        return NULL;
    }
    py_call call;
    vicinal_probe probe;
    int64_t rows = 0;
    int64_t cols = 0;
    double pixel = 0;
    double depth = 0;
    double lateral = 0;
    const bool ok = py_call_begin(&call, NULL) && take_probe(object, &probe) &&
                    py_check(&call, vicinal_scan_shape(call.context, &probe, given[0], given[1],
                                                       &rows, &cols, &pixel)) &&
                    py_check(&call, vicinal_scan_origin(call.context, &probe, given[0], given[1],
                                                        &depth, &lateral));
    py_call_end(&call);
    return ok ? Py_BuildValue("(LL)d(dd)", (long long)rows, (long long)cols, pixel, depth, lateral)
              : NULL;
}

PyObject *py_scan_convert(PyObject *module, PyObject *arguments) {
    (void)module;
    py_grids g;
    PyObject *object = NULL;
    PyObject *fill = NULL;
    if (!PyArg_ParseTuple(arguments, "OOOOOOO", &g.settings, &g.input, &g.mask, &g.out, &g.nodata,
                          &object, &fill)) {
        return NULL;
    }
    py_call call;
    vicinal_probe probe;
    const vicinal_view *mask = NULL;
    vicinal_number nodata = {VICINAL_NUMBER_NONE, {0}};
    const bool ok = py_begin_grids(&call, &g, &mask, &nodata) && take_probe(object, &probe) &&
                    (fill == Py_None || py_take_real("fill", fill, &probe.fill));
    probe.mask = mask;
    probe.nodata = nodata;
    return py_call_finish(
        &call,
        ok && PY_RUN(&call, vicinal_scan_convert(call.context, g.input_view, g.out_view, &probe)));
}
