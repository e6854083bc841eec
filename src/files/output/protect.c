/* GDAL's names wrap paths in many ways: /vsizip/a.zip/b.tif, NETCDF:"a.nc":tas,
 * vrt://a.tif?bands=1. Rather than parse each syntax, this tries every part of a name that could be
 * a path. */
#include "files/output/protect.h"

#include "files/gdal.h"
#include "files/output/workspace.h"

#include <string.h>

#define VRT_HEAD_BYTES 1024
#define MOST_DEPTH 32
#define MOST_NAMES 1000000 /* ends a tangle of VRTs that name each other */

typedef struct input_search {
    vc_file_info wanted;
    int depth, names;
} input_search;

/* After a delimiter, or after a prefix such as /vsigzip/. */
static bool may_begin_path(const char *name, size_t at) {
    if (at == 0 || strchr(":,\"{=", name[at - 1]) ||
        (at >= 3 && strncmp(name + at - 3, "://", 3) == 0)) {
        return true;
    }
    size_t word = at - 1;
    while (word > 0 && name[word - 1] != '/') {
        word--;
    }
    return name[at - 1] == '/' && strncmp(name + word, "vsi", 3) == 0;
}

static bool reads_wanted(const char *name, const char *folder, void *user);

/* GDAL knows a VRT by this tag in its first bytes. Looking for it here spares loading GDAL. */
static bool may_have_sources(const char *name) {
    char head[VRT_HEAD_BYTES + 1] = "";
    int64_t size = 0;
    FILE *file = vc_open_regular_file(name, &size);
    const bool is_plain =
        file && fread(head, 1, VRT_HEAD_BYTES, file) > 0 && !strstr(head, "<VRTDataset");
    if (file) {
        fclose(file);
    }
    return !is_plain;
}

static bool has_wanted_source(const char *name, input_search *s) {
    s->depth++;
    const bool found = s->depth <= MOST_DEPTH && may_have_sources(name) &&
                       io_gdal()->any_source(name, reads_wanted, s);
    s->depth--;
    return found;
}

/* Whether this part of a name is the wanted file, or a VRT that reads it. It sets *exists if the
 * part names any file. */
static bool try_part(const char *part, size_t length, const char *folder, input_search *s,
                     bool *exists) {
    char path[IO_PATH_SIZE];
    snprintf(path, sizeof path, "%s%.*s", *part == '/' ? "" : folder, (int)length, part);
    const vc_file_kind kind = vc_inspect_file(path).kind;
    *exists = kind != VC_NO_FILE;
    return *exists && (vc_is_same_file(path, &s->wanted) ||
                       (kind == VC_REGULAR_FILE && has_wanted_source(path, s)));
}

static bool reads_wanted(const char *name, const char *folder, void *user) {
    input_search *s = user;
    const size_t length = strlen(name);
    bool exists = false;
    bool found = s->names++ < MOST_NAMES && try_part(name, length, folder, s, &exists);
    if (exists || s->names > MOST_NAMES) {
        return found;
    }
    for (size_t at = 0; !found && *name != '<' && at < length; at++) {
        for (size_t end = at + 1; !found && end <= length && may_begin_path(name, at); end++) {
            found =
                strchr("/:,\"}?", name[end]) && try_part(name + at, end - at, folder, s, &exists);
        }
    }
    return found || has_wanted_source(name, s);
}

static bool reads_file(const io_reader *input, input_search *s) {
    bool found = reads_wanted(input->path, "", s);
    for (char **file = input->files; !found && file && *file; file++) {
        found = vc_is_same_file(*file, &s->wanted);
    }
    return found;
}

bool io_is_input(const io_write_options *options, const char *path) {
    input_search s = {.wanted = vc_inspect_file(path)};
    if (!s.wanted.kind) {
        return false;
    }
    bool found = options->other_input && reads_wanted(options->other_input, "", &s);
    for (int i = 0; !found && i < VICINAL_MAX_INPUTS; i++) {
        found = options->inputs[i] && reads_file(options->inputs[i], &s);
    }
    return found;
}
