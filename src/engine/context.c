/* Creating and configuring a context, and what every call begins with. */
#include "engine/context.h"

#include "base/os.h"
#include "engine/accelerator.h"
#include "engine/pool.h"
#include "engine/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <vicinal/system.h>
#include <vicinal/values.h>

#define MAX_THREADS 4096
#define PROGRESS_INTERVAL 0.05

vicinal_context *vicinal_context_create(const vicinal_allocator *allocator) {
    if (allocator && (!allocator->allocate || !allocator->release)) {
        return NULL;
    }
    vicinal_context *context =
        allocator ? allocator->allocate(allocator->user, sizeof *context, VICINAL_HOST)
                  : malloc(sizeof *context);
    if (!context) {
        return NULL;
    }
    *context = (vicinal_context){.ordinal = VC_ANY_GPU,
                                 .cores = vc_usable_cores(),
                                 .isa = vc_isa_best(),
                                 .report = {.device = "", .kernel = "", .isa = ""}};
    if (allocator) {
        context->allocator = *allocator;
    }
    /* This function returns no status, so the first call reports a wrong environment variable. */
    if (vicinal_context_set_isa(context, getenv("VICINAL_ISA")) != VICINAL_OK) {
        memcpy(context->isa_error, context->error, sizeof context->error);
    }
    if (vicinal_context_set_gpu_cap(context, getenv("VICINAL_GPU_CAP")) != VICINAL_OK) {
        memcpy(context->gpu_cap_error, context->error, sizeof context->error);
    }
    return context;
}

void vicinal_context_destroy(vicinal_context *context) {
    if (context) {
        vc_gpu_close_all(context);
        vc_pool_destroy(context);
        vc_kept_release(context, &context->transforms);
        vc_kept_release(context, &context->rules);
        vc_kept_release(context, &context->scan_map);
        vc_release(context, context->scratch.allocation);
        vc_release(context, context->planes.allocation);
        vc_release(context, context->plan);
        vc_release(context, context->repeats);
        for (int i = 0; i < VC_STORES; i++) {
            vc_release(context, context->stores[i].allocation);
        }
        vc_free_context(context);
    }
}

vicinal_status vicinal_context_set_device(vicinal_context *context, const char *device) {
    static const char *const names[] = {"auto", "cpu", "cuda", "reference"};
    const int index = vc_find_name(names, VC_COUNT(names), device);
    if (index >= 0) {
        context->device = (vc_device)index;
        context->ordinal = VC_ANY_GPU;
        return VICINAL_OK;
    }
    if (device && strncmp(device, "cuda:", 5) == 0) {
        const size_t digits = strspn(device + 5, "0123456789");
        if (digits > 0 && digits < 9 && device[5 + digits] == '\0') {
            context->device = VC_DEVICE_CUDA;
            context->ordinal = (int)strtol(device + 5, NULL, 10);
            return VICINAL_OK;
        }
    }
    return VC_BAD_ARGUMENT(context, "device must be auto, cpu, cuda, cuda:N or reference, not '%s'",
                           device ? device : "");
}

void vicinal_context_set_stream(vicinal_context *context, void *stream) {
    context->stream = stream;
}

vicinal_status vicinal_context_set_threads(vicinal_context *context, int64_t threads) {
    if (threads < 0 || threads > MAX_THREADS) {
        return VC_BAD_ARGUMENT(context, "threads must be from 1 to %d, not %lld", MAX_THREADS,
                               (long long)threads);
    }
    context->threads = (int)threads;
    return VICINAL_OK;
}

void vicinal_context_set_memory(vicinal_context *context, size_t bytes) { context->memory = bytes; }

void vicinal_context_set_progress(vicinal_context *context, vicinal_progress progress, void *user) {
    context->progress = progress;
    context->progress_user = user;
}

void vicinal_context_set_verify(vicinal_context *context, bool verify) { context->verify = verify; }

vicinal_status vicinal_context_set_isa(vicinal_context *context, const char *isa) {
    if (!vc_isa_capped(isa, &context->isa)) {
        return VC_BAD_ARGUMENT(context,
                               "VICINAL_ISA must be scalar, avx2, avx512 or neon, not '%s'", isa);
    }
    context->isa_error[0] = '\0';
    return VICINAL_OK;
}

