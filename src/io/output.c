/* Atomic output. A format writes into a private folder beside the destination, sidecar files and
 * all. Only when that is complete and on disk are the files renamed into place, the main one last.
 */
#include "io/missing.h"
#include "io/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARKED_CELLS (1 << 18) /* that are rewritten at a time */

struct io_output {
    io_writer writer;
    io_marks marks;
    bool is_finished;
    FILE *spool;           /* for windows, until the end */
    char parent[PATH_MAX]; /* the destination's folder */
    char name[NAME_MAX + 1];
    io_workspace space;
    char files[IO_PATH_SIZE + 8], path[IO_PATH_SIZE + 300];
};

static bool same_file(const char *path, const struct stat *other) {
    struct stat found;
    return stat(path, &found) == 0 && found.st_dev == other->st_dev &&
           found.st_ino == other->st_ino;
}

static bool reads_file(const io_reader *input, const struct stat *found) {
    bool is_same = same_file(input->path, found);
    for (char **file = input->files; file && *file; file++) {
        is_same = is_same || same_file(*file, found);
    }
    return is_same;
}

static bool is_input(const io_write_options *options, const char *path) {
    struct stat found;
    if (stat(path, &found) != 0) {
        return false;
    }
    bool is_same = (options->input && reads_file(options->input, &found)) ||
                   (options->other_input && same_file(options->other_input, &found));
    for (io_reader *const *more = options->more_inputs; more && *more; more++) {
        is_same = is_same || reads_file(*more, &found);
    }
    return is_same;
}

static bool may_replace(const io_write_options *options, const char *path, io_error *error) {
    struct stat found;
    if (stat(path, &found) != 0) {
        return true;
    }
    if (is_input(options, path)) {
        return IO_MISUSE(error, "%s is the input, or a part of it: choose another output", path);
    }
    if (!S_ISREG(found.st_mode)) {
        return IO_MISUSE(error, "cannot write %s: it is not a regular file", path);
    }
    return options->overwrite ||
           IO_MISUSE(error, "%s exists: pass --overwrite to replace it", path);
}

/* Follows a symbolic link, so that the file it names is replaced and the link stays. */
static bool make_folder(io_output *output, const char *path, io_error *error) {
    char resolved[PATH_MAX];
    path = realpath(path, resolved) ? resolved : path;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!*name || strlen(name) > NAME_MAX || strlen(path) >= PATH_MAX) {
        errno = *name ? ENAMETOOLONG : ENOENT;
        return io_cannot_write(&output->writer, error);
    }
    snprintf(output->parent, sizeof output->parent, "%.*s", (int)(name - path), path);
    snprintf(output->name, sizeof output->name, "%.255s", name);
    if (!io_make_workspace(&output->space, output->parent, output->name)) {
        io_cannot_write(&output->writer, error);
        error->is_usage = errno == ENOENT || errno == ENOTDIR;
        return false;
    }
    snprintf(output->files, sizeof output->files, "%s/files", output->space.path);
    snprintf(output->path, sizeof output->path, "%s/%s", output->files, output->name);
    return mkdir(output->files, 0700) == 0 || io_cannot_write(&output->writer, error);
}

static bool start_format(io_writer *writer, io_error *error) {
    static const struct {
        const char *extensions;
        bool (*start)(io_writer *, io_error *);
    } formats[] = {{"npy", io_start_npy},     {"csv txt", io_start_csv},   {"pbm", io_start_pbm},
                   {"pgm pnm", io_start_pgm}, {"ppm", io_start_ppm},       {"png", io_start_png},
                   {"raw bin", io_start_raw}, {"mha", io_start_metaimage}, {"wav", io_start_wav},
                   {"mat", io_start_mat},     {"vti", io_start_vti}};
    if (writer->options.is_animation) {
        return io_start_animation(writer, error);
    }
    if (writer->options.holds_shapes && !writer->layout.is_rgb) {
        return io_stream_start(writer, error);
    }
    for (size_t i = 0; !writer->options.format && i < sizeof formats / sizeof *formats; i++) {
        if (io_has_extension(writer->shown, formats[i].extensions)) {
            const char *const *given = writer->options.creation_options;
            if (given && *given) {
                return IO_MISUSE(error, "--co is for GDAL's formats, not for %s", writer->shown);
            }
            return formats[i].start(writer, error);
        }
    }
    return io_start_gdal(writer, error);
}

