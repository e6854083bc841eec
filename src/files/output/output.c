/* Atomic output. A format writes into a private folder beside the destination, sidecar files and
 * all. Only when that is complete and on disk are the files renamed into place, the main one
 * last. */
#include "files/formats.h"
#include "files/output/losses.h"
#include "files/output/missing.h"
#include "files/output/order.h"
#include "files/output/protect.h"
#include "files/output/sidecars.h"
#include "files/output/workspace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MARKED_CELLS (1 << 18) /* that are rewritten at a time */
#define LOCK_WAIT_SECONDS 2

struct io_output {
    io_writer writer;
    io_marks marks;
    bool is_finished;
    io_order order;
    char parent[VC_PATH_SIZE]; /* the destination's folder */
    char name[VC_NAME_SIZE];
    io_workspace space;
    char files[IO_PATH_SIZE + 8], path[IO_PATH_SIZE + 300];
};

static bool is_taken(const char *path, io_error *error) {
    return IO_MISUSE(error, "%s exists: pass --overwrite to replace it", path);
}

static bool may_replace(const io_write_options *options, const char *path, io_error *error) {
    if (!vc_inspect_entry(path).kind) {
        return true;
    }
    if (io_is_input(options, path)) {
        return IO_MISUSE(error, "%s is the input, or a part of it: choose another output", path);
    }
    const vc_file_kind kind = vc_inspect_file(path).kind;
    if (kind && kind != VC_REGULAR_FILE) {
        return IO_MISUSE(error, "cannot write %s: it is not a regular file", path);
    }
    return options->overwrite || is_taken(path, error);
}

/* Follows a symbolic link, so that the file it names is replaced and the link stays. */
static bool make_folder(io_output *output, const char *path, io_error *error) {
    char resolved[VC_PATH_SIZE];
    path = vc_real_path(path, resolved) ? resolved : path;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!*name || strlen(name) >= VC_NAME_SIZE || strlen(path) >= VC_PATH_SIZE) {
        errno = *name ? ENAMETOOLONG : ENOENT;
        return io_cannot_write(&output->writer, error);
    }
    snprintf(output->parent, sizeof output->parent, "%.*s", (int)(name - path), path);
    snprintf(output->name, sizeof output->name, "%.255s", name);
    if (!io_make_workspace(&output->space, output->parent, output->name)) {
        io_cannot_write(&output->writer, error);
        error->status =
            errno == ENOENT || errno == ENOTDIR ? VICINAL_ERROR_ARGUMENT : error->status;
        return false;
    }
    snprintf(output->files, sizeof output->files, "%s/files/", output->space.path);
    snprintf(output->path, sizeof output->path, "%s%s", output->files, output->name);
    return vc_make_folder(output->files) || io_cannot_write(&output->writer, error);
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
    const bool is_marked = io_marks_begin(&output->marks, &output->writer, error);
    io_order_begin(&output->order, &output->writer);
    if (!is_marked || !make_folder(output, path, error) ||
        !io_start_format(&output->writer, error) ||
        !io_marks_adapt(&output->marks, &output->writer, error)) {
        io_release(output);
        return NULL;
    }
    return output;
}

io_writer *io_writer_of(io_output *output) { return &output->writer; }

bool io_share_path(const io_output *a, const io_output *b) {
    const vc_file_info folder = vc_inspect_file(a->parent[0] ? a->parent : ".");
    return strcmp(a->name, b->name) == 0 && folder.kind &&
           vc_is_same_file(b->parent[0] ? b->parent : ".", &folder);
}

FILE *io_open_spool(const io_writer *writer, io_error *error) {
    char path[IO_PATH_SIZE + 8];
    snprintf(path, sizeof path, "%s/cells", writer->folder);
    FILE *file = vc_open_file(path, VC_TO_WRITE_AND_READ);
    if (!file) {
        io_cannot_write(writer, error);
    }
    return file;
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
        ok = marked && io_order_write(&output->order, &output->writer, &part, marked, error);
    }
    return ok;
}

bool io_write(io_output *output, int64_t band, int64_t row, int64_t rows, const void *cells,
              io_error *error) {
    const io_window window = {band, row, rows, 0, output->order.given.cols};
    return io_write_window(output, &window, cells, error);
}

bool io_expect_missing(io_output *output, io_error *error) {
    const io_writer *writer = &output->writer;
    return writer->missing != IO_CANNOT_STATE_MISSING || output->marks.chosen.kind ||
           isnan(io_number_value(writer->layout.nodata)) || io_cannot_state_missing(writer, error);
}

