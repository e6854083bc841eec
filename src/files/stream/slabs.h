/* Work in slabs: each plane or volume takes the plan's steps, whose notes wait in a temporary file.
 */
#ifndef VC_FILES_STREAM_SLABS_H
#define VC_FILES_STREAM_SLABS_H
#include "files/stream/cut.h"

bool io_run_slabs(const io_cut *all, double to);

#endif
