/* Deciding which old sidecars an output may replace or must remove. A sidecar that extends the
 * whole name, such as a.png.aux.xml, is the file's "own": it can only describe a.png. One that
 * replaces the extension, such as a.wld, is "shared": it may belong to a.jpg as well, or
 * instead. */
#include "files/output/sidecars.h"

#include "base/os_stdio.h"
#include "files/gdal.h"
#include "files/output/protect.h"
#include "files/output/workspace.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PATH_SIZE (IO_PATH_SIZE + 2 * VC_NAME_SIZE)
#define ENDING_SIZE 16
#define IMAGES "png jpg jpeg gif bmp tif tiff jp2 j2k webp pgm ppm pnm bil bip bsq"
#define PROJECTED "shp asc bil bip bsq flt sdat"
#define RASTERS IMAGES " img asc flt dat ntf ecw sid"

static const char *const own_endings[] = {
    ".aux.xml", ".aux",     ".ovr", ".ovr.aux.xml", ".msk", ".msk.ovr", ".msk.aux.xml", ".rrd",
    ".vat.dbf", ".vat.cpg", ".clr", ".hdr",         "-wal", "-shm",     "-journal"};

typedef struct shared_kind {
    char ending[ENDING_SIZE];
    const char *owners; /* the extensions of the files that may have one */
    bool is_certain;    /* such a file can be nothing but a sidecar */
} shared_kind;

static const shared_kind fixed_kinds[] = {{".wld", IMAGES, true},
                                          {".prj", PROJECTED, true},
                                          {".aux", RASTERS " tex", false},
                                          {".rrd", RASTERS, false},
                                          {".ige", "img", true},
                                          {".tab", IMAGES " map", false},
                                          {".hdr", "dat bil bip bsq flt img raw bin", false},
                                          {".clr", "bil bip bsq flt", false},
                                          {".stx", "bil bip bsq flt", false},
                                          {".rpb", IMAGES, true},
                                          {"_rpc.txt", IMAGES, true}};

/* The parts of a Shapefile that a new one may lack. */
static const shared_kind shapefile_kinds[] = {{".prj", PROJECTED, true},
                                              {".qpj", "shp", true},
                                              {".qix", "shp", true},
                                              {".sbn", "shp", true},
                                              {".sbx", "shp", true}};

#define KINDS (VC_COUNT(fixed_kinds) + 2)

/* The kinds of shared sidecar. The last two are the world files of this extension: for .png, .pgw
 * and .pngw. */
static shared_kind kind_of(const io_site *site, int index) {
    if (index < VC_COUNT(fixed_kinds)) {
        return fixed_kinds[index];
    }
    const char *extension = io_extension(site->name);
    shared_kind kind = {".wld", "", true};
    if (*extension && index == KINDS - 1) {
        snprintf(kind.ending, ENDING_SIZE, ".%.8sw", extension);
    } else if (*extension) {
        snprintf(kind.ending, ENDING_SIZE, ".%c%cw", *extension, extension[strlen(extension) - 1]);
        kind.owners = io_has_extension(site->name, "tif tiff")   ? "tif tiff"
                      : io_has_extension(site->name, "jpg jpeg") ? "jpg jpeg"
                                                                 : "";
    }
    return kind;
}

static int stem_length(const char *name) {
    const size_t extension = strlen(io_extension(name));
    return (int)(strlen(name) - extension - (extension > 0));
}

static const char *join(char path[PATH_SIZE], const char *folder, const char *name) {
    snprintf(path, PATH_SIZE, "%s%s", folder, name);
    return path;
}

static bool is_in(const char *folder, const char *name) {
    char path[PATH_SIZE];
    return vc_inspect_file(join(path, folder, name)).kind == VC_REGULAR_FILE;
}

/* Sets `owner` to another file of the output's stem that has one of these extensions, or to "". */
static void find_owner(const io_site *site, const char *extensions, char owner[VC_NAME_SIZE]) {
    const int stem = stem_length(site->name);
    char **names = vc_list_folder(*site->parent ? site->parent : ".");
    owner[0] = '\0';
    for (int i = 0; names && !*owner && names[i]; i++) {
        const char *name = names[i];
        if (stem_length(name) == stem && strncmp(name, site->name, (size_t)stem) == 0 &&
            io_has_extension(name, extensions) && !is_in(site->made, name)) {
            snprintf(owner, VC_NAME_SIZE, "%s", name);
        }
    }
    free(names);
}

static bool have_same_bytes(const char *path, const char *other) {
    FILE *a = vc_open_file(path, VC_TO_READ);
    FILE *b = a ? vc_open_file(other, VC_TO_READ) : NULL;
    bool is_same = b;
    for (int byte = 0; is_same && byte != EOF;) {
        byte = vc_get_char(a);
        is_same = byte == vc_get_char(b);
    }
    if (a) {
        fclose(a);
    }
    if (b) {
        fclose(b);
    }
    return is_same;
}

/* Whether the old file at `path` may be replaced or removed. `owner` is another file that it
 * describes, or "". */
