/* Looking at all the cells of an input before the work on it begins. */
#ifndef VC_FILES_JOB_SCAN_H
#define VC_FILES_JOB_SCAN_H

#include "files/stream/rasters.h"

/* Sees one dense block of cells. `mask` may be NULL. It returns false after setting the run's
 * error, which ends the scan. */
typedef bool cli_block_visitor(const cli_strips *strips, const vicinal_view *cells,
                               const vicinal_view *mask, void *state);

/* Reads the bands to be worked on once, in little memory. */
bool cli_scan_input(const cli_strips *strips, cli_block_visitor *visit, void *state);

#endif
