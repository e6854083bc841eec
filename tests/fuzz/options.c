/* Window files, and the values of options. */
#include "fuzz.h"

#include "base/number.h"
#include "files/job/windows.h"
#include "window/window.h"

#define MOST_ARGUMENTS 16
#define MOST_DRAWN 4096
#define MOST_ROWS 2000 /* counting the cells of taller windows would slow the search */

static const cli_flag own_flags[] = {{"count", "N", ""}, {"level", "X", ""}, {NULL, NULL, NULL}};

static const cli_command command = {
    .name = "fuzz",
    .usage = "",
    .operands = 1,
    .may_lack_last = true,
    .flags = {cli_window_flags, cli_cell_flags, cli_raw_flags, cli_work_flags, own_flags}};

/* A bound on its rows, or more than MOST_ROWS on a globe. */
static double height_of(const vicinal_window *window) {
    const double round = 8 * window->radius / window->cell_height;
    return window->semi_major_axis != 0 ? INFINITY : fmax(round, (double)window->rows);
}

/* Counting by runs must agree with drawing by the definition. */
static void check_window(vicinal_context *context, const vicinal_window *window) {
    int64_t rows = 0;
    int64_t cols = 0;
    int64_t cells = 0;
    const double height = height_of(window);
    if ((height > MOST_ROWS && height <= 8.0 * VC_MAX_REACH) || window->semi_major_axis != 0 ||
        vicinal_window_measure(context, window, &rows, &cols, &cells) != VICINAL_OK) {
        return;
    }
    FUZZ_REQUIRE(rows >= 0 && cols >= 0 && cells > 0);
    const int64_t count = (2 * rows + 1) * (2 * cols + 1);
    if (count <= MOST_DRAWN) {
        double *weights = malloc((size_t)count * sizeof *weights);
        FUZZ_REQUIRE(weights && vicinal_window_draw(context, window, weights) == VICINAL_OK);
        for (int64_t i = 0; i < count; i++) {
            FUZZ_REQUIRE(isfinite(weights[i]));
            cells -= weights[i] != 0;
        }
        FUZZ_REQUIRE(cells == 0);
        free(weights);
    }
}

static void make_windows(cli_run *run) {
    cli_windows set = {0};
    if (cli_windows_open(run, &set) && cli_windows_make(run, NULL, &set)) {
        for (int i = 0; i < set.count; i++) {
            check_window(run->context, &set.windows[i]);
        }
    } else {
        FUZZ_REQUIRE(run->error.message[0]);
    }
    cli_windows_close(&set);
}

void fuzz_window(const fuzz_case *given) {
    cli_run run = {.command = &command, .context = given->context};
    FUZZ_REQUIRE(cli_parse(&run, 2, (char *[]){"--window", FUZZ_PATH}));
    fuzz_write_file(given);
    make_windows(&run);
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
    if (cli_parse(&run, count, arguments) && !cli_value(&run, "window")) {
        size_t memory = 0;
        int64_t whole = 0;
        double real = 0;
        io_raw raw;
        cli_take_work_flags(&run, &memory);
        cli_integer(&run, "count", -5, INT64_MAX, &whole);
        cli_real(&run, "level", &real);
        make_windows(&run);
        if (cli_take_raw(&run, &raw) && raw.axes > 0) {
            fuzz_write_file(given);
            fuzz_read_grid(&(io_read_options){.raw = &raw, .is_signal = true});
        }
    }
    free(text);
}
