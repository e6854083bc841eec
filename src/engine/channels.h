/* Between pixels of interleaved channels, and a plane for each channel. */
#ifndef VC_ENGINE_CHANNELS_H
#define VC_ENGINE_CHANNELS_H
#include "base/cell.h"
#include "base/isa.h"

#define VC_MOST_CHANNELS 4

/* Copies one row of `count` pixels. The planes' rows lie `stride` bytes apart. */
typedef void vc_channel_mover(char *pixels, char *planes, int64_t stride, int64_t count,
                              int channels, int size);
vc_channel_mover VC_EVERY_LEVEL(vc_split_pixels), VC_EVERY_LEVEL(vc_join_pixels);

#endif
