/* One frame of lines, as an image of two axes. */
#ifndef VC_FILES_OPS_SIGNAL_FRAME_H
#define VC_FILES_OPS_SIGNAL_FRAME_H

#include "files/ops/signal/lines.h"

typedef struct io_frame {
    io_lines image;
    vc_box box;           /* of the lines, which holds the frame */
    bool is_of_layers;    /* each layer of that is a line */
    int64_t first, every; /* or else these columns are */
    int64_t count; /* of the frames from this one on that are drawn: 1, or all for a cine loop */
} io_frame;

/* By --frame. Depth runs down if `is_picture`. */
bool io_choose_frame(io_job *job, const io_lines *lines, bool is_picture, io_frame *frame);

/* Copies the frame's share of a part of its box into the image. */
void io_fill_frame(const io_frame *frame, const vc_box *part, const char *cells, char *image);

#endif
