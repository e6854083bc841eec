/* Every operation on several threads, and in contexts side by side, which must give the bits of one
 * thread alone. It is also what ThreadSanitizer needs to see. */
#include "engine/context.h"
#include "operations.h"

#include <pthread.h>
#include <sched.h>

#define MOST_OPERATIONS 100

static vicinal_context *on_threads(int threads) {
    vicinal_context *context = vicinal_context_create(NULL);
    CHECK(vicinal_context_set_device(context, "cpu") == VICINAL_OK);
    CHECK(vicinal_context_set_threads(context, threads) == VICINAL_OK);
    return context;
}

static void expect(const operation *op, vicinal_context *context, bench *b, answer expected) {
    check(perform(op, context, b) == VICINAL_OK && b->result_bytes == expected.size &&
              memcmp(b->result, expected.bytes, expected.size) == 0,
          op->name, __FILE__, __LINE__);
}

static void threads_share_the_work(void) {
    bench b = open_bench(640, 900);
    for (const operation *op = operations; op->name; op++) {
        const answer expected = find_answer(op, &b);
        vicinal_context *context = on_threads(4);
        expect(op, context, &b, expected);
        const bool is_too_brief = !context->report.device[0] || strstr(op->name, "geodesic") ||
                                  strstr(op->name, "selftest");
        check(context->pool || is_too_brief, op->name, __FILE__, __LINE__);
        vicinal_context_destroy(context);
        free(expected.bytes);
    }
    close_bench(&b);
}

/* Gives its context. Unloading a rule frees addresses that another may take, which ThreadSanitizer
 * would report. The environment may not change while other threads read it. */
static void *perform_all(void *answers) {
    bench b = open_bench(60, 70);
    vicinal_context *context = on_threads(2);
    for (const operation *op = operations; op->name; op++) {
        if (!strstr(op->name, "without FFTW")) {
            expect(op, context, &b, ((const answer *)answers)[op - operations]);
        }
    }
    close_bench(&b);
    return context;
}

static void contexts_work_side_by_side(void) {
    answer answers[MOST_OPERATIONS] = {{0}};
    pthread_t threads[3];
    void *contexts[VC_COUNT(threads)];
    bench b = open_bench(60, 70);
    for (const operation *op = operations; op->name; op++) {
        CHECK(op - operations < MOST_OPERATIONS);
        answers[op - operations] = find_answer(op, &b);
    }
    close_bench(&b);
    for (int i = 0; i < VC_COUNT(threads); i++) {
        CHECK(pthread_create(&threads[i], NULL, perform_all, answers) == 0);
    }
    for (int i = 0; i < VC_COUNT(threads); i++) {
        CHECK(pthread_join(threads[i], &contexts[i]) == 0);
    }
    for (int i = 0; i < VC_COUNT(threads); i++) {
        vicinal_context_destroy(contexts[i]);
    }
    for (int i = 0; i < MOST_OPERATIONS; i++) {
        free(answers[i].bytes);
    }
}

static bool refuse(void *user, double done) {
    (void)user, (void)done;
    return false;
}

/* On one core, a helper that wakes may do every task before the caller runs again. */
static void helpers_cannot_outrun_a_refusal(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    const operation *op = operations;
    while (strcmp(op->name, "sum") != 0) {
        op++;
    }
    bench b = open_bench(140, 200);
    vicinal_context *context = on_threads(3);
    context->progress_due = -1;
    for (int round = 0; round < 300; round++) {
        vicinal_context_set_progress(context, NULL, NULL);
        CHECK(perform(op, context, &b) == VICINAL_OK && context->pool);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); /* the helpers fall asleep */
        vicinal_context_set_progress(context, refuse, NULL);
        CHECK(perform(op, context, &b) == VICINAL_ERROR_CANCELLED);
    }
    vicinal_context_destroy(context);
    close_bench(&b);
}

int main(void) {
    threads_share_the_work();
    contexts_work_side_by_side();
    helpers_cannot_outrun_a_refusal();
    return 0;
}
