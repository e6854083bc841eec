/* Running the job's operation on a grid that need not fit in memory. The library's plan says what
 * each piece needs around it, and which passes must come first. */
#ifndef VC_FILES_STREAM_STREAM_H
#define VC_FILES_STREAM_STREAM_H

#include "files/job/facts.h"
#include "files/stream/boxes.h"

/* One piece of the work. */
typedef struct io_piece {
    int64_t index;
    vc_box box;    /* of its results, counted in the input */
    vc_box needed; /* with its halo, which may run past an end where the grid wraps */
    vc_box made;   /* of its results, counted in a result */
    io_part parts[VICINAL_MAX_INPUTS];
    vicinal_data inputs[VICINAL_MAX_INPUTS];
    char *results; /* dense, one after the other */
} io_piece;

/* The volumes of a file that has other axes beside the one of their layers. */
typedef struct io_volumes {
    int64_t count; /* or 0 */
    int64_t step;  /* the bands from a layer of one to its next */
} io_volumes;

typedef struct io_stream io_stream;
struct io_stream {
    /* The driver sets these. */
    io_job *job;
    io_source sources[VICINAL_MAX_INPUTS];
    int source_count;
    vc_box whole;       /* the grid */
    vc_box all;         /* the layers of it that are the job's input */
    io_volumes volumes; /* each is a grid like `whole` */
    void *user;

    /* Creates `output` by the plan, and gives `layout` its shape. It is called again if the work
     * must start over with another NoData. */
    bool (*begin)(io_stream *stream);
    /* Sees each piece once it is computed; or NULL. */
    bool (*review)(io_stream *stream, const io_piece *piece);
    /* After the last piece; or NULL. */
    bool (*end)(io_stream *stream);
    double share; /* of the job's progress before that; 0 for all */
    /* For a result that is a table: takes its next rows. */
    bool (*take_rows)(io_stream *stream, const vicinal_table *rows, io_error *error);

    /* `begin` sets these. */
    io_output *output;
    io_layout layout;
    vc_box wanted;          /* the layers whose results are needed; by default all */
    bool review_writes;     /* and the stream does not */
    int64_t layers_at_once; /* or 0 to leave that to the stream */
    double frame_bytes;     /* that `review` holds for a whole frame */

    /* The stream sets these. */
    io_part described[VICINAL_MAX_INPUTS];
    vicinal_state state;
    vicinal_plan plan;
    int result_count;     /* of grids; each layer of the input gives so many of the output */
    vicinal_slabs *slabs; /* while the work goes in those */
    int64_t slab_grid;    /* the plane or the volume that they cut, counted in its batch */
    int64_t volume;       /* the one at hand */
    io_layering layering; /* of that one */
};

/* Writes and commits the output. */
bool io_stream_job(io_stream *stream);

/* Only sets the plan, for a driver that chooses options by it. */
bool io_plan_stream(io_stream *stream);

/* For the files of this folder. */

/* Describes the whole inputs. */
const vicinal_data *io_whole_inputs(io_stream *stream, vicinal_data inputs[VICINAL_MAX_INPUTS]);

/* A request for the job's operation on those, or on a piece. */
vicinal_request io_stream_request(io_stream *stream, const vicinal_data *inputs);

/* From the box of some results to the input that they need. */
vc_box io_needed_by(const io_stream *stream, vc_box box);

/* skip_nodata.c */
bool io_compute_piece(io_stream *stream, const io_piece *piece);

#endif
