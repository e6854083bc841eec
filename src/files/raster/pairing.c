#include "files/raster/pairing.h"

#include "files/gdal.h"

#define CORNERS 4
#define MOST_CELLS_APART 0.05 /* more than the rounding of coordinates in text */

typedef struct corners {
    double x[CORNERS], y[CORNERS];
} corners;

/* `mirror` is 1 to swap east and west, 2 for north and south, or their sum. */
static corners corners_of(const io_layout *layout, int mirror) {
    const double *t = layout->place.transform;
    corners found;
    for (int i = 0; i < CORNERS; i++) {
        const double col = (i ^ mirror) & 1 ? (double)layout->cols : 0;
        const double row = (i ^ mirror) & 2 ? (double)layout->rows : 0;
        found.x[i] = t[0] + col * t[1] + row * t[2];
        found.y[i] = t[3] + col * t[4] + row * t[5];
    }
    return found;
}

static double cells_apart(const io_layout *a, const io_layout *b, int mirror) {
    const double *t = a->place.transform;
    const corners own = corners_of(a, 0);
    corners other = corners_of(b, mirror);
    if (a->place.dataset && b->place.dataset &&
        !io_gdal()->reproject(&b->place, &a->place, CORNERS, other.x, other.y)) {
        return INFINITY;
    }
    double most = 0;
    for (int i = 0; i < CORNERS; i++) {
        most = fmax(most, hypot(other.x[i] - own.x[i], other.y[i] - own.y[i]));
    }
    return most / fmin(hypot(t[1], t[4]), hypot(t[2], t[5]));
}

/* The stored axis that stands so many from a raster's last, if it has coordinates; else −1. */
static int labeled_axis(const io_layout *layout, int from_last) {
    const io_framing *framing = &layout->framing;
    const int axis = framing->named && from_last < framing->axes
                         ? framing->sources[framing->axes - 1 - from_last]
                         : -1;
    return axis >= 0 && framing->named->centers[axis] && framing->named->shape[axis] > 1 ? axis
                                                                                         : -1;
}

static bool has_same_centers(const io_layout *a, const io_layout *b, int from_last,
                             bool is_mirrored) {
    const int axes[2] = {labeled_axis(a, from_last), labeled_axis(b, from_last)};
    if (axes[0] < 0 || axes[1] < 0) {
        return !is_mirrored;
    }
    const io_axes *named[2] = {a->framing.named, b->framing.named};
    const int64_t count = named[0]->shape[axes[0]];
    const char *units[2] = {named[0]->units[axes[0]], named[1]->units[axes[1]]};
    const double *own = named[0]->centers[axes[0]];
    bool is_same = count == named[1]->shape[axes[1]] &&
                   (from_last < 2 || !units[0] || !units[1] || strcmp(units[0], units[1]) == 0);
    for (int64_t i = 0; is_same && i < count; i++) {
        is_same = fabs(own[i] - named[1]->centers[axes[1]][is_mirrored ? count - 1 - i : i]) <=
                  MOST_CELLS_APART * fabs(own[i] - own[i ? i - 1 : 1]);
    }
    return is_same;
}

/* A MetaImage or a VTK image is placed by its origin and spacing. */
static bool has_same_origin(const io_layout *a, const io_layout *b) {
    const double lengths[3] = {(double)a->cols, (double)a->rows, (double)a->bands};
    bool is_same = true;
    for (int i = 0;
         (a->space_axes || a->vtk) && (b->space_axes || b->vtk) && i < 2 + (b->bands > 1); i++) {
        const double steps[2] = {a->spacing[i] > 0 ? a->spacing[i] : 1,
                                 b->spacing[i] > 0 ? b->spacing[i] : 1};
        is_same &= fabs(a->origin[i] - b->origin[i]) + lengths[i] * fabs(steps[0] - steps[1]) <=
                   MOST_CELLS_APART * steps[0];
    }
    return is_same;
}

static bool has_same_ends(const io_ends *a, const io_ends *b) {
    bool is_same = true;
    for (int i = 0; i < a->count; i++) {
        is_same &= !(fabs(a->values[i] - b->values[i]) > 1e-6 * fabs(a->values[i]));
    }
    return is_same;
}

