/* Whether work that cannot be cut smaller has the memory to do so. */
#ifndef VC_FILES_JOB_BUDGET_H
#define VC_FILES_JOB_BUDGET_H

#include "files/job/job.h"

#define IO_WHOLE_INPUT "the whole input"

/* Refuses a peak of `bytes` for holding `what`, naming the amount: as a failure if the machine or
 * the process's control group has less, and as bad use if an explicit --memory is less. */
bool io_afford(io_job *job, double bytes, const char *what);

#endif
