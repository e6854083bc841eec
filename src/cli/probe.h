#ifndef VC_CLI_PROBE_H
#define VC_CLI_PROBE_H

#include "cli/lines.h"

extern const cli_flag cli_probe_flags[];

/* Whether any of those flags was given. */
bool cli_scans(const cli_run *run);

/* Finds the probe, and the shape of the lines' pictures in true proportions. */
bool cli_plan_scan(cli_run *run, const cli_lines *lines, vicinal_probe *probe, cli_lines *pictures);

#endif
