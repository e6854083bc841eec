#ifndef VC_FILES_STREAM_PROBE_H
#define VC_FILES_STREAM_PROBE_H

#include "files/stream/lines.h"

extern const cli_flag cli_probe_flags[];

/* Whether any of those flags was given. */
bool cli_scans(const cli_run *run);

/* Finds the probe, and the shape of the lines' pictures in true proportions. */
bool cli_plan_scan(cli_run *run, const cli_lines *lines, vicinal_probe *probe, cli_lines *pictures);

/* The pixel and the origin of such pictures, for the summary: as JSON members, or in words. */
void cli_describe_scan(const cli_run *run, const io_layout *pictures, char *text, size_t size);

#endif