/* −1 if no mirroring brings the second onto the first. */
static int find_mirror(const io_layout *a, const io_layout *b) {
    const io_axes *named[2] = {a->framing.named, b->framing.named};
    const bool is_apart = named[0] && named[1] && named[0]->ends.count == named[1]->ends.count &&
                          !has_same_ends(&named[0]->ends, &named[1]->ends);
    for (int mirror = 0; !is_apart && has_same_origin(a, b) && mirror < 4; mirror++) {
        if (a->place.has_transform && b->place.has_transform
                ? cells_apart(a, b, mirror) <= MOST_CELLS_APART
                : has_same_centers(a, b, 0, mirror & 1) && has_same_centers(a, b, 1, mirror & 2)) {
            return mirror;
        }
    }
    return -1;
}

static const char *axis_name(const io_layout *layout, int from_last) {
    const io_framing *framing = &layout->framing;
    const int axis = framing->named && from_last < framing->axes
                         ? framing->sources[framing->axes - 1 - from_last]
                         : -1;
    return axis >= 0 && framing->named->shape[axis] > 1 ? framing->named->names[axis] : NULL;
}

/* The name of an axis that the two have in different places, or NULL. */
static const char *find_moved_axis(const io_layout *a, const io_layout *b) {
    for (int i = 0; i < a->axes; i++) {
        for (int j = 0; axis_name(a, i) && j < b->axes; j++) {
            if (i != j && axis_name(b, j) && strcmp(axis_name(a, i), axis_name(b, j)) == 0) {
                return axis_name(a, i);
            }
        }
    }
    return NULL;
}

/* Bands along a single axis are taken to be in the order of the other file's. */
static bool has_same_order(const io_layout *a, const io_layout *b) {
    int64_t lengths[2][IO_MAX_AXES] = {{0}};
    const char *letters[2] = {a->look.page_axes, b->look.page_axes};
    int counts[2] = {0};
    for (int i = 0; i < 2; i++) {
        const io_layout *layout = i ? b : a;
        for (int axis = 0; axis < layout->axes - 2; axis++) {
            lengths[i][counts[i]] = layout->leading[axis] > 1 ? layout->leading[axis] : 0;
            counts[i] += layout->leading[axis] > 1;
        }
    }
    const bool are_lettered = strchr(letters[0], 'Z') && strchr(letters[1], 'Z');
    return counts[0] < 2 || counts[1] < 2 ||
           (memcmp(lengths[0], lengths[1], sizeof *lengths) == 0 &&
            (!are_lettered || strcmp(letters[0], letters[1]) == 0));
}

static bool check_batch(const io_reader *layer, const io_reader *first, const char *option,
                        io_error *error) {
    const io_layout *own = &layer->layout;
    const io_layout *other = &first->layout;
    if (own->rows != other->rows || own->cols != other->cols ||
        (own->bands != 1 && own->bands != other->bands)) {
        return IO_MISUSE(error, "%s %s has %lld x %lld x %lld cells, but %s has %lld x %lld x %lld",
                         option, layer->path, (long long)own->bands, (long long)own->rows,
                         (long long)own->cols, first->path, (long long)other->bands,
                         (long long)other->rows, (long long)other->cols);
    }
    if (find_moved_axis(own, other)) {
        return IO_MISUSE(error, "%s %s has its axis %s in another place than %s has: transpose it",
                         option, layer->path, find_moved_axis(own, other), first->path);
    }
    if (!has_same_order(own, other)) {
        return IO_MISUSE(error, "%s %s has its axes in another order than %s has: transpose it",
                         option, layer->path, first->path);
    }
    for (int from_last = 2; own->bands > 1 && from_last < own->axes; from_last++) {
        if (!has_same_centers(other, own, from_last, false)) {
            return IO_MISUSE(error, "%s %s does not cover the cells of %s, since its %s differs",
                             option, layer->path, first->path,
                             own->framing.named->names[labeled_axis(own, from_last)]);
        }
    }
    return true;
}

io_reader *io_pair(io_reader *layer, const io_reader *first, const char *option, io_error *error) {
    static const int orientations[] = {1, 2, 4, 3};
    const bool fits = layer && check_batch(layer, first, option, error);
    const int mirror = fits ? find_mirror(&first->layout, &layer->layout) : -1;
    if (fits && mirror < 0) {
        io_set_error(error, true,
                     "%s %s lies elsewhere on the ground than %s, so their cells cannot be "
                     "paired: bring it onto the same grid first, as with gdalwarp",
                     option, layer->path, first->path);
    }
    if (mirror < 0) {
        io_close(layer);
        return NULL;
    }
    return io_turn(layer, orientations[mirror], error);
}
