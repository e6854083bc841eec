/* Whether work that holds its whole input has the memory to do so. */
#ifndef VC_CLI_BUDGET_H
#define VC_CLI_BUDGET_H

#include "cli/command.h"

/* Refuses a peak of `bytes`, naming the amount: as a failure if the machine or the process's
 * control group has less, and as bad use if an explicit --memory is less. */
bool cli_afford(cli_run *run, double bytes);

#endif
