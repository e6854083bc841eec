/* The pages of a TIFF file as one stack. To GDAL each is a raster of its own. */
#include "files/gdal/stack_description.h"
#include "files/raster/exif.h"

#include <stdlib.h>

typedef struct stack_reader {
    io_reader reader;
    io_reader *first, *other;
    int64_t other_page;
    io_directories directories;
    io_read_options options;
} stack_reader;

static bool is_like(const io_reader *page, const io_reader *first) {
    const io_layout *a = &page->layout;
    const io_layout *b = &first->layout;
    const double nodata[2] = {io_number_value(a->nodata), io_number_value(b->nodata)};
    return a->bands == b->bands && a->rows == b->rows && a->cols == b->cols && a->type == b->type &&
           page->has_mask == first->has_mask && (isnan(nodata[0]) || nodata[0] == nodata[1]);
}

static io_reader *turn_to(stack_reader *s, int64_t page, io_error *error) {
    if (page == 0 || (s->other && page == s->other_page)) {
        return page ? s->other : s->first;
    }
    const char *path = s->reader.path;
    char name[VC_PATH_SIZE + 48];
    bool is_known = false;
    snprintf(name, sizeof name, "GTIFF_DIR:off:%lld:%s", (long long)s->directories.offsets[page],
             path);
    io_close(s->other);
    s->other = io_gdal_open_raster(name, path, &s->options, &is_known, error);
    s->other_page = page;
    if (s->other && !is_like(s->other, s->first)) {
        io_set_error(
            error, true,
            "page %lld of %s differs from the first in size, type or NoData, so they are no "
            "stack: name one page as GTIFF_DIR:1:%s",
            (long long)page + 1, path, path);
        io_close(s->other);
        s->other = NULL;
    }
    return s->other;
}

static bool read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    const int64_t channels = reader->layout.channels;
    io_reader *page = turn_to((stack_reader *)reader, window->band / channels, error);
    io_window own = *window;
    own.band %= channels;
    return page && io_read_window(page, &own, cells, mask, error);
}

static void close_stack(io_reader *reader) {
    stack_reader *s = (stack_reader *)reader;
    io_close(s->other);
    io_close(s->first);
    free(s->directories.offsets);
    free(s);
}

/* Pages that are not as the description says lie along one axis, whose meaning is not known. */
static void shape_stack(stack_reader *s, const io_page_axes *stated) {
    io_layout *layout = &s->reader.layout;
    const int64_t channels = layout->channels = layout->bands;
    const bool holds = stated->pages == (double)s->directories.count && !stated->is_irregular;
    int64_t shape[IO_MAX_PAGE_AXES + 3] = {s->directories.count};
    int axes = holds ? stated->count : 1;
    if (holds) {
        memcpy(shape, stated->lengths, sizeof stated->lengths);
        memcpy(layout->look.page_axes, stated->letters, sizeof stated->letters);
    }
    layout->look.has_mixed_pages =
        !holds && (stated->count > 1 || stated->is_irregular ||
                   (stated->count && stated->pages < (double)s->directories.count));
    shape[axes] = channels;
    axes += channels > 1;
    shape[axes++] = layout->rows;
    shape[axes++] = layout->cols;
    io_set_shape(layout, shape, axes);
    layout->has_pages = true;
}

static bool list_pages(const io_reader *first, io_directories *directories, io_error *error) {
    int64_t size = 0;
    FILE *file = vc_open_regular_file(first->path, &size);
    if (!file) {
        const int pages = CSLCount(GDALGetMetadata(first->layout.place.dataset, "SUBDATASETS")) / 2;
        return pages < 2 ||
               IO_MISUSE(error,
                         "%s has %d pages, which are read only from a plain file: unpack it first",
                         first->path, pages);
    }
    const bool ok = io_list_directories(file, directories, error);
    const int64_t images = io_imagej_count(first->layout.look.stack, "\nimages=");
    fclose(file);
    return ok &&
           (images <= directories->count * first->layout.bands ||
            IO_FAIL(error,
                    "%s lists %lld of its %lld images, as a truncated file does, or one of over "
                    "4 GB from ImageJ: save it as BigTIFF",
                    first->path, (long long)directories->count, (long long)images));
}

static bool check_axes(const char *path, const io_page_axes *stated, io_error *error) {
    if (stated->is_truncated) {
        return IO_FAIL(error,
                       "%s lists only the first of its %.0f images: save it without truncating",
                       path, stated->pages);
    }
    return !stated->crosses_pages || IO_MISUSE(error,
                                               "the pages of %s lie along the axes %s, but Y and X "
                                               "must lie within a page: transpose it",
                                               path, stated->letters);
}

io_reader *io_gdal_stack_pages(io_reader *first, const io_read_options *options, io_error *error) {
    io_directories directories = {0};
    io_look *look = &first->layout.look;
    const io_page_axes stated = io_read_page_axes(&first->layout);
    const bool ok =
        check_axes(first->path, &stated, error) && list_pages(first, &directories, error);
    if (look->stack && stated.pages != (double)vc_max(directories.count, 1) &&
        (io_describes_only_shape(look->stack) || strstr(look->stack, "FileName="))) {
        look->stack = NULL; /* it would not hold for a result */
    }
    first->orientation = directories.orientation;
    stack_reader *s = ok && directories.count > 1 ? io_allocate(sizeof *s, error) : NULL;
    if (!s) {
        free(directories.offsets);
        if (!ok || directories.count > 1) {
            io_close(first);
            return NULL;
        }
        return first;
    }
    *s = (stack_reader){*first, first, .directories = directories, .options = *options};
    s->reader.read_window = read_window;
    s->reader.close = close_stack;
    shape_stack(s, &stated);
    if (!turn_to(s, directories.count - 1, error)) {
        close_stack(&s->reader);
        return NULL;
    }
    return &s->reader;
}
