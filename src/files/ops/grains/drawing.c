/* The spots and lines of a drawing. The paper is what fills most of the picture. */
#include "files/ops/grains/picture.h"

#include <stdlib.h>

#define NOISE_SHARE 16 /* of the range of levels: less contrast than this may be noise */
#define LEAST_PATCH 16 /* pixels; a smaller faint mark may be the ringing of compression */

static uint32_t level_of(const io_grain_picture *p, uint32_t pixel, int channel) {
    return io_is_in_color(p) ? pixel >> 8 * channel & UINT8_MAX : pixel;
}

static int channels_of(const io_grain_picture *p) { return io_is_in_color(p) ? 3 : 1; }

uint32_t io_contrast(const io_grain_picture *p, uint32_t a, uint32_t b) {
    int64_t most = 0;
    for (int i = 0; i < channels_of(p); i++) {
        most = vc_max(most, llabs((int64_t)level_of(p, a, i) - level_of(p, b, i)));
    }
    return (uint32_t)most;
}

/* From the paper; 0 for a missing cell. */
static uint32_t contrast_at(const io_grain_picture *p, int64_t cell) {
    return io_is_masked(p->labels, cell) ? 0 : io_contrast(p, p->labels->cells[cell], p->paper);
}

io_keyed_plane io_marked_plane(const io_grain_picture *p, bool joins_corners) {
    const io_layout *layout = &p->labels->layout;
    return (io_keyed_plane){p->marks, layout->rows, layout->cols, p->request->wraps, joins_corners};
}

/* `marks` holds a level for each pixel. */
static bool find_median(const io_grain_picture *p, uint32_t *median) {
    int64_t *counts = io_calloc(p->job, (int64_t)io_top_level(p) + 1, sizeof *counts);
    int64_t total = 0;
    if (!counts) {
        return false;
    }
    for (int64_t i = 0; i < io_label_count(p->labels); i++) {
        counts[vc_min(p->marks[i], io_top_level(p))] += !io_is_masked(p->labels, i);
        total += !io_is_masked(p->labels, i);
    }
    *median = 0;
    for (int64_t below = counts[0]; 2 * below < total; below += counts[*median]) {
        ++*median;
    }
    free(counts);
    return true;
}

bool io_find_paper(io_grain_picture *p) {
    const int64_t count = io_label_count(p->labels);
    p->paper = 0;
    for (int channel = 0; channel < channels_of(p); channel++) {
        uint32_t median = 0;
        for (int64_t i = 0; i < count; i++) {
            p->marks[i] = level_of(p, p->labels->cells[i], channel);
        }
        if (!find_median(p, &median)) {
            return false;
        }
        p->paper |= median << 8 * channel;
    }
    int64_t equal = 0; /* those that are, less those that are not */
    int64_t close = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!io_is_masked(p->labels, i)) {
            equal += p->labels->cells[i] == p->paper ? 1 : -1;
            close += contrast_at(p, i) <= io_top_level(p) / NOISE_SHARE ? 1 : -1;
        }
    }
    p->has_clean_paper = equal > 0 && !p->is_lossy;
    p->is_mostly_paper = close > 0;
    return true;
}

/* A connected set of pixels that stand out from the paper. */
typedef struct patch {
    int64_t cells;
    uint32_t peak, rim_peak; /* the most contrast in it, and beside the paper */
    uint32_t pixel;
    bool varies, has_color;
} patch;

static void measure_patches(const io_grain_picture *p, patch *patches) {
    const io_keyed_plane plane = io_marked_plane(p, true);
    for (int64_t cell = 0; cell < io_label_count(p->labels); cell++) {
        if (!p->numbers[cell]) {
            continue;
        }
        patch *own = &patches[p->numbers[cell]];
        const uint32_t pixel = p->labels->cells[cell];
        const uint32_t contrast = contrast_at(p, cell);
        const uint32_t gray = io_is_in_color(p) ? level_of(p, pixel, 1) * 0x010101 : pixel;
        int64_t beside[4];
        io_cells_beside(&plane, cell / plane.cols, cell % plane.cols, beside);
        for (int i = 0; i < 4; i++) {
            if (beside[i] >= 0 && !p->numbers[beside[i]]) {
                own->rim_peak = (uint32_t)vc_max(own->rim_peak, contrast);
            }
        }
        own->peak = (uint32_t)vc_max(own->peak, contrast);
        own->varies |= own->cells++ && pixel != own->pixel;
        own->has_color |= io_contrast(p, pixel, gray) > io_top_level(p) / NOISE_SHARE;
        own->pixel = pixel;
    }
}

/* The peak up to which a patch is noise. Where the paper is clean and the patches are flat, or are
 * levels on 0 as labels are, none is. */
