/* Threads, fork, and cancelling by the clock. */
#include "check.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static float cells[CELLS];
static uint8_t expected[CELLS];
static vicinal_view input;

static bool is_right(vicinal_context *context) {
    uint8_t found[CELLS];
    return run_model_into(context, &input, found) == VICINAL_OK &&
           memcmp(found, expected, CELLS) == 0;
}

static void *work_alone(void *unused) {
    vicinal_context *context = vicinal_context_create(NULL);
    for (int i = 0; i < 10; i++) {
        vicinal_context_set_threads(context, 1 + i % 4);
        CHECK(is_right(context));
    }
    vicinal_context_destroy(context);
    return unused;
}

static void contexts_work_side_by_side(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        CHECK(pthread_create(&threads[i], NULL, work_alone, NULL) == 0);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void a_context_works_after_fork(vicinal_context *context) {
    vicinal_context_set_threads(context, 3);
    CHECK(is_right(context));
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        const bool ok = is_right(context);
        vicinal_context_destroy(context);
        _exit(!ok);
    }
    int status = 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static bool refuse(void *caller, double done) {
    CHECK(pthread_equal(*(pthread_t *)caller, pthread_self()) && done >= 0 && done <= 1);
    return false;
}

static void long_work_can_be_cancelled(vicinal_context *context) {
    static float sums[CELLS];
    const vicinal_view output = vicinal_host_view(sums, VICINAL_FLOAT32, ROWS, COLS);
    pthread_t caller = pthread_self();
    vicinal_window window;
    vicinal_focal_options options;
    vicinal_window_circle(&window, sizeof window, 20000);
    vicinal_focal_defaults(&options, sizeof options);
    options.border = VICINAL_BORDER_MIRROR;
    vicinal_context_set_progress(context, refuse, &caller);
    CHECK(vicinal_focal(context, &input, &output, VICINAL_STAT_SUM, &window, &options) ==
          VICINAL_ERROR_CANCELLED);
    vicinal_context_set_progress(context, NULL, NULL);
    CHECK(is_right(context));
}

int main(void) {
    vicinal_context *context = vicinal_context_create(NULL);
    input = landscape(cells);
    vicinal_context_set_device(context, "reference");
    CHECK(run_model_into(context, &input, expected) == VICINAL_OK);
    vicinal_context_set_device(context, "cpu");
    contexts_work_side_by_side();
    a_context_works_after_fork(context);
    long_work_can_be_cancelled(context);
    vicinal_context_destroy(context);
    return 0;
}
