#include "call/repeat.h"

#include "call/fold.h"
#include "call/parts.h"
#include "engine/accelerator.h"
#include "engine/cuda/gpu.h"
#include "engine/dispatch.h"

#define KEPT_CALLS 4
#define KEY_BYTES 1536

/* All that a plan depends on, as bytes. `size` passes KEY_BYTES if they cannot say it. */
typedef struct call_key {
    size_t size;
    char bytes[KEY_BYTES];
} call_key;

typedef struct kept_call {
    call_key request, output; /* a size of 0 marks an unused one */
    vicinal_plan plan;
    const char *method;
    vc_kept_launch launch;
} kept_call;

typedef struct vc_repeats {
    kept_call calls[KEPT_CALLS];
    int next;
    call_key request; /* of the call at hand */
    vc_kept_launch launch;
} vc_repeats;

VC_INLINE void put(call_key *key, const void *bytes, size_t size) {
    if (key->size + size <= KEY_BYTES) {
        memcpy(key->bytes + key->size, bytes, size);
    }
    key->size += size;
}

static void put_text(call_key *key, const char *text) {
    size_t size = key->size;
    for (; text && size < KEY_BYTES && (key->bytes[size] = *text); text++) {
        size++;
    }
    key->size = size;
    put(key, text ? "\0\1" : "\0\0", 2);
}

static void put_array(call_key *key, const vicinal_view *a) {
    const int64_t facts[] = {a->type,       a->place,      a->layers,        a->rows,
                             a->cols,       a->row_stride, a->col_stride,    a->layer_stride,
                             a->whole_rows, a->whole_cols, (int64_t)a->flags};
    const int64_t size = a->type == VICINAL_BOOL ? 1 : sizeof(double);
    const bool is_plain = (a->type == VICINAL_BOOL || a->type == VICINAL_FLOAT64) && a->data &&
                          a->place == VICINAL_HOST && a->layers == 1 &&
                          (uint64_t)(a->rows | a->cols) < KEY_BYTES &&
                          (!a->col_stride || a->col_stride == size) &&
                          (!a->row_stride || a->row_stride == a->cols * size);
    put(key, facts, sizeof facts);
    if (is_plain) {
        put(key, a->data, (size_t)(a->rows * a->cols * size));
    }
    key->size += is_plain ? 0 : KEY_BYTES;
}

// NOLINTNEXTLINE(misc-no-recursion): each level lengthens the key, which ends it
static void put_options(call_key *key, const vicinal_option *options, size_t count) {
    put(key, &count, sizeof count);
    key->size += count && !options ? KEY_BYTES : 0;
    for (size_t i = 0; options && i < count && key->size <= KEY_BYTES; i++) {
        const vicinal_option *o = &options[i];
        const char forms = (char)(4 * o->number.kind + 2 * (o->items != NULL) + (o->array != NULL));
        put_text(key, o->name);
        put_text(key, o->text);
        put(key, &forms, 1);
        if (o->number.kind) {
            put(key, &o->number.as, sizeof o->number.as);
        }
        if (o->items) {
            put_options(key, o->items, o->item_count);
        }
        if (o->array) {
            put_array(key, o->array);
        }
    }
}

/* A plain grid on a GPU states nothing but its layout and its NoData. */
static bool is_plain(const vicinal_grid *g) {
    return g && g->size == sizeof *g && g->place != VICINAL_HOST && g->shape &&
           g->axis_count >= 2 && g->axis_count <= 3 &&
           !(g->origins || g->wholes || g->roles || g->names || g->standard_names || g->units ||
             g->centers || g->mask || g->transform || g->latitudes || g->system ||
             g->holds_classes || g->packed_type || g->more_nodata->kind || g->valid_min.kind ||
             g->valid_max.kind || g->scale != 0);
}

static void put_layout(call_key *key, const vicinal_grid *g) {
    int64_t facts[] = {g->type,
                       g->place,
                       (int64_t)g->flags,
                       (intptr_t)g->data % VC_KEPT_ALIGNMENT,
                       g->strides != NULL,
                       -1,
                       -1,
                       -1,
                       0,
                       0,
                       0};
    for (int axis = 0; axis < g->axis_count; axis++) {
        facts[5 + axis] = g->shape[axis];
        facts[8 + axis] = g->strides ? g->strides[axis] : 0;
    }
    put(key, facts, sizeof facts);
}

