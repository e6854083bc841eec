/* Labels from a picture, which shows the grains themselves, their nuclei or their boundaries. */
#ifndef VC_FILES_OPS_GRAINS_PICTURE_H
#define VC_FILES_OPS_GRAINS_PICTURE_H

#include "files/ops/grains/labels.h"
#include "files/ops/grains/regions.h"

#define CLI_WHITE 0xffffffU

typedef struct cli_picture {
    cli_run *run;
    const char *path;
    cli_labels *labels; /* whose cells hold gray levels up to `white`, or colors as 0xRRGGBB */
    const cli_label_request *request;
    uint32_t white;
    bool holds_numbers; /* it is an array or a raster, and only tells 0 from the rest */
    bool is_lossy;
    bool drops_bits;     /* its colors had more than 8 bits a channel */
    bool repeats_colors; /* it has the palette in which grains share 254 colors */
    bool has_alpha;      /* its missing cells are transparent ones */

    /* cli_label_picture sets the rest. */
    uint32_t paper;            /* the median of each channel */
    bool is_mostly_paper;      /* over half of the pixels are at least close to it */
    bool has_clean_paper;      /* over half are equal to it, and compression has made none so */
    uint32_t *marks, *numbers; /* planes to work in */
} cli_picture;

/* Replaces the pixels with labels, or refuses a picture whose meaning is in doubt. */
bool cli_label_picture(cli_picture *picture);

/* drawing.c: pictures that are marks on paper. */

static inline bool cli_is_in_color(const cli_picture *p) { return p->white == CLI_WHITE; }

/* The largest level of a channel. */
static inline uint32_t cli_top_level(const cli_picture *p) {
    return cli_is_in_color(p) ? UINT8_MAX : p->white;
}

/* Of two pixels, in the channel that differs most. */
uint32_t cli_contrast(const cli_picture *p, uint32_t a, uint32_t b);

/* The plane of `marks`. */
cli_plane cli_marked_plane(const cli_picture *p, bool joins_corners);

bool cli_find_paper(cli_picture *p);

typedef struct cli_spots {
    uint32_t count;
    bool is_blurred; /* each spot is a strong gray mark that fades into the paper, and none is lost
                      */
    bool are_dots;   /* none is a line, and they do not divide the paper */
} cli_spots;

/* Each gives `numbers` the labels of the spots, or of the regions between the lines. */
bool cli_number_spots(const cli_picture *p, cli_spots *spots);
bool cli_number_between_lines(const cli_picture *p, uint32_t *count);

#endif
