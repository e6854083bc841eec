/* Scan conversion of a job's results, by its options and by what the file tells. Lengths are in mm.
 */
#ifndef VC_FILES_OPS_SIGNAL_PROBE_H
#define VC_FILES_OPS_SIGNAL_PROBE_H

#include "files/ops/signal/lines.h"

extern const vicinal_option_info io_probe_options[];

/* The options of the operation scan_convert. */
typedef struct io_probe {
    vicinal_option options[7];
} io_probe;

/* Whether any of io_probe_options was given. */
bool io_scans(const io_job *job);

/* Finds the probe, and the layout of the lines' pictures in true proportions. */
bool io_plan_scan(io_job *job, const io_lines *lines, io_probe *probe, io_layout *pictures);

/* Draws one band. */
bool io_scan(io_job *job, const io_probe *probe, const io_layout *lines, const void *cells,
             const io_layout *pictures, void *picture);

/* Adds the pixel and the origin of such pictures to the summary. */
void io_summarize_scan(io_job *job, const io_layout *pictures);

#endif