static bool describe_request(const vicinal_context *context, const vicinal_request *r,
                             call_key *key) {
    const vicinal_grid *input = r->inputs->grid;
    const int64_t facts[] = {
        (int64_t)context->memory, r->flags,
        vc_output_type(r),        r->supply != NULL,
        input->nodata.kind,       input->nodata.kind ? input->nodata.as.integer : 0};
    key->size = 0;
    put(key, facts, sizeof facts);
    put_layout(key, input);
    put_text(key, r->operation);
    put_options(key, r->options, r->option_count);
    return key->size <= KEY_BYTES;
}

static bool describe_output(const vicinal_request *r, call_key *key) {
    key->size = 0;
    if (r->output_count == 1 && r->outputs && is_plain(r->outputs->grid)) {
        put_layout(key, r->outputs->grid);
    }
    return key->size;
}

static bool is_same(const call_key *a, const call_key *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

typedef struct relaunch {
    vc_kept_launch *launch;
    char *input, *output;
} relaunch;

static vicinal_status relaunch_on(vc_gpu *gpu, const void *argument) {
    const relaunch *r = argument;
    return vc_gpu_relaunch(gpu, r->launch, r->input, r->output);
}

static vicinal_status run_job(vicinal_context *context, int place, const void *argument) {
    vc_gpu *gpu = vc_gpu_if_current(context, place - 1);
    return gpu ? relaunch_on(gpu, argument) : vc_gpu_run(context, place - 1, relaunch_on, argument);
}

/* Outputs that differ from the kept call's, or overlap the input, are left to a full call. */
static bool repeat(vicinal_context *context, kept_call *kept, vicinal_request request,
                   vicinal_status *status) {
    const vicinal_grid *input = request.inputs->grid;
    call_key output;
    if ((*status = vc_begin_call(context)) != VICINAL_OK) {
        return true;
    }
    request.output_type = vc_output_type(&request);
    if (request.supply && !request.supply(request.user, &kept->plan, &request)) {
        *status = VC_FAIL(context, VICINAL_ERROR_MEMORY, VC_NOT_SUPPLIED);
        return true;
    }
    if (!describe_output(&request, &output) || !is_same(&output, &kept->output) ||
        vc_grids_may_overlap(request.outputs->grid, input)) {
        kept->request.size = 0;
        return false;
    }
    const relaunch again = {&kept->launch, input->data, request.outputs->grid->data};
    context->has_gpu_stores = false;
    vc_note_method(context, kept->method);
    request.outputs->grid->nodata = kept->plan.results->nodata;
    *status =
        vc_dispatch(context, &(vc_job){.place = input->place, .run = run_job, .argument = &again});
    return true;
}

bool vc_repeat_call(vicinal_context *context, const vicinal_request *request,
                    vicinal_status *status) {
    if (!context || !request || request->size != sizeof *request || request->input_count != 1 ||
        !request->inputs || !is_plain(request->inputs->grid) || !request->inputs->grid->data ||
        request->state || request->slabs || context->verify || context->gpu_cap.active ||
        context->device == VC_DEVICE_CPU || context->device == VC_DEVICE_REFERENCE) {
        return false;
    }
    if (!context->repeats && (context->repeats = vc_allocate(context, sizeof(vc_repeats)))) {
        memset(context->repeats, 0, sizeof(vc_repeats));
    }
    vc_repeats *all = context->repeats;
    if (!all || !describe_request(context, request, &all->request)) {
        return false;
    }
    for (kept_call *kept = all->calls; kept < all->calls + KEPT_CALLS; kept++) {
        if (is_same(&kept->request, &all->request) && repeat(context, kept, *request, status)) {
            return true;
        }
    }
    all->launch.size = 0;
    context->recording = &all->launch;
    return false;
}

void vc_keep_call(const vc_call *call) {
    const vicinal_context *context = call->context;
    const vc_kept_launch *launch = context->recording;
    call_key output;
    if (!launch || !launch->size || context->report.launches != 1 ||
        context->report.warning_count || !context->methods[0] || context->methods[1] ||
        call->plan->result_count != 1 || !describe_output(&call->request, &output) ||
        launch->input != call->inputs->grid.data || launch->output != call->outputs->data) {
        return;
    }
    vc_repeats *all = context->repeats;
    kept_call *kept = &all->calls[all->next];
    all->next = (all->next + 1) % KEPT_CALLS;
    kept->request = all->request;
    kept->output = output;
    memcpy(&kept->plan, call->plan, offsetof(vicinal_plan, results[1]));
    kept->method = context->methods[0];
    kept->launch = *launch;
}
