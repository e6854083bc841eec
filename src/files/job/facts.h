/* Describing a file's cells to the library. */
#ifndef VC_FILES_JOB_FACTS_H
#define VC_FILES_JOB_FACTS_H

#include "files/job/job.h"

/* A box of a grid of layers, rows and columns. If a file holds several volumes, a fourth axis
 * counts those. It points into itself, and so must not be moved. */
typedef struct io_part {
    vicinal_grid grid;
    int64_t shape[4], origins[4], wholes[4];
    const char *names[4], *standard_names[4], *units[4];
    const double *centers[4];
} io_part;

/* Describes dense cells, and nothing else. */
vicinal_grid *io_plain_part(io_part *part, const void *cells, vicinal_type type, const vc_box *box);

/* Describes the cells of a reader, seen as `all`, with all that its file states of them. There are
 * no cells behind the description. */
void io_describe_reader(io_part *part, const io_reader *reader, const vc_box *all);

/* Makes such a description one of so many volumes. */
void io_describe_volumes(io_part *part, int64_t count);

/* Gives the description of a box the fourth axis of another, if that has one. */
void io_place_in_volume(io_part *part, const io_part *like);

/* Whether its values are the codes of classes. */
bool io_holds_classes(const io_reader *reader);

/* Describes a box of a described grid. The cells and the mask are dense. */
vicinal_grid *io_cut_part(io_part *part, const io_part *whole, const vc_box *box, void *cells,
                          void *mask);

/* Describes a request whose first input is `first`, reading the reference system if it is needed.
 */
bool io_plan(io_job *job, const vicinal_request *request, io_part *first, const io_reader *reader,
             vicinal_plan *plan);

/* Runs any operation on one grid, as a step of the job that stays out of its summary. */
bool io_call_aside(io_job *job, const char *operation, vicinal_grid *input, vicinal_data output,
                   const vicinal_option *options, size_t count);

/* Takes that step into the summary after all, if the job is that driver's. */
static inline bool io_record_for(io_job *job, const io_driver *driver) {
    return job->driver != driver || io_record(job, VICINAL_OK);
}

#endif
