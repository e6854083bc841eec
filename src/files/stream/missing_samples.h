#ifndef VC_FILES_STREAM_MISSING_SAMPLES_H
#define VC_FILES_STREAM_MISSING_SAMPLES_H

#include "files/job/job.h"

/* Counts the real samples of a dense view that are NaN, or that the options mark as missing. */
int64_t cli_count_missing(const vicinal_view *lines, const vicinal_hilbert_options *options);

#endif
