/* Loading a library so that its global state is ours alone. */
#ifndef VC_BASE_PRIVATE_LIBRARY_H
#define VC_BASE_PRIVATE_LIBRARY_H

#include "base/portable.h"

/* Loads a second copy of the library from which vc_load_library took `functions`, and replaces them
 * with the copy's. The copy stays for the life of the process. False, with `functions` unchanged,
 * where the system does not allow it. */
bool vc_make_library_private(const char *const *names, void **functions);

#endif
