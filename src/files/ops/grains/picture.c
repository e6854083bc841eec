/* Deciding what a picture shows. Without --as, a reading is taken only where the others make no
 * sense or give the same grains. */
#include "files/ops/grains/picture.h"

#include <stdlib.h>

#define MOST_UNSEEN_LEVEL 63 /* a picture with no lighter level was not made to be looked at */
#define LABELS_FOR_A_COLOR 4096
#define MOST_LABELS_TRIED (1 << 22)

static void take_plane(const cli_picture *p, const uint32_t *plane) {
    memcpy(p->labels->cells, plane, (size_t)io_bytes(&p->labels->layout));
}

static int64_t count_pixels(const cli_picture *p, uint32_t pixel) {
    int64_t count = 0;
    for (int64_t i = 0; i < cli_label_count(p->labels); i++) {
        count += p->labels->cells[i] == pixel && !cli_is_masked(p->labels, i);
    }
    return count;
}

/* Sets *answer if all colors but white and black are those that Vicinal gives to labels. Only so
 * many labels are tried that other colors will hardly pass. */
static bool has_colors_of_grains(const cli_picture *p, bool *answer) {
    bool *is_present = cli_allocate(p->run, CLI_WHITE + 1, sizeof *is_present);
    int64_t left = 0;
    if (!is_present) {
        return false;
    }
    is_present[0] = is_present[CLI_WHITE] = true;
    for (int64_t i = 0; i < cli_label_count(p->labels); i++) {
        if (!cli_is_masked(p->labels, i) && !is_present[p->labels->cells[i]]) {
            is_present[p->labels->cells[i]] = true;
            left++;
        }
    }
    const int64_t tried = vc_min(left * LABELS_FOR_A_COLOR, MOST_LABELS_TRIED);
    for (uint32_t label = 0; label < tried && left; label++) {
        const uint32_t color = vicinal_grain_color(label ? label : VICINAL_ZERO_GRAIN_LABEL);
        const uint8_t *levels = (const uint8_t *)&color;
        bool *entry = &is_present[levels[0] << 16 | levels[1] << 8 | levels[2]];
        left -= *entry;
        *entry = false;
    }
    *answer = tried && !left;
    free(is_present);
    return true;
}

/* A picture that is mostly transparent is a drawing without its paper. It gets white paper, or
 * black if all its marks are white. White among other colors is paper already. */
static void supply_paper(cli_picture *p) {
    cli_labels *labels = p->labels;
    const int64_t cells = cli_label_count(labels);
    int64_t opaque = 0;
    for (int64_t i = 0; i < cells; i++) {
        opaque += !cli_is_masked(labels, i);
    }
    const int64_t white = 2 * opaque < cells ? count_pixels(p, p->white) : -1;
    if (p->has_alpha && (white == 0 || white == opaque)) {
        for (int64_t i = 0; i < cells; i++) {
            labels->cells[i] = !labels->mask[i] ? labels->cells[i] : white ? 0 : p->white;
        }
        free(labels->mask);
        labels->mask = NULL;
    }
}

static bool is_on_white_or_black(const cli_picture *p) {
    return p->is_mostly_paper &&
           vc_min(cli_contrast(p, p->paper, 0), cli_contrast(p, p->paper, p->white)) <=
               (cli_is_in_color(p) || p->is_lossy ? 8 : 0);
}

/* Gives `marks` the pixels' labels, in the order in which they first appear. Two may be empty. */
static bool number_colors(const cli_picture *p, uint32_t empty, uint32_t also_empty) {
    uint32_t *numbers = cli_allocate(p->run, CLI_WHITE + 1, sizeof *numbers);
    uint32_t count = 0;
    if (!numbers) {
        return false;
    }
    for (int64_t i = 0; i < cli_label_count(p->labels); i++) {
        const uint32_t pixel = cli_is_masked(p->labels, i) ? empty : p->labels->cells[i];
        if (!numbers[pixel] && pixel != empty && pixel != also_empty) {
            numbers[pixel] = ++count;
        }
        p->marks[i] = numbers[pixel];
    }
    free(numbers);
    return true;
}

/* Gives `marks` the labels that the levels or colors stand for. */
static bool mark_labels(const cli_picture *p) {
    const bool grows = p->request->grows;
    const bool has_paper = grows && p->has_clean_paper && is_on_white_or_black(p);
    if (has_paper && (cli_is_in_color(p) || p->paper)) {
        return number_colors(p, p->paper, p->paper);
    }
    if (cli_is_in_color(p)) {
        return number_colors(p, CLI_WHITE, grows ? 0 : CLI_WHITE);
    }
    memcpy(p->marks, p->labels->cells, (size_t)io_bytes(&p->labels->layout));
    return true;
}