io_output *io_create(const char *path, const io_layout *layout, const io_write_options *options,
                     io_error *error) {
    io_output *output =
        may_replace(options, path, error) ? io_allocate(sizeof *output, error) : NULL;
    if (!output) {
        return NULL;
    }
    output->writer = (io_writer){.path = output->path,
                                 .shown = path,
                                 .folder = output->space.path,
                                 .layout = *layout,
                                 .options = *options};
    if (!io_marks_begin(&output->marks, &output->writer, error) ||
        !make_folder(output, path, error) || !start_format(&output->writer, error) ||
        !io_marks_adapt(&output->marks, &output->writer, error)) {
        io_release(output);
        return NULL;
    }
    return output;
}

io_writer *io_writer_of(io_output *output) { return &output->writer; }

bool io_share_path(const io_output *a, const io_output *b) {
    struct stat folder;
    return strcmp(a->name, b->name) == 0 && stat(a->parent[0] ? a->parent : ".", &folder) == 0 &&
           same_file(b->parent[0] ? b->parent : ".", &folder);
}

FILE *io_open_spool(const io_writer *writer, io_error *error) {
    char path[IO_PATH_SIZE + 8];
    snprintf(path, sizeof path, "%s/cells", writer->folder);
    FILE *file = fopen(path, "w+be");
    if (!file) {
        io_cannot_write(writer, error);
    }
    return file;
}

static bool write_marked(io_output *output, const io_window *window, const void *cells,
                         io_error *error) {
    io_writer *writer = &output->writer;
    if (!output->spool && window->cols == writer->layout.cols) {
        return writer->write(writer, window->band, window->row, window->rows, cells, error);
    }
    if (writer->write_window) {
        return writer->write_window(writer, window, cells, error);
    }
    output->spool = output->spool ? output->spool : io_open_spool(writer, error);
    return output->spool && (io_move_window(fileno(output->spool), 0, &writer->layout, window,
                                            (void *)cells, true) ||
                             io_cannot_write(writer, error));
}

bool io_write_window(io_output *output, const io_window *window, const void *cells,
                     io_error *error) {
    io_marks *marks = &output->marks;
    const int64_t row_bytes = window->cols * (int64_t)vicinal_type_size(marks->type);
    const int64_t most =
        marks->rewrites ? vc_ceil_div(MARKED_CELLS, vc_max(window->cols, 1)) : window->rows;
    io_window part = *window;
    bool ok = true;
    for (int64_t y = 0; ok && row_bytes > 0 && y < window->rows; y += most) {
        part.row = window->row + y;
        part.rows = vc_min(most, window->rows - y);
        const void *marked =
            io_mark_cells(marks, &output->writer, (const char *)cells + y * row_bytes,
                          part.rows * part.cols, error);
        ok = marked && write_marked(output, &part, marked, error);
    }
    return ok;
}

bool io_write(io_output *output, int64_t band, int64_t row, int64_t rows, const void *cells,
              io_error *error) {
    const io_window window = {band, row, rows, 0, output->writer.layout.cols};
    return io_write_window(output, &window, cells, error);
}

int64_t io_held_rows(const io_output *output) { return output->writer.held_rows; }

static bool write_spooled(io_output *output, io_error *error) {
    io_writer *writer = &output->writer;
    const io_layout *layout = &writer->layout;
    char *cells = io_allocate((size_t)layout->cols * vicinal_type_size(layout->type), error);
    bool ok = cells;
    for (int64_t i = 0; ok && i < layout->bands * layout->rows; i++) {
        const io_window row = {i / layout->rows, i % layout->rows, 1, 0, layout->cols};
        ok = (!*writer->options.interrupted || IO_FAIL(error, "interrupted")) &&
             (io_move_window(fileno(output->spool), 0, layout, &row, cells, false) ||
              io_cannot_write(writer, error)) &&
             writer->write(writer, row.band, row.row, 1, cells, error);
    }
    free(cells);
    return ok;
}

