/* Runs a call on contours: it checks the batches, moves them to where the work runs, delivers the
 * result, and verifies it. */
#include "ops/contours/call.h"

#include "base/cell.h"
#include "engine/cuda/gpu.h"
#include "engine/dispatch.h"

#include <vicinal/system.h>

#define MOST_LENGTH ((int64_t)1 << 40)

enum { X, Y, OFFSETS, COUNTS, INDEX, LEFT, RIGHT, PARENT, LAYER, CLOSED, FEATURE, VALUE, ARRAYS };

typedef struct array {
    const char *name;
    char *data;
    int64_t count, size; /* of its elements */
} array;

static array array_of(const vicinal_contours *c, int which) {
    const int64_t coordinate = vc_type_size(c->type);
    const int64_t offset = vc_type_size(c->offset_type);
    const array arrays[ARRAYS] = {{"x", c->x, c->y ? c->length : 2 * c->length, coordinate},
                                  {"y", c->y, c->length, coordinate},
                                  {"offsets", c->offsets, c->count + 1, offset},
                                  {"counts", c->counts, c->count, offset},
                                  {"index", (char *)c->index, c->length, sizeof *c->index},
                                  {"left", (char *)c->left, c->length, sizeof *c->left},
                                  {"right", (char *)c->right, c->length, sizeof *c->right},
                                  {"parent", (char *)c->parent, c->count, sizeof *c->parent},
                                  {"layer", (char *)c->layer, c->count, sizeof *c->layer},
                                  {"closed", (char *)c->closed, c->count, sizeof *c->closed},
                                  {"feature", (char *)c->feature, c->count, sizeof *c->feature},
                                  {"value", c->value_type ? c->value : NULL, c->count,
                                   c->value_type ? vc_type_size(c->value_type) : 1}};
    return arrays[which];
}

/* With counts, an input has no last offset. */
static size_t bytes_of(const vicinal_contours *c, int which, bool is_input) {
    const array a = array_of(c, which);
    return a.data ? (size_t)((a.count - (is_input && which == OFFSETS && c->counts)) * a.size) : 0;
}

static const vicinal_contours defaults = {
    .size = sizeof defaults, .type = VICINAL_INT32, .offset_type = VICINAL_INT64};

void vicinal_contours_defaults(vicinal_contours *contours, size_t size) {
    vc_give_options(contours, size, &defaults, sizeof defaults);
}

static vicinal_status take_struct(vicinal_context *context, const char *name,
                                  const vicinal_contours *given, vicinal_contours *taken) {
    *taken = defaults;
    if (!given || given->size < offsetof(vicinal_contours, closed)) {
        return VC_BAD_ARGUMENT(context, "%s %s", name, given ? "was not initialized" : "is NULL");
    }
    VC_TRY(vc_take_options(context, name, taken, sizeof *taken, given));
    if (taken->offset_type != VICINAL_INT32 && taken->offset_type != VICINAL_INT64) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "the offsets of %s must be int32 or int64",
                       name);
    }
    return taken->place >= VICINAL_HOST ? VICINAL_OK
                                        : VC_BAD_ARGUMENT(context, "%s has an unknown place", name);
}

