/* Refusing a window whose tables and smallest tile cannot keep within the memory budget. */
#ifndef VC_WINDOW_BUDGET_H
#define VC_WINDOW_BUDGET_H

#include "engine/context.h"

/* Call it before taking host memory whose size follows from the window, and cannot be cut down. */
VC_EXTERN vicinal_status vc_window_afford(vicinal_context *context, size_t bytes);

#endif