static int by_key(const void *a, const void *b) {
    const uint32_t first = ((const cli_region *)a)->key;
    const uint32_t second = ((const cli_region *)b)->key;
    return (first > second) - (first < second);
}

/* How the labels in `marks` lie. Regions are joined across the edges, as a periodic grain is. */
typedef struct survey {
    int64_t regions, labels;
    int64_t specks; /* regions of a pixel or two against another, as blurring leaves them */
    bool has_lines;
} survey;

static bool survey_labels(const cli_picture *p, survey *found) {
    cli_plane plane = cli_marked_plane(p, true);
    plane.wraps = true;
    const uint32_t count = cli_number_regions(&plane, p->numbers);
    cli_region *regions = cli_measure_regions(p->run, &plane, p->numbers, count);
    if (!regions) {
        return false;
    }
    qsort(regions + 1, count, sizeof *regions, by_key);
    *found = (survey){.regions = count};
    for (int64_t i = 1; i <= count; i++) {
        found->labels += regions[i].key != regions[i - 1].key;
        found->specks += regions[i].cells <= 2 && regions[i].touches_other;
        found->has_lines |= cli_is_line(&regions[i]);
    }
    free(regions);
    return true;
}

static bool refuse(const cli_picture *p, const char *cause) {
    return IO_MISUSE(&p->run->error,
                     "cannot tell what %s shows, because %s: pass %s--as nuclei if each spot is a "
                     "grain, or --as boundaries if lines part the grains",
                     p->path, cause,
                     p->is_lossy ? "" : "--as labels if each color or level is a grain, ");
}

/* Leaves the labels in `marks`. *doubt gets the reason why they may be none, or NULL. */
static bool try_labels(const cli_picture *p, const char **doubt) {
    survey found;
    if (!mark_labels(p) || !survey_labels(p, &found)) {
        return false;
    }
    const bool has_black = cli_is_in_color(p) && !p->request->grows && count_pixels(p, 0);
    *doubt = has_black                          ? "its black may be a grain or lines"
             : p->drops_bits                    ? "only 8 of its colors' 16 bits are read"
             : 2 * found.specks > found.regions ? "its colors are blurred or noisy"
             : 4 * (found.regions - found.labels) > found.labels ? "separate regions share a color"
             : found.has_lines                                   ? "it has lines"
                                                                 : NULL;
    return true;
}

/* Gives the largest pixel, and sets *varies if those other than `paper` have several values. */
static uint32_t find_largest(const cli_picture *p, uint32_t paper, bool *varies) {
    uint32_t ink = paper;
    uint32_t largest = 0;
    *varies = false;
    for (int64_t i = 0; i < cli_label_count(p->labels); i++) {
        const uint32_t pixel = cli_is_masked(p->labels, i) ? paper : p->labels->cells[i];
        ink = ink == paper ? pixel : ink;
        *varies |= pixel != paper && pixel != ink;
        largest = pixel > largest ? pixel : largest;
    }
    return largest;
}

static bool take_spots(const cli_picture *p) {
    cli_spots spots;
    if (!cli_number_spots(p, &spots)) {
        return false;
    }
    take_plane(p, p->numbers);
    cli_remark(p->run, false, "taking the %u spots of %s as nuclei", spots.count, p->path);
    return true;
}

static bool take_labels(const cli_picture *p) {
    if (!mark_labels(p)) {
        return false;
    }
    take_plane(p, p->marks);
    return true;
}

static bool take_unsaid(const cli_picture *p) {
    const bool grows = p->request->grows;
    const bool has_paper = grows && is_on_white_or_black(p);
    const bool is_gray = !cli_is_in_color(p) && !p->is_lossy;
    bool varies = false;
    const uint32_t largest = find_largest(p, has_paper ? p->paper : 0, &varies);
    if (is_gray && largest <= MOST_UNSEEN_LEVEL && largest < p->white && (varies || !grows)) {
        return take_labels(p);
    }
    /* Levels on black are how labels are stored, so only pure white is taken for ink there. */
    const bool may_be_drawing =
        has_paper && !(is_gray && p->paper == 0 && (varies || largest < p->white));
    const char *doubt = "lossy compression has changed its values";
    cli_spots spots = {0};
    if (may_be_drawing && !cli_number_spots(p, &spots)) {
        return false;
    }
    if (may_be_drawing && !varies) {
        return spots.are_dots ? take_spots(p)
                              : refuse(p, "its marks are lines, or divide the picture");
    }
    if (!p->is_lossy && !try_labels(p, &doubt)) {
        return false;
    }
    if (spots.are_dots && spots.is_blurred) {
        return doubt ? take_spots(p) : refuse(p, "its marks may be blurred spots");
    }
    if (!doubt) {
        take_plane(p, p->marks);
    }
    return !doubt || refuse(p, doubt);
}

