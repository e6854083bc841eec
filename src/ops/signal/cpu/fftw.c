/* Loads FFTW at run time, keeps each context's plans, and guards against two of its hazards: a
 * planner that the whole process shares, and an abort when memory runs out. */
#include "ops/signal/cpu/fftw.h"

#include "base/os.h"
#include "base/os_threads.h"

#include <stdatomic.h>
#include <stdlib.h>

#define KEPT_PLANS 8
#define ESTIMATE (1U << 6) /* plan at once, and the same way every time */
#define PLANNER_BYTES 2e6  /* the memory that planning takes at any length */
/* A transform that needs less memory than this is too short to be worth a test of the memory. */
#define SMALL_BYTES 1e6
#define THREAD_BYTES 80e6 /* the address space for a new thread's stack and heap */

typedef union library {
    struct {
        void *(*plan[2])(int length, void *from, void *to, unsigned flags);
        void (*run[2])(void *plan, void *from, void *to);
        void (*destroy)(void *plan);
    } call;
    void *functions[5];
} library;

typedef struct fftw_entry {
    int64_t length;
    bool is_single;
    vc_fftw plans;
} fftw_entry;

typedef struct kept_fftw_plans {
    fftw_entry entries[KEPT_PLANS];
    int next;
    bool is_withheld;
} kept_fftw_plans;

static library libraries[2]; /* double, then single */
static _Atomic enum { UNSOUGHT, ABSENT, LOADED } states[2];

/* FFTW's planner is shared by all contexts, and is not thread-safe. The lock holds its owner's
 * process id, so that the child of a fork does not wait for a thread that it lacks. */
static _Atomic long planner;

static void lock_planner(void) {
    const long own = vc_process_id();
    while (atomic_exchange(&planner, own) == own) {
        vc_yield();
    }
}

static void forget(fftw_entry *e) {
    void *const plans[] = {e->plans.forward.plan, e->plans.backward.plan};
    for (int i = 0; i < 2; i++) {
        if (plans[i]) {
            libraries[e->is_single].call.destroy(plans[i]);
        }
    }
    *e = (fftw_entry){0};
}

static void release(vicinal_context *context, void *state) {
    kept_fftw_plans *kept = state;
    lock_planner();
    for (int i = 0; i < KEPT_PLANS; i++) {
        forget(&kept->entries[i]);
    }
    planner = 0;
    vc_release(context, kept);
}

/* Other code in the process may plan with FFTW at any time, or clean it up, so Vicinal uses a copy
 * of its own. Failing that, it turns on FFTW's own lock, which cannot cover a plan already begun.
 */
static bool load(bool is_single) {
    static const char *const files[2][3] = {{"libfftw3.so.3", "libfftw3.so", NULL},
                                            {"libfftw3f.so.3", "libfftw3f.so", NULL}};
    static const char *const names[2][6] = {
        {"fftw_plan_dft_r2c_1d", "fftw_plan_dft_c2r_1d", "fftw_execute_dft_r2c",
         "fftw_execute_dft_c2r", "fftw_destroy_plan", NULL},
        {"fftwf_plan_dft_r2c_1d", "fftwf_plan_dft_c2r_1d", "fftwf_execute_dft_r2c",
         "fftwf_execute_dft_c2r", "fftwf_destroy_plan", NULL}};
    static const char *const lock_files[2][2] = {{"libfftw3_threads.so.3", NULL},
                                                 {"libfftw3f_threads.so.3", NULL}};
    static const char *const lock_names[2][2] = {{"fftw_make_planner_thread_safe", NULL},
                                                 {"fftwf_make_planner_thread_safe", NULL}};
    void **functions = libraries[is_single].functions;
    union {
        void (*call)(void);
        void *function;
    } lock;
    if (!vc_load_library(files[is_single], names[is_single], functions)) {
        return false;
    }
    if (!vc_make_library_private(names[is_single], functions) &&
        vc_load_library(lock_files[is_single], lock_names[is_single], &lock.function)) {
        lock.call();
    }
    return true;
}

