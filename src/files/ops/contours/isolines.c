/* The files of isolines. */
#include "files/ops/contours/finding.h"
#include "files/ops/drivers.h"

/* For a cell; the contours themselves cannot be foreseen. */
#define ISOLINE_BYTES 1

static bool run_isolines(io_job *job) {
    io_finding f;
    const bool ok = io_finding_open(job, &f, IO_AS_MAP_OR_IMAGE) &&
                    io_finding_read(&f, ISOLINE_BYTES) && io_find_features(&f);
    return io_finding_end(&f, ok);
}

const io_driver io_isolines_driver = {
    "isolines", .options = {io_channel_options, IO_FINDING_GROUPS}, .run = run_isolines};
