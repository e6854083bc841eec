/* A NoData value for an integer result that cannot use its input's. */
#ifndef VC_FILES_JOB_SPARE_H
#define VC_FILES_JOB_SPARE_H

#include "files/stream/rasters.h"

typedef struct cli_spare {
    bool is_sought;
    vicinal_number value; /* as vicinal_find_spare_value gives it; none for bool cells */
    bool has_masked_cells;
    uint8_t seen[VICINAL_SPARE_CANDIDATES];
} cli_spare;

/* Reads the input to fill `spare`, which starts as zeros, unless an earlier call has done so. */
bool cli_find_spare_value(const cli_strips *strips, cli_spare *spare);

#endif