/* Lets the grains grow over the cells of 0, but for those that are white in `pixels`, if given. */
static bool fill_lines(const cli_picture *p, const uint32_t *pixels) {
    cli_labels *labels = p->labels;
    const vicinal_view view = cli_labels_view(labels);
    vicinal_grow_options options;
    vicinal_grow_defaults(&options, sizeof options);
    options.boundary = p->request->wraps ? VICINAL_BOUNDARY_PERIODIC : VICINAL_BOUNDARY_OPEN;
    options.nodata = vicinal_integer(UINT32_MAX);
    options.first_step = 1; /* so that a picture with no lines is not refused */
    for (int64_t i = 0; i < cli_label_count(labels); i++) {
        if (cli_is_masked(labels, i) || (pixels && pixels[i] == CLI_WHITE)) {
            labels->cells[i] = UINT32_MAX;
        }
    }
    if (!cli_check(p->run, vicinal_grow(p->run->context, &view, &view, VICINAL_UNTIL_FULL, &options,
                                        NULL))) {
        return false;
    }
    for (int64_t i = 0; i < cli_label_count(labels); i++) {
        labels->cells[i] = labels->cells[i] == UINT32_MAX ? 0 : labels->cells[i];
    }
    return true;
}

static bool take_boundaries(const cli_picture *p) {
    uint32_t count = 0;
    if (!cli_number_between_lines(p, &count)) {
        return false;
    }
    take_plane(p, p->numbers);
    cli_remark(p->run, false, "taking the %u regions between the lines of %s as grains", count,
               p->path);
    return p->request->grows || fill_lines(p, NULL);
}

/* In Vicinal's own picture each color is a grain, white is empty and black is a line. */
static bool take_own(const cli_picture *p) {
    const bool is_unsaid = p->request->meaning == CLI_UNSAID;
    const bool hides_cells = !p->request->grows && count_pixels(p, 0);
    survey found = {0};
    if (!number_colors(p, CLI_WHITE, 0) ||
        (is_unsaid && p->repeats_colors && !survey_labels(p, &found))) {
        return false;
    }
    if (found.regions > found.labels) {
        return IO_MISUSE(&p->run->error,
                         "separate regions of %s share one of its 254 colors: use a .png or .npy "
                         "of the grains, or pass --as labels if each color is one grain",
                         p->path);
    }
    if (is_unsaid && hides_cells) {
        return IO_MISUSE(&p->run->error,
                         "black lines hide some cells of %s: pass --as boundaries "
                         "to give those to the grains beside them",
                         p->path);
    }
    memcpy(p->numbers, p->labels->cells, (size_t)io_bytes(&p->labels->layout));
    take_plane(p, p->marks);
    return !hides_cells || fill_lines(p, p->numbers);
}

static bool take_picture(cli_picture *p) {
    const cli_meaning meaning = p->request->meaning;
    bool is_own = false;
    if (cli_is_in_color(p) && meaning != CLI_NUCLEI && !has_colors_of_grains(p, &is_own)) {
        return false;
    }
    if (is_own) {
        return take_own(p);
    }
    if (p->request->grows || meaning > CLI_LABELS) {
        supply_paper(p);
    }
    if (p->holds_numbers && meaning == CLI_NUCLEI) {
        p->has_clean_paper = true;
    } else if (!cli_find_paper(p)) {
        return false;
    }
    return meaning == CLI_LABELS       ? take_labels(p)
           : meaning == CLI_NUCLEI     ? take_spots(p)
           : meaning == CLI_BOUNDARIES ? take_boundaries(p)
                                       : take_unsaid(p);
}

bool cli_label_picture(cli_picture *p) {
    const int64_t cells = cli_label_count(p->labels);
    if (cells > UINT32_MAX - 1) {
        return IO_MISUSE(&p->run->error,
                         "%s is too large for a picture of grains: store its labels as uint32",
                         p->path);
    }
    if (p->holds_numbers) {
        p->white = 1;
        for (int64_t i = 0; i < cells; i++) {
            p->labels->cells[i] = p->labels->cells[i] != 0;
        }
    }
    p->marks = cli_allocate(p->run, 2 * cells, sizeof *p->marks);
    p->numbers = p->marks ? p->marks + cells : NULL;
    const bool ok = p->marks && take_picture(p);
    free(p->marks);
    return ok;
}
