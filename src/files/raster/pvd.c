#include "files/raster/pvd.h"

#include "files/output/protect.h"
#include "files/output/workspace.h"
#include "files/raster/vtk.h"

#include <stdlib.h>

#define FRAME_PATH_SIZE (IO_PATH_SIZE + 400)
#define TIME_DIGITS 6

static const char *name_in(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Without the extension and its dot. */
static int stem_length(const char *path) {
    const size_t extension = strlen(io_extension(path));
    return (int)(strlen(path) - extension - (extension > 0));
}

static bool is_frame_name(const io_writer *writer, const char *name) {
    const char *own = name_in(writer->path);
    const int stem = stem_length(own);
    if (strncmp(name, own, (size_t)stem) != 0 || name[stem] != '_') {
        return false;
    }
    const size_t digits = strspn(name + stem + 1, "0123456789");
    return digits >= TIME_DIGITS && strcmp(name + stem + 1 + digits, ".vti") == 0;
}

static const char *folder_of(const char *path, char folder[FRAME_PATH_SIZE]) {
    snprintf(folder, FRAME_PATH_SIZE, "%.*s.", (int)(name_in(path) - path), path);
    return folder;
}

/* Committing checks the frames again. This spares the run before it. */
static bool check_old_frames(const io_writer *writer, io_error *error) {
    const char *shown = writer->shown;
    char path[FRAME_PATH_SIZE];
    char **names = vc_list_folder(folder_of(shown, path));
    bool ok = true;
    for (int i = 0; ok && names && names[i]; i++) {
        if (!is_frame_name(writer, names[i])) {
            continue;
        }
        snprintf(path, sizeof path, "%.*s%s", (int)(name_in(shown) - shown), shown, names[i]);
        ok =
            (!io_is_input(&writer->options, path) ||
             IO_MISUSE(error, "%s is the input, and is named as a frame of %s: choose another name",
                       path, shown)) &&
            (writer->options.overwrite ||
             IO_MISUSE(error, "%s exists: pass --overwrite to replace the frames of %s", path,
                       shown));
    }
    free(names);
    return ok;
}

static bool finish(io_writer *writer, io_error *error) {
    fputs("  </Collection>\n</VTKFile>\n", writer->state);
    return io_stream_finish(writer, error);
}

static bool start(io_writer *writer, io_error *error) {
    if (!check_old_frames(writer, error) || !io_stream_start(writer, error)) {
        return false;
    }
    fputs(
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n  <Collection>\n",
        writer->state);
    writer->finish = finish;
    writer->missing = IO_STATES_MISSING;
    writer->keeps = IO_KEEPS_FIELDS;
    return true;
}

io_output *io_create_collection(const char *path, const io_layout *layout, io_write_options options,
                                io_error *error) {
    options.start = start;
    return io_create(path, layout, &options, error);
}

bool io_is_frame_of(io_output *collection, io_output *other) {
    const io_writer *writer = io_writer_of(collection);
    const char *path = io_writer_of(other)->shown;
    char folder[FRAME_PATH_SIZE];
    const vc_file_info own = vc_inspect_file(folder_of(writer->shown, folder));
    return is_frame_name(writer, name_in(path)) && vc_is_same_file(folder_of(path, folder), &own);
}

bool io_add_to_collection(io_output *collection, int64_t time,
                          bool (*write)(const void *user, io_output *frame), const void *user,
                          io_error *error) {
    const io_writer *writer = io_writer_of(collection);
    const io_write_options options = {.name = writer->options.name, .job = writer->options.job};
    char path[FRAME_PATH_SIZE];
    snprintf(path, sizeof path, "%.*s_%0*lld.vti", stem_length(writer->path), writer->path,
             TIME_DIGITS, (long long)time);
    fprintf(writer->state, "    <DataSet timestep=\"%lld\" part=\"0\" file=\"", (long long)time);
    io_put_xml(writer->state, name_in(path));
    fputs("\"/>\n", writer->state);
    io_note notes[IO_MAX_NOTES] = {0};
    io_output *frame = io_create(path, &writer->layout, &options, error);
    const bool ok = frame && write(user, frame) && io_commit(frame, notes, error);
    io_release(frame);
    return ok;
}
