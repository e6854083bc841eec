#ifndef VC_CLI_PASSBAND_H
#define VC_CLI_PASSBAND_H

#include "cli/command.h"

/* What the input's pieces have shown so far. Start it at zero. */
typedef struct cli_passband {
    double input, imaginary; /* energies */
    int64_t holes;
} cli_passband;

/* Lines run along the rows of the view, which is dense. It makes calls that go unreported. */
bool cli_survey_lines(cli_run *run, const vicinal_view *lines, vicinal_hilbert_options options,
                      bool removes_means, cli_passband *found);

/* Warns when the transform loses much of the input, whose lines have this length. */
bool cli_warn_of_loss(cli_run *run, const vicinal_hilbert_options *options, int64_t length,
                      const cli_passband *found);

#endif