static vicinal_status check_arrays(vicinal_context *context, const vicinal_contours *c) {
    if (c->y && !c->x) {
        return VC_BAD_ARGUMENT(context, "y is given without x");
    }
    for (int i = 0; i < ARRAYS; i++) {
        const array a = array_of(c, i);
        if ((uintptr_t)a.data % (size_t)a.size) {
            return VC_BAD_ARGUMENT(context, "%s is not aligned", a.name);
        }
        if (a.data && a.count && c->place != VICINAL_HOST) {
            VC_TRY(vc_gpu_check_memory(context, c->place - 1, a.name, a.data));
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_take_contours(vicinal_context *context, const vicinal_contours *given,
                                vicinal_contours *taken) {
    VC_TRY(take_struct(context, "contours", given, taken));
    if (taken->type != VICINAL_INT32 && taken->type != VICINAL_FLOAT64) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "points must be int32 or float64");
    }
    if ((uint64_t)taken->count > MOST_LENGTH || (uint64_t)taken->length > MOST_LENGTH) {
        return VC_BAD_ARGUMENT(context, "count and length must be from 0 to 2^40");
    }
    if ((taken->length && !taken->x) || (taken->count && !taken->offsets)) {
        return VC_BAD_ARGUMENT(context, "contours has no %s", taken->x ? "offsets" : "points");
    }
    if ((unsigned)taken->value_type > VICINAL_FLOAT64) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "the values of contours must be real");
    }
    taken->is_open = taken->is_open != 0;
    taken->closed = taken->is_open ? taken->closed : NULL;
    taken->value_type = taken->value ? taken->value_type : 0;
    taken->left = taken->right = NULL;
    return VICINAL_OK;
}

vicinal_status vc_lay_out(vicinal_context *context, int place, int store, vicinal_contours *batch) {
    size_t starts[ARRAYS];
    size_t bytes = 0;
    char *memory = NULL;
    for (int i = 0; i < ARRAYS; i++) {
        starts[i] = vc_take_room(&bytes, (int64_t)bytes_of(batch, i, false));
    }
    VC_TRY(vc_store_reserve(context, place, store, bytes, &memory));
    void *at[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) {
        at[i] = array_of(batch, i).data ? memory + starts[i] : NULL;
    }
    batch->place = place;
    batch->x = at[X], batch->y = at[Y], batch->offsets = at[OFFSETS], batch->counts = at[COUNTS];
    batch->index = at[INDEX], batch->left = at[LEFT], batch->right = at[RIGHT];
    batch->parent = at[PARENT], batch->layer = at[LAYER], batch->closed = at[CLOSED];
    batch->feature = at[FEATURE], batch->value = at[VALUE];
    return VICINAL_OK;
}

static vicinal_status copy_arrays(vicinal_context *context, const vicinal_contours *to,
                                  const vicinal_contours *from, bool is_input) {
    for (int i = 0; i < ARRAYS; i++) {
        VC_TRY(vc_copy_bytes(context, to->place, array_of(to, i).data, from->place,
                             array_of(from, i).data, bytes_of(from, i, is_input)));
    }
    return VICINAL_OK;
}

/* Copies a batch into a store at `place`, unless it lies at that place already. */
static vicinal_status bring(vicinal_context *context, int place, int store, bool is_input,
                            vicinal_contours *batch) {
    const vicinal_contours from = *batch;
    if (from.place == place) {
        return VICINAL_OK;
    }
    VC_TRY(vc_lay_out(context, place, store, batch));
    return copy_arrays(context, batch, &from, is_input);
}

struct vc_result {
    const vc_engine *engine;
    const vc_contour_call *call;
    vicinal_contours *callers; /* the caller's result; NULL for the reference's, when verifying */
    vicinal_contours wanted;   /* the caller's arrays */
    vicinal_contours made; /* the arrays that the work fills: the caller's, or copies in a store */
};

static bool overlap(const vicinal_contours *input, const vicinal_contours *result) {
    bool found = false;
    for (int i = 0; input && input->place == result->place && i <= INDEX; i++) {
        const uintptr_t from = (uintptr_t)array_of(input, i).data;
        const size_t bytes = bytes_of(input, i, true);
        for (int j = 0; bytes && j < ARRAYS; j++) {
            const uintptr_t to = (uintptr_t)array_of(result, j).data;
            const size_t room = bytes_of(result, j, false);
            found |= room && from < to + room && to < from + bytes;
        }
    }
    return found;
}

static bool has_room(const vicinal_contours *c) {
    return c->count <= c->contour_room && c->length <= c->point_room;
}

