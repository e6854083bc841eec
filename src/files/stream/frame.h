/* One frame of lines, as an image of two axes. */
#ifndef VC_FILES_STREAM_FRAME_H
#define VC_FILES_STREAM_FRAME_H

#include "files/stream/lines.h"

typedef struct cli_frame {
    cli_lines image;
    vc_box box;           /* of the lines, which holds the frame */
    bool is_of_layers;    /* each layer of that is a line */
    int64_t first, every; /* or else these columns are */
} cli_frame;

/* By --frame. Depth runs down if `is_picture`. */
bool cli_choose_frame(cli_run *run, const cli_lines *lines, bool is_picture, cli_frame *frame);

/* Copies the frame's share of a part of its box into the image. */
void cli_fill_frame(const cli_frame *frame, const vc_box *part, const char *cells, char *image);

#endif
