/* Results as 8-bit pictures. A result with a palette keeps its values. Any other is stretched from
 * its least to its greatest value, so its rows wait in a temporary file until both are known. */
#ifndef VC_FILES_RASTER_PICTURE_H
#define VC_FILES_RASTER_PICTURE_H

#include "files/format.h"

/* Writes the whole picture to `file`, taking its rows from io_picture_row in order. */
typedef bool io_encoder(io_writer *writer, FILE *file, const io_palette *palette, io_error *error);

typedef enum io_picture_kind {
    IO_GRAY_PICTURE,    /* it runs from 0 to 255, and uint8 results stay as they are */
    IO_INDEXED_PICTURE, /* the levels index the palette: the result's own, or a ramp from 0 to 254
                         */
    IO_COLOR_PICTURE    /* the same, but the file holds only the colors */
} io_picture_kind;

bool io_picture_start(io_writer *writer, io_encoder *encode, io_picture_kind kind, io_error *error);

/* Starts a result whose layout says that it is a picture already, and so is not stretched. The
 * encoder gets rows of whole pixels from black at 0 to white at `top`, page after page. A level has
 * two bytes if that is above 255. */
bool io_picture_keep(io_writer *writer, io_encoder *encode, int top, io_error *error);

static inline int io_top_level(const io_layout *layout) {
    return layout->look.top ? layout->look.top : (int)vc_type_max(layout->type);
}

/* For an encoder: the level that missing cells have, and no valid one; −1 if none is missing. */
int io_picture_missing(const io_writer *writer);

/* The next row of levels, or NULL. */
const uint8_t *io_picture_row(io_writer *writer, io_error *error);

/* The nearest level that is not `taken`. */
static inline uint8_t io_level_beside(uint8_t level, int taken) {
    return (uint8_t)(level != taken ? level : level == UINT8_MAX ? level - 1 : level + 1);
}

/* The key under which a picture's text or comment states its NoData. */
#define IO_NODATA_KEY "NoData"

#endif
