/* The device "auto" on work for which a GPU would pay. One that cannot be used means the CPU and
 * one warning, and none at all means silence. An argument gives words that the warning must hold.
 */
#include "check.h"

#include <sys/wait.h>
#include <unistd.h>

static float cells[CELLS], expected[CELLS], found[CELLS];

/* The top of a grid so tall that starting CUDA is worth it. */
static void run_strip(vicinal_context *context, float *results) {
    vicinal_view input = landscape(cells);
    vicinal_view output = vicinal_host_view(results, VICINAL_FLOAT32, ROWS / 2, COLS);
    vicinal_window window;
    input.whole_rows = output.whole_rows = 1 << 24;
    vicinal_window_circle(&window, sizeof window, 12);
    vicinal_context_set_threads(context, 1);
    memset(results, 0, sizeof found);
    CHECK(vicinal_focal(context, &input, &output, VICINAL_STAT_MEDIAN, &window, NULL) ==
          VICINAL_OK);
}

/* `cause` is NULL for no warning. */
static void expect(vicinal_context *context, const char *device, const char *cause) {
    for (int call = 0; call < 3; call++) {
        run_strip(context, found);
        const vicinal_report *report = vicinal_context_report(context);
        printf("%s: %s\n", report->device, report->warning ? report->warning : "no warning");
        CHECK(strcmp(report->device, device) == 0);
        CHECK(cause && call == 0 ? report->warning && strstr(report->warning, cause)
                                 : !report->warning);
        for (int i = 0; i < CELLS; i++) {
            CHECK(found[i] == expected[i]);
        }
    }
}

static void expect_of_new(const vicinal_allocator *allocator, const char *cap, const char *cause) {
    vicinal_context *context = vicinal_context_create(allocator);
    CHECK(vicinal_context_set_gpu_cap(context, cap) == VICINAL_OK);
    expect(context, "cpu", cause);
    vicinal_context_destroy(context);
}

static void *allocate_on_host(void *user, size_t bytes, int place) {
    (void)user;
    return place == VICINAL_HOST ? malloc(bytes) : NULL;
}

static void release(void *user, void *memory, int place) {
    (void)user, (void)place;
    free(memory);
}

static bool is_child(void) {
    int status = 1;
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        return true;
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return false;
}

static void end_child(void) {
    fflush(stdout);
    _exit(0);
}

static void with_a_gpu(vicinal_context *context) {
    expect(context, "cuda:0", NULL);
    expect_of_new(&(vicinal_allocator){allocate_on_host, release, NULL}, NULL, "out of memory");
    expect_of_new(NULL, "memory=1K", "out of memory");
    if (is_child()) {
        expect(context, "cpu", "forked");
        expect_of_new(NULL, NULL, "using the CPU");
        end_child();
    }
    expect(context, "cuda:0", NULL);
}

int main(int count, char **arguments) {
    vicinal_context *context = vicinal_context_create(NULL);
    vicinal_context_set_device(context, "cpu");
    run_strip(context, expected);
    vicinal_context_set_device(context, "auto");
    if (count > 1) {
        expect(context, "cpu", arguments[1]);
    } else if (is_child()) {
        CHECK(setenv("CUDA_VISIBLE_DEVICES", "", 1) == 0);
        expect(context, "cpu", NULL);
        end_child();
    } else if (vicinal_gpu_count(context) > 0) {
        with_a_gpu(context);
    } else {
        printf("the cases with a GPU are skipped: %s\n", vicinal_context_error(context));
    }
    vicinal_context_destroy(context);
    return 0;
}
