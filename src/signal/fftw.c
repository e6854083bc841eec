#include "signal/fftw.h"

#include "core/platform.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#define KEPT_PLANS 8
#define ESTIMATE (1U << 6) /* plan at once, and the same way every time */

typedef union library {
    struct {
        void *(*plan[2])(int length, void *from, void *to, unsigned flags);
        void (*run[2])(void *plan, void *from, void *to);
        void (*destroy)(void *plan);
    } call;
    void *functions[5];
} library;

typedef struct entry {
    int64_t length;
    bool is_single;
    vc_fftw plans;
} entry;

typedef struct kept_plans {
    library libraries[2]; /* double, then single */
    bool was_sought[2], is_there[2];
    entry entries[KEPT_PLANS];
    int next;
} kept_plans;

/* FFTW's planner is one for the process, and is not thread-safe. The lock holds its owner's process
 * id, so that the child of a fork does not wait for a thread that it lacks. */
static _Atomic long planner;

static void lock_planner(void) {
    const long own = vc_process_id();
    while (atomic_exchange(&planner, own) == own) {
        sched_yield();
    }
}

static void forget(const kept_plans *kept, entry *e) {
    void *const plans[] = {e->plans.forward.plan, e->plans.backward.plan};
    for (int i = 0; i < 2; i++) {
        if (plans[i]) {
            kept->libraries[e->is_single].call.destroy(plans[i]);
        }
    }
    *e = (entry){0};
}

static void release(vicinal_context *context, void *state) {
    kept_plans *kept = state;
    lock_planner();
    for (int i = 0; i < KEPT_PLANS; i++) {
        forget(kept, &kept->entries[i]);
    }
    planner = 0;
    vc_release(context, kept);
}

static bool load(kept_plans *kept, bool is_single) {
    static const char *const files[2][3] = {{"libfftw3.so.3", "libfftw3.so", NULL},
                                            {"libfftw3f.so.3", "libfftw3f.so", NULL}};
    static const char *const names[2][6] = {
        {"fftw_plan_dft_r2c_1d", "fftw_plan_dft_c2r_1d", "fftw_execute_dft_r2c",
         "fftw_execute_dft_c2r", "fftw_destroy_plan", NULL},
        {"fftwf_plan_dft_r2c_1d", "fftwf_plan_dft_c2r_1d", "fftwf_execute_dft_r2c",
         "fftwf_execute_dft_c2r", "fftwf_destroy_plan", NULL}};
    if (!kept->was_sought[is_single]) {
        kept->was_sought[is_single] = true;
        kept->is_there[is_single] = vc_load_library(files[is_single], names[is_single],
                                                    kept->libraries[is_single].functions);
    }
    return kept->is_there[is_single];
}

vicinal_status vc_fftw_plans(vicinal_context *context, int64_t length, bool is_single,
                             vc_fftw *plans) {
    const char *allowed = getenv("VICINAL_FFTW");
    kept_plans *kept = context->transforms.state;
    *plans = (vc_fftw){0};
    if (!kept) {
        kept = vc_allocate(context, sizeof *kept);
        if (!kept) {
            return VICINAL_ERROR_MEMORY;
        }
        *kept = (kept_plans){0};
        context->transforms = (vc_kept){kept, release};
    }
    if ((allowed && strcmp(allowed, "0") == 0) || length > INT32_MAX || !load(kept, is_single)) {
        return VICINAL_OK;
    }
    for (int i = 0; i < KEPT_PLANS; i++) {
        if (kept->entries[i].length == length && kept->entries[i].is_single == is_single) {
            *plans = kept->entries[i].plans;
            return VICINAL_OK;
        }
    }
    /* Such planning looks only at the arrays' alignment, and at whether they are the same. */
    _Alignas(64) char arrays[2][64];
    const library *fftw = &kept->libraries[is_single];
    entry *e = &kept->entries[kept->next];
    kept->next = (kept->next + 1) % KEPT_PLANS;
    lock_planner();
    forget(kept, e);
    *e = (entry){
        length,
        is_single,
        {{fftw->call.run[0], fftw->call.plan[0]((int)length, arrays[0], arrays[1], ESTIMATE)},
         {fftw->call.run[1], fftw->call.plan[1]((int)length, arrays[1], arrays[0], ESTIMATE)}}};
    if (!e->plans.forward.plan || !e->plans.backward.plan) {
        forget(kept, e);
    }
    planner = 0;
    *plans = e->plans;
    return VICINAL_OK;
}
