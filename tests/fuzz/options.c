/* Window files, and the values of options. */
#include "fuzz.h"

#include "base/number.h"
#include "call/operation.h"
#include "cli/command.h"
#include "files/job/files.h"
#include "files/job/window_file.h"

#define MOST_ARGUMENTS 16
#define MOST_DRAWN 4096
#define MOST_ROWS 2000 /* counting the cells of taller windows would slow the search */

/* The only operation here draws a window, and its job also takes the options of a raw file. */
extern const vc_operation vc_window_operation;
const vc_operation *const vc_operations[] = {&vc_window_operation, NULL};

const vicinal_option_info *vicinal_job_option_at(const char *operation, int index) {
    return index < 3 ? &io_raw_options[index]
                     : vicinal_option_at(vicinal_find_operation(operation), index - 3);
}

static const cli_command command = {
    .name = "window", .usage = "", .operands = 1, .may_lack_last = true};

/* A window on a plane, for which no option has a number that could make it tall. */
static bool is_quick(const io_job *job) {
    double height = 1;
    bool is_small = !io_option(job, "latitude");
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < job->given_count; i++) {
            const bool is_cell = strcmp(job->given[i].name, "cell_size") == 0;
            for (const char *at = job->given[i].text; *at; at++) {
                const double value = fabs(strtod(at, NULL));
                height = is_cell && value > 0 ? fmin(height, value) : height;
                is_small &= !pass || !(8 * value > MOST_ROWS * height) || value > 1e9;
                is_small &= !strchr("kKiI", *at); /* kilometers and miles */
            }
        }
    }
    return is_small;
}

/* Counting by runs must agree with drawing by the definition. */
static void draw_window(io_job *job) {
    const vicinal_plan *plan = NULL;
    vicinal_request request = io_request(job, NULL, 0);
    if (!io_check(job, vicinal_describe(job->context, &request, &plan))) {
        FUZZ_REQUIRE(job->error.message[0]);
        return;
    }
    FUZZ_REQUIRE(plan->shape[0] > 0 && plan->shape[1] > 0 && plan->window_cells > 0);
    int64_t cells = plan->window_cells;
    double weights[MOST_DRAWN];
    vicinal_grid out;
    vicinal_grid_init(&out, sizeof out, weights, VICINAL_FLOAT64, 2, plan->shape);
    request.outputs = &(vicinal_data){.grid = &out};
    request.output_count = 1;
    if (plan->shape[0] * plan->shape[1] <= MOST_DRAWN) {
        FUZZ_REQUIRE(vicinal_call(job->context, &request) == VICINAL_OK);
        for (int64_t i = 0; i < plan->shape[0] * plan->shape[1]; i++) {
            FUZZ_REQUIRE(isfinite(weights[i]));
            cells -= weights[i] != 0;
        }
        FUZZ_REQUIRE(cells == 0);
    }
}

static void use_options(const fuzz_case *given, const vicinal_option *options, size_t count) {
    io_job job = {.request = {.options = options, .option_count = count},
                  .context = given->context,
                  .operation = &vc_window_operation.about,
                  .name = "window"};
    io_raw raw;
    if (io_take_options(&job)) {
        if (io_take_window_file(&job) && (io_option(&job, "window") || is_quick(&job))) {
            draw_window(&job);
        }
        if (io_take_raw(&job, &raw) && raw.axes > 0) {
            fuzz_write_file(given);
            fuzz_read_grid(&(io_read_options){.raw = &raw, .is_signal = true});
        }
    }
    io_forget(&job);
}

void fuzz_window(const fuzz_case *given) {
    fuzz_write_file(given);
    use_options(given, &(vicinal_option){"window", .text = FUZZ_PATH}, 1);
}

static void parse_value(vicinal_context *context, const char *text) {
    vicinal_number number;
    vicinal_amount amount;
    vicinal_border border;
    vicinal_type type;
    double length = 0;
    bool is_ground = false;
    size_t bytes = 0;
    if (vicinal_parse_number(context, "number", text, &number) == VICINAL_OK) {
        for (type = VICINAL_BOOL; type <= VICINAL_COMPLEX128; type++) {
            uint64_t bits = 0;
            vc_number_bits(number, type, &bits);
        }
    }
    FUZZ_REQUIRE(vicinal_parse_bytes(context, "bytes", text, &bytes) != VICINAL_OK || bytes > 0);
    vicinal_parse_amount(context, "amount", text, &amount);
    vicinal_parse_length(context, "length", text, &length, &is_ground);
    vicinal_parse_border(context, text, &border);
    vicinal_parse_type(context, text, &type);
    vicinal_context_set_device(context, text);
    vicinal_context_set_gpu_cap(context, text);
    vicinal_context_set_gpu_cap(context, NULL);
}

/* Each line is an argument. With --shape, the text is also the raw file. */
void fuzz_lengths(const fuzz_case *given) {
    cli_run run = {.command = &command, .context = given->context};
    char *arguments[MOST_ARGUMENTS];
    char *text = strdup(given->bytes);
    int count = 0;
    for (char *rest = text; rest && count < MOST_ARGUMENTS; count++) {
        arguments[count] = strsep(&rest, "\n");
        parse_value(run.context, arguments[count]);
    }
    vicinal_option options[MOST_ARGUMENTS];
    size_t option_count = 0;
    const bool is_parsed = cli_parse(&run, count, arguments) && cli_take_device(&run);
    for (int i = 0; i < run.given_count; i++) {
        const char *name = run.given[i].option->name;
        if (!run.given[i].is_own && strcmp(name, "window") != 0) {
            options[option_count++] = (vicinal_option){name, .text = run.given[i].text};
        }
    }
    if (is_parsed) {
        use_options(given, options, option_count);
    }
    for (int i = 0; i < run.given_count; i++) {
        free(run.given[i].joined);
    }
    free(text);
}