vicinal_status vicinal_context_set_gpu_cap(vicinal_context *context, const char *cap) {
    static const char *const keys[] = {"shared", "memory", "cores", "fp64"};
    vc_gpu_cap parsed = {.active = cap && *cap};
    size_t *const fields[] = {&parsed.shared, &parsed.memory, &parsed.cores, &parsed.fp64};
    while (cap && *cap) {
        char key[16];
        char value[32];
        int used = 0;
        const int index = sscanf(cap, "%15[^=]=%31[^,]%n", key, value, &used) == 2
                              ? vc_find_name(keys, VC_COUNT(keys), key)
                              : -1;
        if (index < 0) {
            return VC_BAD_ARGUMENT(
                context, "VICINAL_GPU_CAP takes shared=, memory=, cores= and fp64=, not '%s'", cap);
        }
        VC_TRY(vicinal_parse_bytes(context, "VICINAL_GPU_CAP", value, fields[index]));
        cap += used + (cap[used] == ',');
    }
    context->gpu_cap = parsed;
    context->gpu_cap_error[0] = '\0';
    return VICINAL_OK;
}

const char *vicinal_version(void) { return VC_VERSION; }

const char *vicinal_isa(const vicinal_context *context) { return vc_isa_name(context->isa); }

int vicinal_threads(const vicinal_context *context) {
    return context->threads ? context->threads : context->cores;
}

void vicinal_context_settings(const vicinal_context *context, vicinal_settings *settings,
                              size_t size) {
    const vicinal_settings own = {0,
                                  context->memory,
                                  context->progress,
                                  context->progress_user,
                                  context->verify,
                                  context->spells_flags};
    vc_give_options(settings, size, &own, sizeof own);
}

vicinal_status vc_begin_call(vicinal_context *context) {
    if (!context) {
        return VICINAL_ERROR_ARGUMENT;
    }
    if (context->isa_error[0] || context->gpu_cap_error[0]) {
        return VC_BAD_ARGUMENT(context, "%s",
                               context->isa_error[0] ? context->isa_error : context->gpu_cap_error);
    }
    context->error[0] = '\0';
    context->part = (vc_part){0, 1};
    if (!context->is_in_call) {
        context->report = (vicinal_report){.device = "", .kernel = "", .isa = ""};
        memset((void *)context->methods, 0, sizeof context->methods);
        context->progress_due = fmin(context->progress_due, 0);
        context->step = (vc_part){0, 1};
    }
    return VICINAL_OK;
}

vicinal_status vc_take_options(vicinal_context *context, const char *name, void *defaults,
                               size_t size, const void *given) {
    if (!given) {
        return VICINAL_OK;
    }
    const size_t given_size = *(const size_t *)given;
    if (given_size <= sizeof(size_t) || given_size > size) {
        return VC_BAD_ARGUMENT(
            context, "%s was not initialized, or comes from a newer release of Vicinal", name);
    }
    memcpy(defaults, given, given_size);
    return VICINAL_OK;
}

void vc_give_options(void *given, size_t size, const void *defaults, size_t our_size) {
    if (given && size >= sizeof(size_t)) {
        memset(given, 0, size);
        memcpy(given, defaults, size < our_size ? size : our_size);
        *(size_t *)given = size;
    }
}

/* Tests set progress_due to a negative value, which stays and makes every poll report. */
vicinal_status vc_poll(vicinal_context *context, double done) {
    if (!context->progress) {
        return VICINAL_OK;
    }
    const double now = vc_now();
    if (context->progress_due == 0) {
        context->progress_due = now + PROGRESS_INTERVAL;
    } else if (now >= context->progress_due) {
        context->progress_due = context->progress_due < 0 ? -1 : now + PROGRESS_INTERVAL;
        const double of_step = context->part.start + context->part.share * done;
        if (!context->progress(context->progress_user,
                               context->step.start + context->step.share * of_step)) {
            return VC_FAIL(context, VICINAL_ERROR_CANCELLED, "cancelled");
        }
    }
    return VICINAL_OK;
}