static uint32_t noise_peak(const io_grain_picture *p, const patch *patches, uint32_t count) {
    uint32_t strongest = 0;
    bool varies = false;
    for (int64_t i = 1; i <= count; i++) {
        strongest = (uint32_t)vc_max(strongest, patches[i].peak);
        varies |= patches[i].varies;
    }
    return p->has_clean_paper && (!varies || (!io_is_in_color(p) && p->paper == 0)) ? 0
                                                                                    : strongest / 4;
}

/* On black, only white is sure to be ink: other levels may be labels. */
static bool is_blurred(const io_grain_picture *p, const patch *own, uint32_t noise) {
    const uint32_t top = io_top_level(p);
    const bool is_on_black = io_contrast(p, p->paper, 0) < top / 2;
    if (own->peak <= noise) {
        return !p->has_clean_paper && own->cells < LEAST_PATCH;
    }
    return !own->has_color && own->peak >= (is_on_black ? top - top / 8 : top / 2) &&
           (p->is_lossy || own->rim_peak < own->peak - own->peak / 8);
}

/* A spot is the part of a patch with over a third of its peak. */
static bool mark_spots(const io_grain_picture *p, io_spots *spots) {
    const int64_t cells = io_label_count(p->labels);
    const io_keyed_plane plane = io_marked_plane(p, true);
    for (int64_t i = 0; i < cells; i++) {
        p->marks[i] = contrast_at(p, i) > (p->has_clean_paper ? 0 : io_top_level(p) / NOISE_SHARE);
    }
    uint32_t count = 0;
    patch *patches = io_number_regions(p->job, &plane, p->numbers, &count)
                         ? io_calloc(p->job, (int64_t)count + 1, sizeof *patches)
                         : NULL;
    if (!patches) {
        return false;
    }
    measure_patches(p, patches);
    const uint32_t noise = noise_peak(p, patches, count);
    spots->is_blurred = count > 0;
    for (int64_t i = 1; i <= count; i++) {
        spots->is_blurred = spots->is_blurred && is_blurred(p, &patches[i], noise);
    }
    for (int64_t i = 0; i < cells; i++) {
        const uint32_t peak = patches[p->numbers[i]].peak;
        p->marks[i] = peak > noise && contrast_at(p, i) > peak / 3;
    }
    free(patches);
    return true;
}

static void invert_marks(const io_grain_picture *p) {
    for (int64_t i = 0; i < io_label_count(p->labels); i++) {
        p->marks[i] = !p->marks[i];
    }
}

bool io_number_spots(const io_grain_picture *p, io_spots *spots) {
    const io_keyed_plane paper = io_marked_plane(p, false);
    const io_keyed_plane ink = io_marked_plane(p, true);
    if (!mark_spots(p, spots)) {
        return false;
    }
    invert_marks(p);
    uint32_t papers = 0;
    const bool ok = io_number_regions(p->job, &paper, p->numbers, &papers);
    spots->are_dots = papers <= 1;
    invert_marks(p);
    io_region *regions = ok && io_number_regions(p->job, &ink, p->numbers, &spots->count)
                             ? io_measure_regions(p->job, &ink, p->numbers, spots->count)
                             : NULL;
    if (!regions) {
        return false;
    }
    for (int64_t i = 1; i <= spots->count; i++) {
        spots->are_dots = spots->are_dots && !io_is_line(&regions[i]);
    }
    free(regions);
    return true;
}

/* Lines are the dark pixels, whatever colors lie between them. Where nothing is much darker than
 * the paper, they are what differs from it. */
bool io_number_between_lines(const io_grain_picture *p, uint32_t *count) {
    const int64_t cells = io_label_count(p->labels);
    const uint32_t top = io_top_level(p);
    uint32_t darkest = top;
    uint32_t strongest = 0;
    uint32_t median = 0;
    for (int64_t i = 0; i < cells; i++) {
        p->marks[i] = io_contrast(p, p->labels->cells[i], 0);
        darkest = io_is_masked(p->labels, i) ? darkest : (uint32_t)vc_min(darkest, p->marks[i]);
        strongest = (uint32_t)vc_max(strongest, contrast_at(p, i));
    }
    if (!find_median(p, &median)) {
        return false;
    }
    const uint32_t depth = median > darkest ? median - darkest : 0;
    const bool are_dark = p->is_mostly_paper ? depth > strongest / 2 : depth > 0;
    const uint32_t darkest_grain =
        p->is_mostly_paper ? median - depth / 3 : darkest + depth / 3 + 1;
    for (int64_t i = 0; i < cells; i++) {
        const bool is_line =
            are_dark ? p->marks[i] < darkest_grain : contrast_at(p, i) > strongest / 3;
        p->marks[i] = !is_line && !io_is_masked(p->labels, i);
    }
    const io_keyed_plane plane = io_marked_plane(p, false);
    return io_number_regions(p->job, &plane, p->numbers, count);
}
