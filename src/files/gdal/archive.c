/* Unpacking one member of a zip archive. */
#include "files/gdal/common.h"
#include "files/transpose.h"

#define COPIED_BYTES (1 << 16)

/* A damaged member fails its check sum, of which GDAL tells only by an error. */
static bool copy_member(const io_input *input, const char *name, FILE *copy, io_error *error) {
    io_job *job = input->options->job;
    char bytes[COPIED_BYTES];
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    VSILFILE *member = VSIFOpenL(name, "rb");
    bool ok = true;
    for (size_t count = 0; ok && member && (count = VSIFReadL(bytes, 1, sizeof bytes, member));) {
        ok = (!job || IO_GOES_ON(job, error)) &&
             (fwrite(bytes, 1, count, copy) == count || io_cannot_stage(input->path, error));
    }
    if (member) {
        VSIFCloseL(member);
    }
    return io_gdal_watch_end(&watch, member != NULL, "read the truncated or damaged file",
                             input->path, error) &&
           ok && (fflush(copy) == 0 || io_cannot_stage(input->path, error));
}

FILE *io_gdal_unzip(const io_input *input, io_member_choice *choose, io_error *error) {
    char name[2 * VC_PATH_SIZE];
    const int length = snprintf(name, sizeof name, "/vsizip/{%.*s}/", VC_PATH_SIZE, input->path);
    char **names = VSIReadDirRecursive(name);
    const char *chosen = choose(input, names, error);
    snprintf(name + length, sizeof name - (size_t)length, "%s", chosen ? chosen : "");
    FILE *copy = chosen ? io_open_staging(input->path, error) : NULL;
    CSLDestroy(names);
    if (copy && !copy_member(input, name, copy, error)) {
        fclose(copy);
        return NULL;
    }
    return copy;
}
