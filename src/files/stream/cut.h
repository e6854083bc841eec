/* How a stream is cut: into stacks of layers, each into panels side by side, and each of those into
 * strips from the top. */
#ifndef VC_FILES_STREAM_CUT_H
#define VC_FILES_STREAM_CUT_H

#include "files/stream/stream.h"

#define IO_MAX_SLOTS 3

typedef struct io_cut {
    io_stream *stream;
    vc_box box;  /* that is cut */
    vc_box most; /* the sides of a piece, without its halo */
    int64_t down, across, count;
    int slots; /* the pieces that are in memory at once */
    size_t slot_bytes;
    bool is_whole[3]; /* the axes that cannot be cut */
    bool is_in_slabs;
} io_cut;

/* The buffers of one piece. The results come first, and own the memory. */
typedef struct io_slot {
    char *results, *cells[VICINAL_MAX_INPUTS];
    uint8_t *masks[VICINAL_MAX_INPUTS];
} io_slot;

/* Within the budget, if the plan allows that at all. */
io_cut io_cut_box(io_stream *stream, const vc_box *box);

/* Refuses a cut that needs more memory than there is, or than the caller has allowed. */
bool io_afford_cut(const io_cut *cut);

/* Points a slot into `memory`, unless that is NULL, and gives its bytes. */
size_t io_lay_out_slot(const io_cut *cut, char *memory, io_slot *slot);

/* The box of a piece in the input. */
vc_box io_piece_box(const io_cut *cut, int64_t index);

/* The same box in a result, whose axes may have other lengths where they cannot be cut. */
vc_box io_result_box(const io_cut *cut, vc_box box);

#endif
