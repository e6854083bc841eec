#ifndef VC_CLI_PASSBAND_H
#define VC_CLI_PASSBAND_H

#include "cli/command.h"

/* Warns when the transform loses much of the input. Lines run along the view's rows. */
bool cli_check_passband(cli_run *run, const vicinal_view *lines, vicinal_hilbert_options options,
                        bool removes_means);

#endif