static void set_shape(vicinal_contours *c, const vicinal_contours *shape) {
    c->count = shape->count;
    c->length = shape->length;
    c->type = shape->type;
    c->is_open = shape->is_open;
    if (c->size >= sizeof *c) {
        c->value_type = shape->value_type;
        c->are_polygons = shape->are_polygons;
    }
}

static vicinal_status ask_caller(vicinal_context *context, vc_result *result,
                                 const vicinal_contours *shape) {
    vicinal_contours *callers = result->callers;
    const int place = callers->place;
    set_shape(callers, shape);
    if (callers->offset_type == VICINAL_INT32 && shape->length > INT32_MAX) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "the offsets of %lld points must be int64",
                       (long long)shape->length);
    }
    if (callers->reserve && (!has_room(callers) || (!callers->x && !callers->offsets)) &&
        !callers->reserve(callers->user, callers)) {
        return VC_FAIL(context, VICINAL_ERROR_MEMORY,
                       "out of memory: the result has %lld contours and %lld points",
                       (long long)shape->count, (long long)shape->length);
    }
    vicinal_contours *wanted = &result->wanted;
    VC_TRY(take_struct(context, "result", callers, wanted));
    wanted->size = sizeof *wanted;
    set_shape(wanted, shape);
    if (!has_room(wanted)) {
        return VC_FAIL(context, VICINAL_ERROR_ROOM,
                       "result needs room for %lld contours and %lld points",
                       (long long)shape->count, (long long)shape->length);
    }
    if (wanted->place != place) {
        return VC_BAD_ARGUMENT(context, "reserve must not change the result's place");
    }
    if (overlap(result->call->input, wanted)) {
        return VC_BAD_ARGUMENT(context, "result must not share memory with contours");
    }
    VC_TRY(check_arrays(context, wanted));
    if (result->call->input) {
        wanted->parent = wanted->layer = wanted->feature = NULL; /* see pass_on */
        wanted->value = wanted->closed = NULL;
    }
    return VICINAL_OK;
}

vicinal_status vc_claim(vc_result *result, const vicinal_contours *shape,
                        vicinal_contours *arrays) {
    const vc_engine *engine = result->engine;
    vicinal_contours whole = *shape;
    whole.value_type = result->call->input ? result->call->input->value_type : shape->value_type;
    VC_TRY(result->callers ? ask_caller(engine->context, result, &whole) : VICINAL_OK);
    result->made = result->wanted;
    set_shape(&result->made, &whole);
    if (!result->callers || engine->place != result->wanted.place) {
        VC_TRY(vc_lay_out(engine->context, engine->place,
                          result->callers ? VC_RESULT_STORE : VC_EXPECTED_STORE, &result->made));
    }
    *arrays = result->made;
    return VICINAL_OK;
}

static vicinal_status compute(const vc_engine *engine, vc_result *result) {
    const vc_contour_call *call = result->call;
    vicinal_contours input = defaults;
    result->engine = engine;
    if (call->input) {
        input = *call->input;
        VC_TRY(check_arrays(engine->context, &input));
        input.parent = input.feature = input.value = NULL;
        VC_TRY(bring(engine->context, engine->place, VC_INPUT_STORE, true, &input));
    }
    return call->run(engine, call->plan, &input, result);
}

static vicinal_status compute_and_deliver(const vc_engine *engine, vc_result *result) {
    VC_TRY(compute(engine, result));
    return result->made.place == result->wanted.place
               ? VICINAL_OK
               : copy_arrays(engine->context, &result->wanted, &result->made, false);
}

typedef struct running {
    vicinal_context *context;
    int place;
    vc_result *result;
} running;

static vicinal_status run_with(vc_gpu *gpu, const void *argument) {
    const running *r = argument;
    const vc_engine engine = {r->context, r->place, gpu, r->context->device == VC_DEVICE_REFERENCE};
    return compute_and_deliver(&engine, r->result);
}

