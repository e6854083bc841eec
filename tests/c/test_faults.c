/* Every operation with each of its allocations failing in turn, cancelled at one poll after
 * another, and on a GPU with too little memory. An argument chooses the operations whose names hold
 * it. */
#include "engine/context.h"
#include "operations.h"

#include <ftw.h>
#include <pthread.h>
#include <unistd.h>
#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#define SMALL_CARD "shared=48K,cores=384,fp64=32"
#define SCRIBBLE 0xa5
#define MOST_LAUNCHES 5000

typedef struct ledger {
    int calls, held[2];              /* on the host, and on the device */
    int first_failure, last_failure; /* among the calls, from 1 */
    int device_failures;
    pthread_t caller;
} ledger;

static void *allocate_on_device(size_t bytes) {
    void *memory = NULL;
#ifdef WITH_CUDA
    CHECK(cudaMalloc(&memory, bytes) == cudaSuccess);
    CHECK(cudaMemset(memory, SCRIBBLE, bytes) == cudaSuccess);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
#endif
    CHECK(memory && bytes);
    return memory;
}

static void *allocate(void *user, size_t bytes, int place) {
    ledger *book = user;
    CHECK(pthread_equal(book->caller, pthread_self()));
    if (++book->calls >= book->first_failure && book->calls <= book->last_failure) {
        book->device_failures += place != VICINAL_HOST;
        return NULL;
    }
    book->held[place != VICINAL_HOST]++;
    void *memory = place == VICINAL_HOST ? malloc(bytes) : allocate_on_device(bytes);
    CHECK(memory);
    return place == VICINAL_HOST ? memset(memory, SCRIBBLE, bytes) : memory;
}

static void release(void *user, void *memory, int place) {
    ledger *book = user;
    CHECK(memory && book->held[place != VICINAL_HOST]-- > 0);
    if (place == VICINAL_HOST) {
        free(memory);
        return;
    }
#ifdef WITH_CUDA
    CHECK(cudaFree(memory) == cudaSuccess);
#endif
}

/* One operation on one path. */
typedef struct trial {
    const operation *op;
    bench *b;
    answer expected;
    const char *device;
    char cap[64];
    bool compiles; /* each context finds the cache of rules empty */
    ledger book;
    vicinal_context *context;
} trial;

static char cache[] = "/tmp/vicinal-faults-XXXXXX";
static char doing[200];
static const vicinal_context *watched;

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *at) {
    (void)facts, (void)kind;
    return at->level > 0 ? remove(path) : 0;
}

