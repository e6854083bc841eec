/* Labels from the levels or colors of a picture. */
#include "cli/labels.h"

#include "core/portable.h"

#include <stdlib.h>

#define MARKED UINT32_MAX

/* The value of more than half of the cells, or −1. */
static int64_t find_background(const cli_labels *labels) {
    const int64_t count = cli_label_count(labels);
    uint32_t leader = 0;
    int64_t votes = 0;
    for (int64_t i = 0; i < count; i++) {
        leader = votes ? leader : labels->cells[i];
        votes += labels->cells[i] == leader ? 1 : -1;
    }
    votes = 0;
    for (int64_t i = 0; i < count; i++) {
        votes += labels->cells[i] == leader;
    }
    return 2 * votes > count ? (int64_t)leader : -1;
}

/* In the channel that differs most. */
static uint32_t contrast(uint32_t a, uint32_t b, bool are_colors) {
    int64_t most = are_colors ? 0 : llabs((int64_t)a - b);
    for (int shift = 0; are_colors && shift < 24; shift += 8) {
        most = vc_max(most, llabs((int64_t)(a >> shift & 255) - (b >> shift & 255)));
    }
    return (uint32_t)most;
}

/* In the order in which they first appear. Black stays 0 with `skips_black`. */
static bool number_colors(cli_run *run, cli_labels *labels, uint32_t empty, bool skips_black) {
    uint32_t *numbers = cli_allocate(run, CLI_WHITE + 1, sizeof *numbers);
    if (!numbers) {
        return false;
    }
    uint32_t count = 0;
    for (int64_t i = 0; i < cli_label_count(labels); i++) {
        const uint32_t color = labels->cells[i];
        if (!numbers[color] && color != empty && (color || !skips_black)) {
            numbers[color] = ++count;
        }
        labels->cells[i] = numbers[color];
    }
    if (numbers[0] && count > 2) {
        cli_remark(
            run, false,
            "black is grain %u; if it is lines between grains, vicinal grow --from fills them in",
            numbers[0]);
    }
    free(numbers);
    return true;
}

/* Marked cells that touch, at corners too, get one label. */
static bool number_spots(cli_run *run, cli_labels *labels, int64_t marked) {
    const int64_t cols = labels->layout.cols;
    int64_t *stack = cli_allocate(run, marked, sizeof *stack);
    if (!stack) {
        return false;
    }
    uint32_t count = 0;
    for (int64_t i = 0; i < cli_label_count(labels); i++) {
        int64_t depth = 0;
        if (labels->cells[i] == MARKED) {
            labels->cells[stack[depth++] = i] = ++count;
        }
        while (depth > 0) {
            const int64_t cell = stack[--depth];
            for (int near = 0; near < 9; near++) {
                const int64_t y = vc_clamp(cell / cols + near / 3 - 1, 0, labels->layout.rows - 1);
                const int64_t at = y * cols + vc_clamp(cell % cols + near % 3 - 1, 0, cols - 1);
                if (labels->cells[at] == MARKED) {
                    labels->cells[stack[depth++] = at] = count;
                }
            }
        }
    }
    free(stack);
    cli_remark(run, false, "taking the picture's %u spots as nuclei", count);
    return true;
}

/* Whether the cells that differ from the background are a drawing: all of one value, or blurred, so
 * that values change more often within spots than spots begin. */
static bool is_drawing(const cli_labels *labels, uint32_t background, uint32_t white) {
    const uint32_t *cells = labels->cells;
    uint32_t first = background;
    bool has_one_value = true;
    uint32_t largest = 0;
    int64_t changes = 0;
    int64_t edges = 0;
    for (int64_t i = 0; i < cli_label_count(labels); i++) {
        const uint32_t before = i ? cells[i - 1] : background;
        first = first == background ? cells[i] : first;
        has_one_value = has_one_value && (cells[i] == background || cells[i] == first);
        largest = cells[i] > largest ? cells[i] : largest;
        changes += cells[i] != background && before != background && cells[i] != before;
        edges += cells[i] != background && before == background;
    }
    const bool may_be_labels = white != CLI_WHITE && background == 0;
    return has_one_value ? !may_be_labels || first == white
                         : changes > edges && (!may_be_labels || largest > white / 2);
}

bool cli_label_picture(cli_run *run, cli_labels *labels, uint32_t white, bool are_nuclei) {
    const bool are_colors = white == CLI_WHITE;
    const int64_t count = cli_label_count(labels);
    const int64_t found = are_nuclei ? find_background(labels) : -1;
    const uint32_t background = (uint32_t)found;
    /* A large grain is no background. */
    if (found < 0 || vc_min(contrast(background, 0, are_colors),
                            contrast(background, white, are_colors)) > (are_colors ? 8 : 0)) {
        return !are_colors || number_colors(run, labels, white, are_nuclei);
    }
    if (is_drawing(labels, background, white)) {
        uint32_t strongest = 0;
        int64_t marked = 0;
        for (int64_t i = 0; i < count; i++) {
            strongest =
                (uint32_t)vc_max(strongest, contrast(labels->cells[i], background, are_colors));
        }
        for (int64_t i = 0; i < count; i++) {
            labels->cells[i] =
                contrast(labels->cells[i], background, are_colors) > strongest / 3 ? MARKED : 0;
            marked += labels->cells[i] == MARKED;
        }
        return number_spots(run, labels, marked);
    }
    return (!are_colors && background == 0) || number_colors(run, labels, background, false);
}
