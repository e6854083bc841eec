/* Files beside an output that describe it: world files, projections, overviews and the like. */
#ifndef VC_FILES_OUTPUT_SIDECARS_H
#define VC_FILES_OUTPUT_SIDECARS_H

#include "files/format.h"

/* Where an output goes. Both folders are "" or end in a slash. */
typedef struct io_site {
    const io_writer *writer;
    const char *parent, *name;
    const char *made; /* the folder that holds the new files */
} io_site;

/* Whether the new file `name`, which is not the main one, may take the place of an old one. */
bool io_may_replace_sidecar(const io_site *site, const char *name, io_error *error);

/* Finds the old sidecars that would go on describing the new file, and with `removes` deletes them.
 * It fails for one that belongs to another file too. */
bool io_clear_sidecars(const io_site *site, bool removes, io_error *error);

/* The same for those alone that extend the whole name, such as a.tif.ovr. */
bool io_clear_own_sidecars(const io_site *site, bool removes, io_error *error);

#endif