void io_spool_windows(io_output *output) { output->writer.write_window = NULL; }

int64_t io_held_rows(const io_output *output) { return output->writer.held_rows; }

typedef bool file_step(const io_site *site, const char *name, const char *from, const char *to,
                       io_error *error);

static bool check_file(const io_site *site, const char *name, const char *from, const char *to,
                       io_error *error) {
    (void)from;
    return name == site->name ? may_replace(&site->writer->options, to, error)
                              : io_may_replace_sidecar(site, name, error);
}

static bool prepare_file(const io_site *site, const char *name, const char *from, const char *to,
                         io_error *error) {
    (void)name;
    return vc_prepare_replacement(from, to) || io_cannot_write(site->writer, error);
}

static bool move_file(const io_site *site, const char *name, const char *from, const char *to,
                      io_error *error) {
    const bool must_be_new = name == site->name && !site->writer->options.overwrite;
    return (must_be_new ? vc_move_to_new_name(from, to) : vc_move_file(from, to)) ||
           (errno == EEXIST ? is_taken(to, error) : io_cannot_write(site->writer, error));
}

static bool apply(const io_site *site, const char *name, file_step *step, io_error *error) {
    char from[IO_PATH_SIZE + 300];
    char to[IO_PATH_SIZE];
    snprintf(from, sizeof from, "%s%s", site->made, name);
    snprintf(to, sizeof to, "%s%s", site->parent, name);
    return step(site, name, from, to, error);
}

static bool for_each_sidecar(const io_site *site, file_step *step, io_error *error) {
    char **names = vc_list_folder(site->made);
    bool ok = names || io_cannot_write(site->writer, error);
    for (int i = 0; names && ok && names[i]; i++) {
        ok = strcmp(names[i], site->name) == 0 || apply(site, names[i], step, error);
    }
    free(names);
    return ok;
}

static bool check_site(const io_site *site, io_error *error) {
    return apply(site, site->name, check_file, error) &&
           for_each_sidecar(site, check_file, error) && io_clear_sidecars(site, false, error);
}

static io_site site_of(const io_output *output) {
    return (io_site){&output->writer, output->parent, output->name, output->files};
}

bool io_finish(io_output *output, io_error *error) {
    const io_site site = site_of(output);
    output->is_finished =
        output->is_finished ||
        (io_order_finish(&output->order, &output->writer, error) &&
         output->writer.finish(&output->writer, error) && check_site(&site, error) &&
         for_each_sidecar(&site, prepare_file, error) &&
         apply(&site, site.name, prepare_file, error));
    return output->is_finished;
}

/* Processes take turns at moving their files into a folder, so that the sidecars of one never end
 * up beside the main file of another. An unrelated program may hold the lock for long, so the wait
 * is limited. */
static vc_file_lock lock_folder(const char *parent) {
    return vc_lock_folder(*parent ? parent : ".", LOCK_WAIT_SECONDS);
}

/* An output that is reached through a symbolic link may have sidecars beside the link too. */
static bool clear_beside_link(const io_output *output, bool removes, io_error *error) {
    const char *path = output->writer.shown;
    const char *slash = strrchr(path, '/');
    char parent[VC_PATH_SIZE];
    snprintf(parent, sizeof parent, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
    const io_site site = {&output->writer, parent, path + strlen(parent), output->files};
    return vc_inspect_entry(path).kind != VC_SYMBOLIC_LINK ||
           io_clear_own_sidecars(&site, removes, error);
}

bool io_commit(io_output *output, io_note notes[IO_MAX_NOTES], io_error *error) {
    const io_site site = site_of(output);
    if (!io_finish(output, error)) {
        return false;
    }
    notes[0] = output->writer.note;
    if (output->marks.has_missing) {
        io_note_unstated(&output->writer, &notes[1]);
    }
    io_note_losses(&output->writer, &notes[2]);
    const vc_file_lock lock = lock_folder(output->parent);
    const bool ok =
        IO_GOES_ON(output->writer.options.job, error) && check_site(&site, error) &&
        clear_beside_link(output, false, error) && clear_beside_link(output, true, error) &&
        io_clear_sidecars(&site, true, error) && for_each_sidecar(&site, move_file, error) &&
        apply(&site, site.name, move_file, error);
    vc_release_file_lock(lock);
    return ok;
}

void io_release(io_output *output) {
    if (!output) {
        return;
    }
    if (output->writer.close) {
        output->writer.close(&output->writer);
    }
    io_order_release(&output->order);
    io_remove_workspace(&output->space);
    free(output->marks.cells);
    free(output);
}
