/* Deciding what a picture shows. Without --as, a reading is taken only where the others make no
 * sense or give the same grains. */
#include "files/ops/grains/picture.h"

#include <stdlib.h>

#define MOST_UNSEEN_LEVEL 63 /* a picture with no lighter level was not made to be looked at */
#define LABELS_FOR_A_COLOR 4096
#define MOST_LABELS_TRIED (1 << 22)

static void take_plane(const io_grain_picture *p, const uint32_t *plane) {
    memcpy(p->labels->cells, plane, (size_t)io_bytes(&p->labels->layout));
}

static int64_t count_pixels(const io_grain_picture *p, uint32_t pixel) {
    int64_t count = 0;
    for (int64_t i = 0; i < io_label_count(p->labels); i++) {
        count += p->labels->cells[i] == pixel && !io_is_masked(p->labels, i);
    }
    return count;
}

/* Sets *answer if all colors but white and black are those that Vicinal gives to labels. Only so
 * many labels are tried that other colors will hardly pass. */
static bool has_colors_of_grains(const io_grain_picture *p, bool *answer) {
    bool *is_present = io_calloc(p->job, IO_WHITE + 1, sizeof *is_present);
    int64_t left = 0;
    if (!is_present) {
        return false;
    }
    is_present[0] = is_present[IO_WHITE] = true;
    for (int64_t i = 0; i < io_label_count(p->labels); i++) {
        if (!io_is_masked(p->labels, i) && !is_present[p->labels->cells[i]]) {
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
static void supply_paper(io_grain_picture *p) {
    io_labels *labels = p->labels;
    const int64_t cells = io_label_count(labels);
    int64_t opaque = 0;
    for (int64_t i = 0; i < cells; i++) {
        opaque += !io_is_masked(labels, i);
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

static bool is_on_white_or_black(const io_grain_picture *p) {
    return p->is_mostly_paper &&
           vc_min(io_contrast(p, p->paper, 0), io_contrast(p, p->paper, p->white)) <=
               (io_is_in_color(p) || p->is_lossy ? 8 : 0);
}

/* Gives `marks` the pixels' labels, in the order in which they first appear. Two may be empty. */
static bool number_colors(const io_grain_picture *p, uint32_t empty, uint32_t also_empty) {
    uint32_t *numbers = io_calloc(p->job, IO_WHITE + 1, sizeof *numbers);
    uint32_t count = 0;
    if (!numbers) {
        return false;
    }
    for (int64_t i = 0; i < io_label_count(p->labels); i++) {
        const uint32_t pixel = io_is_masked(p->labels, i) ? empty : p->labels->cells[i];
        if (!numbers[pixel] && pixel != empty && pixel != also_empty) {
            numbers[pixel] = ++count;
        }
        p->marks[i] = numbers[pixel];
    }
    free(numbers);
    return true;
}

/* Gives `marks` the labels that the levels or colors stand for. */
static bool mark_labels(const io_grain_picture *p) {
    const bool grows = p->request->grows;
    const bool has_paper = grows && p->has_clean_paper && is_on_white_or_black(p);
    if (has_paper && (io_is_in_color(p) || p->paper)) {
        return number_colors(p, p->paper, p->paper);
    }
    if (io_is_in_color(p)) {
        return number_colors(p, IO_WHITE, grows ? 0 : IO_WHITE);
    }
    memcpy(p->marks, p->labels->cells, (size_t)io_bytes(&p->labels->layout));
    return true;
}

static int by_key(const void *a, const void *b) {
    const uint32_t first = ((const io_region *)a)->key;
    const uint32_t second = ((const io_region *)b)->key;
    return (first > second) - (first < second);
}

/* How the labels in `marks` lie. Regions are joined across the edges, as a periodic grain is. */
typedef struct region_counts {
    int64_t regions, labels;
    int64_t specks; /* regions of a pixel or two against another, as blurring leaves them */
    bool has_lines;
} region_counts;

static bool count_regions(const io_grain_picture *p, region_counts *found) {
    io_keyed_plane plane = io_marked_plane(p, true);
    plane.wraps = true;
    uint32_t count = 0;
    io_region *regions = io_number_regions(p->job, &plane, p->numbers, &count)
                             ? io_measure_regions(p->job, &plane, p->numbers, count)
                             : NULL;
    if (!regions) {
        return false;
    }
    qsort(regions + 1, count, sizeof *regions, by_key);
    *found = (region_counts){.regions = count};
    for (int64_t i = 1; i <= count; i++) {
        found->labels += regions[i].key != regions[i - 1].key;
        found->specks += regions[i].cells <= 2 && regions[i].touches_other;
        found->has_lines |= io_is_line(&regions[i]);
    }
    free(regions);
    return true;
}

static bool refuse(const io_grain_picture *p, const char *cause) {
    return IO_MISUSE(&p->job->error,
                     "cannot tell what %s shows, because %s: pass %s--as=nuclei if each spot is a "
                     "grain, or --as=boundaries if lines part the grains",
                     p->path, cause,
                     p->is_lossy ? ""
                                 : VC_OPTION_MARK "as=labels if each color or level is a grain, ");
}

/* Leaves the labels in `marks`. *doubt gets the reason why they may be none, or NULL. */
static bool try_labels(const io_grain_picture *p, const char **doubt) {
    region_counts found;
    if (!mark_labels(p) || !count_regions(p, &found)) {
        return false;
    }
    const bool has_black = io_is_in_color(p) && !p->request->grows && count_pixels(p, 0);
    *doubt = has_black                          ? "its black may be a grain or lines"
             : p->drops_bits                    ? "only 8 of its colors' 16 bits are read"
             : 2 * found.specks > found.regions ? "its colors are blurred or noisy"
             : 4 * (found.regions - found.labels) > found.labels ? "separate regions share a color"
             : found.has_lines                                   ? "it has lines"
                                                                 : NULL;
    return true;
}

/* Gives the largest pixel, and sets *varies if those other than `paper` have several values. */
static uint32_t find_largest(const io_grain_picture *p, uint32_t paper, bool *varies) {
    uint32_t ink = paper;
    uint32_t largest = 0;
    *varies = false;
    for (int64_t i = 0; i < io_label_count(p->labels); i++) {
        const uint32_t pixel = io_is_masked(p->labels, i) ? paper : p->labels->cells[i];
        ink = ink == paper ? pixel : ink;
        *varies |= pixel != paper && pixel != ink;
        largest = pixel > largest ? pixel : largest;
    }
    return largest;
}

static bool take_spots(const io_grain_picture *p) {
    io_spots spots;
    if (!io_number_spots(p, &spots)) {
        return false;
    }
    take_plane(p, p->numbers);
    io_remark(p->job, false, "taking the %u spots of %s as nuclei", spots.count, p->path);
    return true;
}

static bool take_labels(const io_grain_picture *p) {
    if (!mark_labels(p)) {
        return false;
    }
    take_plane(p, p->marks);
    return true;
}

static bool take_unsaid(const io_grain_picture *p) {
    const bool grows = p->request->grows;
    const bool has_paper = grows && is_on_white_or_black(p);
    const bool is_gray = !io_is_in_color(p) && !p->is_lossy;
    bool varies = false;
    const uint32_t largest = find_largest(p, has_paper ? p->paper : 0, &varies);
    if (is_gray && largest <= MOST_UNSEEN_LEVEL && largest < p->white && (varies || !grows)) {
        return take_labels(p);
    }
    /* Levels on black are how labels are stored, so only pure white is taken for ink there. */
    const bool may_be_drawing =
        has_paper && !(is_gray && p->paper == 0 && (varies || largest < p->white));
    const char *doubt = "lossy compression has changed its values";
    io_spots spots = {0};
    if (may_be_drawing && !io_number_spots(p, &spots)) {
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
static bool fill_lines(const io_grain_picture *p, const uint32_t *pixels) {
    io_labels *labels = p->labels;
    /* Growth refuses a first step of 0 where nothing is empty, as in a picture with no lines. */
    const vicinal_option options[] = {{"boundary", .text = p->request->wraps ? "periodic" : "open"},
                                      {"first_step", .text = "1"}};
    io_part part;
    vicinal_grid *grid = io_labels_part(&part, labels, 0, 1);
    grid->nodata = vicinal_integer(UINT32_MAX);
    grid->mask = NULL;
    for (int64_t i = 0; i < io_label_count(labels); i++) {
        if (io_is_masked(labels, i) || (pixels && pixels[i] == IO_WHITE)) {
            labels->cells[i] = UINT32_MAX;
        }
    }
    if (!io_call_aside(p->job, "grow", grid, (vicinal_data){.grid = grid}, options,
                       VC_COUNT(options))) {
        return false;
    }
    for (int64_t i = 0; i < io_label_count(labels); i++) {
        labels->cells[i] = labels->cells[i] == UINT32_MAX ? 0 : labels->cells[i];
    }
    return true;
}

static bool take_boundaries(const io_grain_picture *p) {
    uint32_t count = 0;
    if (!io_number_between_lines(p, &count)) {
        return false;
    }
    take_plane(p, p->numbers);
    io_remark(p->job, false, "taking the %u regions between the lines of %s as grains", count,
              p->path);
    return p->request->grows || fill_lines(p, NULL);
}

/* In Vicinal's own picture each color is a grain, white is empty and black is a line. */
static bool take_own(const io_grain_picture *p) {
    const bool is_unsaid = p->request->meaning == IO_UNSAID;
    const bool hides_cells = !p->request->grows && count_pixels(p, 0);
    region_counts found = {0};
    if (!number_colors(p, IO_WHITE, 0) ||
        (is_unsaid && p->repeats_colors && !count_regions(p, &found))) {
        return false;
    }
    if (found.regions > found.labels) {
        return IO_MISUSE(&p->job->error,
                         "separate regions of %s share one of its 254 colors: use a .png or .npy "
                         "of the grains, or pass --as=labels if each color is one grain",
                         p->path);
    }
    if (is_unsaid && hides_cells) {
        return IO_MISUSE(&p->job->error,
                         "black lines hide some cells of %s: pass --as=boundaries "
                         "to give those to the grains beside them",
                         p->path);
    }
    memcpy(p->numbers, p->labels->cells, (size_t)io_bytes(&p->labels->layout));
    take_plane(p, p->marks);
    return !hides_cells || fill_lines(p, p->numbers);
}

static bool take_picture(io_grain_picture *p) {
    const io_meaning meaning = p->request->meaning;
    bool is_own = false;
    if (io_is_in_color(p) && meaning != IO_NUCLEI && !has_colors_of_grains(p, &is_own)) {
        return false;
    }
    if (is_own) {
        return take_own(p);
    }
    if (p->request->grows || meaning > IO_LABELS) {
        supply_paper(p);
    }
    if (p->holds_numbers && meaning == IO_NUCLEI) {
        p->has_clean_paper = true;
    } else if (!io_find_paper(p)) {
        return false;
    }
    return meaning == IO_LABELS       ? take_labels(p)
           : meaning == IO_NUCLEI     ? take_spots(p)
           : meaning == IO_BOUNDARIES ? take_boundaries(p)
                                      : take_unsaid(p);
}

bool io_label_picture(io_grain_picture *p) {
    const int64_t cells = io_label_count(p->labels);
    if (cells > UINT32_MAX - 1) {
        return IO_MISUSE(&p->job->error,
                         "%s is too large for a picture of grains: store its labels as uint32",
                         p->path);
    }
    if (p->holds_numbers) {
        p->white = 1;
        for (int64_t i = 0; i < cells; i++) {
            p->labels->cells[i] = p->labels->cells[i] != 0;
        }
    }
    p->marks = io_calloc(p->job, 2 * cells, sizeof *p->marks);
    p->numbers = p->marks ? p->marks + cells : NULL;
    const bool ok = p->marks && take_picture(p);
    free(p->marks);
    return ok;
}
