#ifndef VC_CLI_PROBE_H
#define VC_CLI_PROBE_H

#include "cli/lines.h"

extern const cli_flag cli_probe_flags[];

/* Whether any of those flags was given. */
bool cli_scans(const cli_run *run);

/* Replaces the lines with their picture in true proportions. */
bool cli_scan_convert(cli_run *run, cli_lines *lines);

#endif
