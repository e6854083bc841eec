/* Between pixels of interleaved channels, and a plane for each channel. */
#ifndef VC_ENGINE_CHANNELS_H
#define VC_ENGINE_CHANNELS_H
#include "base/cell.h"
#include "base/isa.h"

#define VC_MOST_CHANNELS 4

/* As vc_outgrows_cache, with the lower limit that pays for windows. */
VC_INLINE bool vc_is_worth_streaming(const vc_target *target) {
    return vc_box_pieces(&target->box, 1, 1, 1) * vc_type_size(target->type) >= 6 << 20;
}

/* Whether the layers of `box` are all the channels of dense pixels. */
VC_INLINE bool vc_is_interleaved(const vc_cells *cells, const vc_box *box, vicinal_type type) {
    const int size = vc_type_size(type);
    return box->layers > 1 && box->layers <= VC_MOST_CHANNELS && size <= 8 &&
           cells->layer_stride == size && cells->col_stride == box->layers * size;
}

/* Copies one row of `count` pixels. The planes' rows lie `stride` bytes apart. */
typedef void vc_channel_mover(char *pixels, char *planes, int64_t stride, int64_t count,
                              int channels, int size);
vc_channel_mover VC_EVERY_LEVEL(vc_split_pixels), VC_EVERY_LEVEL(vc_join_pixels);

/* Copies a row of pixels past the cache. */
typedef void vc_pixel_streamer(char *to, const char *from, int64_t bytes, bool is_last);
vc_pixel_streamer VC_EVERY_LEVEL(vc_stream_pixels);

#endif