static void empty_cache(void) { nftw(cache, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

static void at_exit(void) {
    if (doing[0]) {
        fprintf(stderr, "in %s; the last error is '%s'\n", doing, vicinal_context_error(watched));
    }
    empty_cache();
    rmdir(cache);
}

static void begin(trial *t, const char *fault, int number) {
    snprintf(doing, sizeof doing, "%s on %s %s, with %s %d", t->op->name, t->device, t->cap, fault,
             number);
    t->book = (ledger){.caller = pthread_self()};
    watched = t->context =
        vicinal_context_create(&(vicinal_allocator){allocate, release, &t->book});
    t->book.calls = 0;
    CHECK(vicinal_context_set_device(t->context, t->device) == VICINAL_OK);
    CHECK(vicinal_context_set_gpu_cap(t->context, t->cap) == VICINAL_OK);
    CHECK(vicinal_context_set_threads(t->context, 3) == VICINAL_OK);
    if (t->compiles) {
        empty_cache();
    }
}

/* False if it failed, which it may do only in that one way. */
static bool attempt(const trial *t, vicinal_status allowed, const char *words) {
    const vicinal_status status = perform(t->op, t->context, t->b);
    CHECK(status == VICINAL_OK || status == allowed);
    CHECK(status == VICINAL_OK ? has_answer(t->op, t->b, t->expected)
                               : strstr(vicinal_context_error(t->context), words) != NULL);
    return status == VICINAL_OK;
}

static void end(trial *t) {
    watched = NULL;
    vicinal_context_destroy(t->context);
    CHECK(t->book.held[0] == 0 && t->book.held[1] == 0);
    doing[0] = '\0';
}

/* Where a call does without an allocation, all those after it are made to fail too. Gives the
 * failures on the device. */
static int fail_each_allocation(trial *t) {
    int on_device = 0;
    bool is_lasting = false;
    for (int number = 1;; number += !is_lasting) {
        begin(t, is_lasting ? "no memory from allocation" : "no memory for allocation", number);
        t->book.first_failure = number;
        t->book.last_failure = is_lasting ? INT32_MAX : number;
        const bool succeeded = attempt(t, VICINAL_ERROR_MEMORY, "out of memory");
        const bool was_reached = t->book.calls >= number;
        t->book.last_failure = 0;
        CHECK(was_reached ? attempt(t, VICINAL_OK, "") : succeeded);
        on_device += t->book.device_failures;
        end(t);
        if (!was_reached) {
            return on_device;
        }
        is_lasting = succeeded && !is_lasting;
    }
}

typedef struct watch {
    int polls, refused;
    pthread_t caller;
} watch;

static bool go_on(void *user, double done) {
    watch *w = user;
    CHECK(pthread_equal(w->caller, pthread_self()) && done >= 0 && done <= 1 + 1e-9);
    return ++w->polls != w->refused;
}

/* It refuses only once, so that a refusal that the library loses shows. */
static int cancel_at(trial *t, int poll) {
    watch w = {0, poll, pthread_self()};
    begin(t, "a refusal at poll", poll);
    t->context->progress_due = -1;
    vicinal_context_set_progress(t->context, go_on, &w);
    const bool succeeded = attempt(t, VICINAL_ERROR_CANCELLED, "cancelled");
    CHECK(succeeded == (poll == 0 || w.polls < poll));
    CHECK(w.polls > 0 || !t->context->report.device[0] ||
          t->context->device == VC_DEVICE_REFERENCE);
    vicinal_context_set_progress(t->context, NULL, NULL);
    CHECK(succeeded || attempt(t, VICINAL_OK, ""));
    end(t);
    return w.polls;
}

static void cancel_along_the_way(trial *t) {
    const int polls = cancel_at(t, 0);
    const int step = polls / 4 + 1;
    for (int poll = 1; poll < polls + step; poll += step) {
        cancel_at(t, poll < polls ? poll : polls);
    }
}

/* Leaves the least of these caps under which the operation runs, in few enough launches for it to
 * be repeated often. */
static void raise_cap_until_it_fits(trial *t) {
    bool fits = false;
    for (int kilobytes = 64; !fits; kilobytes *= 4) {
        CHECK(kilobytes <= 1 << 20);
        snprintf(t->cap, sizeof t->cap, SMALL_CARD ",memory=%dK", kilobytes);
        begin(t, "a cap of kilobytes:", kilobytes);
        fits = attempt(t, VICINAL_ERROR_MEMORY, "out of memory") &&
               t->context->report.launches <= MOST_LAUNCHES;
        CHECK(vicinal_context_set_gpu_cap(t->context, NULL) == VICINAL_OK);
        CHECK(attempt(t, VICINAL_OK, ""));
        end(t);
    }
}

static void try_device(const char *device, int64_t rows, int64_t cols, const char *chosen) {
    const bool is_gpu = strcmp(device, "cuda") == 0;
    bench b = open_bench(rows, cols);
    int on_device = 0;
    for (const operation *op = operations; op->name; op++) {
        if (!strstr(op->name, chosen)) {
            continue;
        }
        trial t = {.op = op, .b = &b, .expected = find_answer(op, &b), .device = device};
        t.compiles = strcmp(op->name, "apply") == 0;
        on_device += fail_each_allocation(&t);
        t.compiles = false;
        cancel_along_the_way(&t);
        if (is_gpu) {
            raise_cap_until_it_fits(&t);
            fail_each_allocation(&t);
            cancel_along_the_way(&t);
        }
        free(t.expected.bytes);
    }
    CHECK(chosen[0] || is_gpu == (on_device > 0));
    close_bench(&b);
}

int main(int count, char **arguments) {
    const char *chosen = count > 1 ? arguments[1] : "";
    CHECK(mkdtemp(cache) && setenv("VICINAL_CACHE_DIR", cache, 1) == 0 && atexit(at_exit) == 0);
    ledger book = {.first_failure = 1, .last_failure = 1, .caller = pthread_self()};
    CHECK(!vicinal_context_create(&(vicinal_allocator){allocate, release, &book}));

    try_device("reference", 20, 24, chosen);
    try_device("cpu", 140, 200, chosen);
    vicinal_context *context = vicinal_context_create(NULL);
    if (vicinal_gpu_count(context) > 0) {
        try_device("cuda", 140, 200, chosen);
    } else {
        printf("the GPU is skipped: %s\n", vicinal_context_error(context));
    }
    vicinal_context_destroy(context);
    return 0;
}
