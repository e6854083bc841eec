/* Labels from a picture, which shows the grains themselves, their nuclei or their boundaries. */
#ifndef VC_FILES_OPS_GRAINS_PICTURE_H
#define VC_FILES_OPS_GRAINS_PICTURE_H

#include "files/ops/grains/labels.h"
#include "files/ops/grains/regions.h"

#define IO_WHITE 0xffffffU

typedef struct io_grain_picture {
    io_job *job;
    const char *path;
    io_labels *labels; /* whose cells hold gray levels up to `white`, or colors as 0xRRGGBB */
    const io_label_request *request;
    uint32_t white;
    bool holds_numbers; /* it is an array or a raster, and only tells 0 from the rest */
    bool is_lossy;
    bool drops_bits;     /* its colors had more than 8 bits a channel */
    bool repeats_colors; /* it has the palette in which grains share 254 colors */
    bool has_alpha;      /* its missing cells are transparent ones */

    /* io_label_picture sets the rest. */
    uint32_t paper;            /* the median of each channel */
    bool is_mostly_paper;      /* over half of the pixels are at least close to it */
    bool has_clean_paper;      /* over half are equal to it, and compression has made none so */
    uint32_t *marks, *numbers; /* planes to work in */
} io_grain_picture;

/* Replaces the pixels with labels, or refuses a picture whose meaning is in doubt. */
bool io_label_picture(io_grain_picture *picture);

/* drawing.c: pictures that are marks on paper. */

static inline bool io_is_in_color(const io_grain_picture *p) { return p->white == IO_WHITE; }

/* The largest level of a channel. */
static inline uint32_t io_top_level(const io_grain_picture *p) {
    return io_is_in_color(p) ? UINT8_MAX : p->white;
}

/* Of two pixels, in the channel that differs most. */
uint32_t io_contrast(const io_grain_picture *p, uint32_t a, uint32_t b);

/* The plane of `marks`. */
io_keyed_plane io_marked_plane(const io_grain_picture *p, bool joins_corners);

bool io_find_paper(io_grain_picture *p);

typedef struct io_spots {
    uint32_t count;
    bool is_blurred; /* each spot is a strong gray mark that fades into the paper, and none is lost
                      */
    bool are_dots;   /* none is a line, and they do not divide the paper */
} io_spots;

/* Each gives `numbers` the labels of the spots, or of the regions between the lines. */
bool io_number_spots(const io_grain_picture *p, io_spots *spots);
bool io_number_between_lines(const io_grain_picture *p, uint32_t *count);

#endif