typedef bool file_step(const io_output *output, const char *from, const char *to, io_error *error);

/* Checks the destination, gives the new file the old one's permissions, and flushes it to disk. */
static bool prepare_file(const io_output *output, const char *from, const char *to,
                         io_error *error) {
    struct stat old;
    if (!may_replace(&output->writer.options, to, error)) {
        return false;
    }
    const int file = open(from, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return io_cannot_write(&output->writer, error);
    }
    if (stat(to, &old) == 0) {
        fchmod(file, old.st_mode & 0777);
    }
    const bool is_flushed =
        fsync(file) == 0 || errno == EINVAL || io_cannot_write(&output->writer, error);
    close(file);
    return is_flushed;
}

static bool move_file(const io_output *output, const char *from, const char *to, io_error *error) {
    return rename(from, to) == 0 || io_cannot_write(&output->writer, error);
}

static bool apply(const io_output *output, const char *name, file_step *step, io_error *error) {
    char from[IO_PATH_SIZE + 300];
    char to[IO_PATH_SIZE];
    snprintf(from, sizeof from, "%s/%s", output->files, name);
    snprintf(to, sizeof to, "%s%s", output->parent, name);
    return step(output, from, to, error);
}

static bool for_each_file(const io_output *output, file_step *step, io_error *error) {
    struct dirent **entries = NULL;
    const int count = scandir(output->files, &entries, NULL, NULL);
    bool ok = count >= 0 || io_cannot_write(&output->writer, error);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (ok && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
            strcmp(name, output->name) != 0) {
            ok = apply(output, name, step, error);
        }
        free(entries[i]);
    }
    free(entries);
    return ok && apply(output, output->name, step, error);
}

/* The old file's statistics, overviews and mask would be read as the new one's. */
static void remove_stale_sidecars(const io_output *output) {
    static const char *const endings[] = {".aux.xml", ".ovr", ".msk"};
    for (size_t i = 0; output->writer.options.overwrite && i < sizeof endings / sizeof *endings;
         i++) {
        char path[IO_PATH_SIZE];
        snprintf(path, sizeof path, "%s%s%s", output->parent, output->name, endings[i]);
        if (!is_input(&output->writer.options, path)) {
            unlink(path);
        }
    }
}

/* A .prj may belong to another file of the same stem, so it is not ours to remove. */
static void warn_of_stale_projection(const io_output *output, io_note *note) {
    const char *extension = io_extension(output->name);
    const int stem = (int)(strlen(output->name) - strlen(extension));
    char ours[IO_PATH_SIZE + 300];
    char old[IO_PATH_SIZE];
    snprintf(ours, sizeof ours, "%s/%.*sprj", output->files, stem, output->name);
    snprintf(old, sizeof old, "%s%.*sprj", output->parent, stem, output->name);
    if (io_has_extension(output->name, "asc bil") && access(old, F_OK) == 0 &&
        access(ours, F_OK) != 0) {
        *note = (io_note){
            true, "the .prj beside the output is an old one: the result has no reference system"};
    }
}

bool io_finish(io_output *output, io_error *error) {
    output->is_finished =
        output->is_finished || ((!output->spool || write_spooled(output, error)) &&
                                output->writer.finish(&output->writer, error) &&
                                for_each_file(output, prepare_file, error));
    return output->is_finished;
}

bool io_commit(io_output *output, io_note notes[IO_MAX_NOTES], io_error *error) {
    if (!io_finish(output, error)) {
        return false;
    }
    if (*output->writer.options.interrupted) {
        return IO_FAIL(error, "interrupted");
    }
    notes[0] = output->writer.note;
    io_marks_note(&output->marks, &output->writer, &notes[1]);
    warn_of_stale_projection(output, &notes[2]);
    remove_stale_sidecars(output);
    return for_each_file(output, move_file, error);
}

void io_release(io_output *output) {
    if (!output) {
        return;
    }
    if (output->writer.close) {
        output->writer.close(&output->writer);
    }
    if (output->spool) {
        fclose(output->spool);
    }
    io_remove_workspace(&output->space);
    free(output->marks.cells);
    free(output);
}
