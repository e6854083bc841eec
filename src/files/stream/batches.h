/* Running an operation on lines from file to file, in batches that fit the budget. */
#ifndef VC_FILES_STREAM_BATCHES_H
#define VC_FILES_STREAM_BATCHES_H

#include "files/stream/lines.h"

typedef struct cli_batches cli_batches;

struct cli_batches {
    cli_run *run;
    size_t memory;
    cli_line_source source;
    cli_lines result;        /* before a frame is chosen or scan converted */
    const char *other_input; /* another file that was read, or NULL */
    bool cuts_lines;         /* a result needs only the samples in reach */
    int64_t reach;
    bool wraps;
    int sample_scratch; /* the bytes that the library takes for each sample of a whole line */
    void *state;
    const vicinal_view *mask; /* of the batch at hand, or NULL */

    /* Sees batches before all else, until it sets itself to NULL; or NULL. */
    bool (*inspect)(cli_batches *batches, const vicinal_view *input, bool is_last);
    /* Then sees all the input, unless one call of `compute` gets it all; or NULL. */
    bool (*survey)(cli_batches *batches, const vicinal_view *input);
    /* It is first called on an empty batch, to check the options. */
    bool (*compute)(cli_batches *batches, const vicinal_view *input, const vicinal_view *output);
    /* After the last batch. */
    bool (*review)(cli_batches *batches);
};

/* Writes the output, as --frame and the probe's flags shape it. */
bool cli_run_batches(cli_batches *batches, io_layout *written);

#endif