static vicinal_status open_kept(vicinal_context *context, kept_fftw_plans **kept) {
    if (!context->transforms.state) {
        kept_fftw_plans *made = vc_allocate(context, sizeof *made);
        if (!made) {
            return VICINAL_ERROR_MEMORY;
        }
        *made = (kept_fftw_plans){0};
        context->transforms = (vc_kept){made, release};
    }
    *kept = context->transforms.state;
    return VICINAL_OK;
}

vicinal_status vc_withhold_fftw(vicinal_context *context, bool is_withheld) {
    kept_fftw_plans *kept = NULL;
    VC_TRY(open_kept(context, &kept));
    kept->is_withheld = is_withheld;
    return VICINAL_OK;
}

bool vc_has_fftw(const vicinal_context *context, int64_t length, bool is_single) {
    const kept_fftw_plans *kept = context->transforms.state;
    const char *allowed = getenv("VICINAL_FFTW");
    if ((allowed && strcmp(allowed, "0") == 0) || (kept && kept->is_withheld) ||
        length > INT32_MAX) {
        return false;
    }
    if (states[is_single] == UNSOUGHT) {
        lock_planner();
        if (states[is_single] == UNSOUGHT) {
            states[is_single] = load(is_single) ? LOADED : ABSENT;
        }
        planner = 0;
    }
    return states[is_single] == LOADED;
}

static int64_t largest_factor(int64_t number) {
    for (int64_t factor = 2; factor * factor <= number; factor++) {
        while (number % factor == 0 && number > factor) {
            number /= factor;
        }
    }
    return number;
}

/* For n samples whose largest prime factor is p, FFTW 3.3 was seen to take up to 2.2n + 10p reals
 * for both plans, and n + 4.1p for a run. */
static vicinal_status check_memory(vicinal_context *context, int64_t length, bool is_single,
                                   int64_t threads, bool plans) {
    const double size = is_single ? 4 : 8;
    const double n = (double)length;
    const double p = (double)largest_factor(length);
    const double run = (n + 6 * p) * size;
    const double bytes =
        (plans ? PLANNER_BYTES + (3 * n + 12 * p) * size : 0) +
        (run > SMALL_BYTES ? run + (double)(threads - 1) * (run + THREAD_BYTES) : 0);
    if (bytes > 0 && !vc_could_allocate((size_t)bytes)) {
        return VC_FAIL(
            context, VICINAL_ERROR_MEMORY,
            "out of memory: the FFT of %lld samples needs %.0f MB more; taps need little",
            (long long)length, bytes / 1e6);
    }
    return VICINAL_OK;
}

static void plan(int64_t length, bool is_single, fftw_entry *e) {
    /* With ESTIMATE, planning looks only at the arrays' alignment, and at whether they are the
     * same. */
    _Alignas(64) char arrays[2][64];
    const library *fftw = &libraries[is_single];
    *e = (fftw_entry){
        length,
        is_single,
        {{fftw->call.run[0], fftw->call.plan[0]((int)length, arrays[0], arrays[1], ESTIMATE)},
         {fftw->call.run[1], fftw->call.plan[1]((int)length, arrays[1], arrays[0], ESTIMATE)}}};
    if (!e->plans.forward.plan || !e->plans.backward.plan) {
        forget(e);
    }
}

vicinal_status vc_fftw_plans(vicinal_context *context, int64_t length, bool is_single,
                             int64_t threads, vc_fftw *plans) {
    kept_fftw_plans *kept = NULL;
    VC_TRY(open_kept(context, &kept));
    for (int i = 0; i < KEPT_PLANS; i++) {
        if (kept->entries[i].length == length && kept->entries[i].is_single == is_single) {
            *plans = kept->entries[i].plans;
            return check_memory(context, length, is_single, threads, false);
        }
    }
    fftw_entry *e = &kept->entries[kept->next];
    kept->next = (kept->next + 1) % KEPT_PLANS;
    lock_planner();
    forget(e);
    const vicinal_status status = check_memory(context, length, is_single, threads, true);
    if (status == VICINAL_OK) {
        plan(length, is_single, e);
    }
    planner = 0;
    *plans = e->plans;
    return status != VICINAL_OK || e->length
               ? status
               : VC_BAD_ARGUMENT(context, "FFTW has no plan for %lld samples: give taps",
                                 (long long)length);
}
