/* One pass over the pieces of a cut, with reading, computing and writing at work side by side. */
#ifndef VC_FILES_STREAM_PIPELINE_H
#define VC_FILES_STREAM_PIPELINE_H

#include "files/stream/cut.h"

/* Surveys the pieces, or else computes and writes them. That takes the job to the share `to`. */
bool io_run_pipeline(const io_cut *cut, bool surveys, double to);

#endif
