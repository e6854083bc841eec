/* Other programs, started with an argument vector and never through a shell. */
#ifndef VC_OPS_APPLY_PROCESS_H
#define VC_OPS_APPLY_PROCESS_H

#include "ops/apply/cache.h"

/* Looks on the PATH, unless the name has a slash. */
bool vc_find_program(const char *name, char path[PATH_MAX]);

/* Runs arguments[0], a path, with its temporary files in `shop` and its messages in English. What
 * it prints is added to `log`. A cancellation ends it. */
vicinal_status vc_run_program(vicinal_context *context, const char *const *arguments,
                              const vc_workshop *shop, vc_builder *log, bool *has_succeeded);

#endif
