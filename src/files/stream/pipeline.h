/* One pass over the pieces of a cut, with reading, computing and writing at work side by side. */
#ifndef VC_FILES_STREAM_PIPELINE_H
#define VC_FILES_STREAM_PIPELINE_H

#include "files/stream/cut.h"

typedef enum io_pass_kind { IO_SURVEY, IO_SLAB_STEP, IO_RESULTS } io_pass_kind;

/* Only the last kind writes. The pass takes the job to the share `to`. */
bool io_run_pipeline(const io_cut *cut, io_pass_kind kind, double to);

#endif