static vicinal_status run_on(vicinal_context *context, int side, const void *argument) {
    const running r = {context, side, ((const running *)argument)->result};
    return side == VICINAL_HOST ? run_with(NULL, &r) : vc_gpu_run(context, side - 1, run_with, &r);
}

/* The reference computes the whole result again. */
static vicinal_status verify(vicinal_context *context, const vc_result *result) {
    const vc_engine engine = {context, VICINAL_HOST, NULL, true};
    const vicinal_report *report = vicinal_context_report(context);
    vicinal_contours found = result->wanted;
    vc_result expected = {.call = result->call, .wanted = found};
    context->part = (vc_part){1, 0};
    VC_TRY(bring(context, VICINAL_HOST, VC_FETCHED_STORE, false, &found));
    VC_TRY(compute(&engine, &expected));
    if (found.count != expected.made.count || found.length != expected.made.length) {
        return VC_FAIL(context, VICINAL_ERROR_MISMATCH,
                       "verify failed: %s on %s gave %lld contours with %lld points, the "
                       "reference %lld with %lld",
                       report->kernel, report->device, (long long)found.count,
                       (long long)found.length, (long long)expected.made.count,
                       (long long)expected.made.length);
    }
    for (int i = 0; i < ARRAYS; i++) {
        const array a = array_of(&found, i);
        const char *other = array_of(&expected.made, i).data;
        for (int64_t at = 0; a.data && at < a.count; at++) {
            if (memcmp(a.data + at * a.size, other + at * a.size, (size_t)a.size) != 0) {
                return VC_FAIL(context, VICINAL_ERROR_MISMATCH,
                               "verify failed: %s on %s differs from the reference in %s[%lld]",
                               report->kernel, report->device, a.name, (long long)at);
            }
        }
    }
    context->report.verified = found.length;
    return VICINAL_OK;
}

/* Simplifying and evolving keep every contour, so what the result says of each is the input's. */
static vicinal_status pass_on(vicinal_context *context, const vicinal_contours *input,
                              const vicinal_contours *result, int which) {
    char *to = array_of(result, which).data;
    const char *from = array_of(input, which).data;
    const size_t bytes = bytes_of(result, which, false);
    if (!bytes || to == from) {
        return VICINAL_OK;
    }
    if (from) {
        return vc_copy_bytes(context, result->place, to, input->place, from, bytes);
    }
    char *filled = NULL;
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_FETCHED_STORE, bytes, &filled));
    memset(filled, which == PARENT ? 0xff : which == CLOSED && !input->is_open, bytes);
    for (int64_t i = 0; which == FEATURE && i < result->count; i++) {
        ((int64_t *)filled)[i] = i;
    }
    return vc_copy_bytes(context, result->place, to, VICINAL_HOST, filled, bytes);
}

vicinal_status vc_run_contours(vicinal_context *context, const vc_contour_call *call,
                               vicinal_contours *result) {
    vc_result making = {.call = call, .callers = result};
    VC_TRY(take_struct(context, "result", result, &making.wanted));
    if (vc_min(call->place, result->place) != VICINAL_HOST && call->place != result->place) {
        return VC_BAD_ARGUMENT(context, "the input and result lie on different GPUs");
    }
    const running argument = {.result = &making};
    const double saved = vc_seconds_saved(context, call->cpu_cost, call->bytes);
    const vc_job job = {
        (int)vc_max(call->place, result->place), saved, saved, false, run_on, &argument};
    const vc_device device = context->device;
    context->device = call->needs_host && device != VC_DEVICE_REFERENCE ? VC_DEVICE_CPU : device;
    const vicinal_status status = vc_dispatch(context, &job);
    context->device = device;
    VC_TRY(status);
    vicinal_contours passed;
    VC_TRY(call->input ? take_struct(context, "result", result, &passed) : VICINAL_OK);
    for (int which = PARENT; call->input && which < ARRAYS; which++) {
        VC_TRY(pass_on(context, call->input, &passed, which));
    }
    return context->verify ? verify(context, &making) : VICINAL_OK;
}