static bool may_go(const io_site *site, const char *path, const char *owner, bool needs_consent,
                   io_error *error) {
    const io_writer *writer = site->writer;
    if (io_is_input(&writer->options, path)) {
        return IO_MISUSE(error,
                         "%s is the input, or a part of it, and would describe %s too: choose "
                         "another output",
                         path, writer->shown);
    }
    if (*owner) {
        return IO_MISUSE(error,
                         "%s belongs to %s, and would describe %s too: choose another output", path,
                         owner, writer->shown);
    }
    return !needs_consent || writer->options.overwrite ||
           IO_MISUSE(error, "%s exists, and would describe %s: pass --overwrite to replace it",
                     path, writer->shown);
}

static bool is_own(const io_site *site, const char *name) {
    const size_t length = strlen(site->name);
    bool found = false;
    for (int i = 0; i < VC_COUNT(own_endings) && strncmp(name, site->name, length) == 0; i++) {
        found = found || strcasecmp(name + length, own_endings[i]) == 0;
    }
    return found && (*io_extension(site->name) || strcasecmp(name + length, ".aux.xml") == 0);
}

bool io_may_replace_sidecar(const io_site *site, const char *name, io_error *error) {
    char old[PATH_SIZE];
    char made[PATH_SIZE];
    char owner[VC_NAME_SIZE] = "";
    const vc_file_kind found = vc_inspect_file(join(old, site->parent, name)).kind;
    if (found == VC_NO_FILE) {
        return true;
    }
    if (found != VC_REGULAR_FILE) {
        return IO_MISUSE(error, "cannot write %s: it is not a regular file", old);
    }
    if (have_same_bytes(old, join(made, site->made, name))) {
        return true;
    }
    for (int i = 0; i < KINDS && !*owner; i++) {
        const shared_kind kind = kind_of(site, i);
        if (strcasecmp(name + vc_min(stem_length(site->name), (int64_t)strlen(name)),
                       kind.ending) == 0) {
            find_owner(site, kind.owners, owner);
        }
    }
    return may_go(site, old, owner, !is_own(site, name), error);
}

/* Whether the new file reads differently with the old sidecar `name` beside it. */
static bool misleads(const io_site *site, const char *name) {
    char path[PATH_SIZE];
    char old[PATH_SIZE];
    char *alone = io_gdal()->describe(site->writer->path);
    const bool is_linked =
        vc_alias_file(join(old, site->parent, name), join(path, site->made, name));
    char *beside = is_linked ? io_gdal()->describe(site->writer->path) : NULL;
    if (is_linked) {
        vc_remove_file(path);
    }
    const bool differs = alone && (!beside || strcmp(alone, beside) != 0);
    free(alone);
    free(beside);
    return differs;
}

/* `kind` is NULL for a sidecar that extends the whole name. */
static bool clear(const io_site *site, const char *name, const shared_kind *kind, bool removes,
                  io_error *error) {
    char path[PATH_SIZE];
    char owner[VC_NAME_SIZE] = "";
    if (!is_in(site->parent, name) || (kind && is_in(site->made, name))) {
        return true;
    }
    join(path, site->parent, name);
    if (kind) {
        find_owner(site, kind->owners, owner);
        const bool is_left_over = kind->is_certain && !*owner && is_in(site->parent, site->name) &&
                                  !io_is_input(&site->writer->options, path);
        if (!is_left_over && !io_has_extension(site->name, "shp") && !misleads(site, name)) {
            return true;
        }
    }
    return may_go(site, path, owner, kind, error) &&
           (!removes || vc_remove_file(path) || errno == ENOENT ||
            IO_FAIL(error, "cannot remove %s, which would describe %s: %s", path,
                    site->writer->shown, strerror(errno)));
}

/* GDAL looks for an ending in either letter case. */
static bool clear_both_cases(const io_site *site, const char *ending, const shared_kind *kind,
                             bool removes, io_error *error) {
    const int stem = kind ? stem_length(site->name) : (int)strlen(site->name);
    bool ok = true;
    for (int is_upper = 0; ok && is_upper < 2; is_upper++) {
        char name[VC_NAME_SIZE + ENDING_SIZE];
        snprintf(name, sizeof name, "%.*s%s", stem, site->name, ending);
        for (char *at = name + stem; *at; at++) {
            *at = (char)(is_upper ? toupper((unsigned char)*at) : tolower((unsigned char)*at));
        }
        ok = (!kind && !is_own(site, name)) || clear(site, name, kind, removes, error);
    }
    return ok;
}

bool io_clear_own_sidecars(const io_site *site, bool removes, io_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < VC_COUNT(own_endings); i++) {
        ok = clear_both_cases(site, own_endings[i], NULL, removes, error);
    }
    return ok;
}

bool io_clear_sidecars(const io_site *site, bool removes, io_error *error) {
    bool ok = io_clear_own_sidecars(site, removes, error);
    for (int i = 0; ok && (site->writer->keeps & IO_KEEPS_PLACE) && i < KINDS; i++) {
        const shared_kind kind = kind_of(site, i);
        ok = clear_both_cases(site, kind.ending, &kind, removes, error);
    }
    for (int i = 0; ok && io_has_extension(site->name, "shp") && i < VC_COUNT(shapefile_kinds);
         i++) {
        ok = clear_both_cases(site, shapefile_kinds[i].ending, &shapefile_kinds[i], removes, error);
    }
    return ok;
}
