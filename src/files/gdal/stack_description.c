/* What the description of a TIFF file says of its pages, in the forms of ImageJ, OME and tifffile.
 */
#include "files/gdal/stack_description.h"

#include <stdlib.h>

#define IMAGEJ_START "ImageJ="
#define TIFFFILE_START "{\"shape\": ["

bool io_describes_only_shape(const char *description) {
    return STARTS_WITH(description, TIFFFILE_START);
}

const char *io_stack_description(GDALDatasetH dataset) {
    const char *text = GDALGetMetadataItem(dataset, "TIFFTAG_IMAGEDESCRIPTION", NULL);
    return text && (STARTS_WITH(text, IMAGEJ_START) || STARTS_WITH(text, TIFFFILE_START) ||
                    strstr(text, "<OME"))
               ? text
               : NULL;
}

int64_t io_imagej_count(const char *description, const char *key) {
    const char *found =
        description && STARTS_WITH(description, IMAGEJ_START) ? strstr(description, key) : NULL;
    return found ? vc_clamp(strtoll(found + strlen(key), NULL, 10), 1, INT32_MAX) : 1;
}

static void add_axis(io_page_axes *axes, char letter, int64_t length) {
    if (length > 1 && axes->count < IO_MAX_PAGE_AXES) {
        axes->letters[axes->count] = letter;
        axes->lengths[axes->count++] = length;
    }
    axes->pages *= (double)length;
}

static void read_imagej(const char *description, io_page_axes *axes) {
    add_axis(axes, 'T', io_imagej_count(description, "\nframes="));
    add_axis(axes, 'Z', io_imagej_count(description, "\nslices="));
    add_axis(axes, 'C', io_imagej_count(description, "\nchannels="));
}

/* The shape goes on with the axes of a page. Its axes may have letters, of which Q says nothing. */
static void read_tifffile(const char *description, double page_cells, io_page_axes *axes) {
    static const char key[] = "\"axes\": \"";
    const char *letters = strstr(description, key);
    const char *shape = description + strlen(TIFFFILE_START);
    vicinal_number sides[IO_MAX_AXES];
    const int64_t count =
        vc_min(io_gdal_parse_numbers(CPLSPrintf("%.*s", (int)strcspn(shape, "]"), shape), sides,
                                     IO_MAX_AXES),
               IO_MAX_AXES);
    double cells = 1;
    for (int64_t i = 0; i < count; i++) {
        cells *= io_number_value(sides[i]);
    }
    letters = letters ? letters + strlen(key) : "";
    for (int64_t i = 0; i < count && axes->pages * page_cells < cells; i++) {
        const char letter = (char)(*letters && *letters != '"' ? *letters++ : 'Q');
        add_axis(axes, letter, (int64_t)fmin(fmax(io_number_value(sides[i]), 1), INT32_MAX));
    }
    axes->crosses_pages = strpbrk(axes->letters, "YX");
    axes->is_truncated = axes->pages > 1 && strstr(description, "\"truncated\": true");
}

static int64_t attribute(const CPLXMLNode *element, const char *name) {
    return strtoll(CPLGetXMLValue(element, name, "0"), NULL, 10);
}

static bool is_element(const CPLXMLNode *node, const char *name) {
    return node->eType == CXT_Element && strcmp(node->pszValue, name) == 0;
}

/* `first` is the page at which the image should begin. Each TiffData may put a plane anywhere. */
static bool is_in_order(const CPLXMLNode *pixels, const io_page_axes *axes, double first) {
    bool ok = true;
    for (const CPLXMLNode *data = pixels->psChild; data; data = data->psNext) {
        double page = 0;
        for (int i = 0; i < axes->count; i++) {
            page = page * (double)axes->lengths[i] +
                   (double)attribute(data, CPLSPrintf("First%c", axes->letters[i]));
        }
        ok &= !is_element(data, "TiffData") || (double)attribute(data, "IFD") == first + page;
    }
    return ok;
}

/* DimensionOrder begins with the axis that varies fastest. SizeC counts the samples of a page. */
static io_page_axes read_ome_image(const CPLXMLNode *pixels, int64_t samples) {
    const char *order = CPLGetXMLValue(pixels, "DimensionOrder", "");
    io_page_axes axes = {.pages = 1};
    for (size_t i = strlen(order); i > strlen("XY"); i--) {
        const char letter = order[i - 1];
        const int64_t length =
            attribute(pixels, CPLSPrintf("Size%c", letter)) / (letter == 'C' ? samples : 1);
        add_axis(&axes, letter, vc_clamp(length, 1, INT32_MAX));
    }
    return axes;
}

/* The Pixels of the image at `*image` or of the next one, past which that then points; or NULL. */
static CPLXMLNode *next_pixels(CPLXMLNode **image) {
    CPLXMLNode *pixels = NULL;
    for (; *image && !pixels; *image = (*image)->psNext) {
        pixels = CPLGetXMLNode(*image, "Pixels");
    }
    return pixels;
}

static CPLXMLNode *first_image(CPLXMLNode *tree) {
    const CPLXMLNode *ome = CPLGetXMLNode(tree, "=OME");
    return ome ? ome->psChild : NULL;
}

/* Images of one shape, such as the positions on a slide, make one more axis. */
static void read_ome(const char *description, int64_t samples, io_page_axes *axes) {
    CPLXMLNode *tree = CPLParseXMLString(description);
    CPLXMLNode *image = first_image(tree);
    io_page_axes first = {0};
    int64_t images = 0;
    for (const CPLXMLNode *pixels = NULL; (pixels = next_pixels(&image)); images++) {
        const io_page_axes own = read_ome_image(pixels, samples);
        first = images ? first : own;
        axes->is_irregular |= !is_in_order(pixels, &own, (double)images * own.pages) ||
                              strcmp(own.letters, first.letters) != 0 ||
                              memcmp(own.lengths, first.lengths, sizeof own.lengths) != 0;
    }
    add_axis(axes, 'R', vc_max(images, 1));
    for (int i = 0; i < first.count; i++) {
        add_axis(axes, first.letters[i], first.lengths[i]);
    }
    CPLDestroyXMLNode(tree);
}

io_page_axes io_read_page_axes(const io_layout *page) {
    const char *description = page->look.stack;
    io_page_axes axes = {.pages = 1};
    if (description && STARTS_WITH(description, IMAGEJ_START)) {
        read_imagej(description, &axes);
    } else if (description && STARTS_WITH(description, TIFFFILE_START)) {
        read_tifffile(description, (double)page->bands * (double)page->rows * (double)page->cols,
                      &axes);
    } else if (description) {
        read_ome(description, page->bands, &axes);
    }
    return axes;
}

/* Images that differ in a side give none. */
static io_stated_side read_ome_side(CPLXMLNode *image, char axis) {
    io_stated_side side = {0};
    bool is_first = true;
    for (const CPLXMLNode *pixels = NULL; (pixels = next_pixels(&image)); is_first = false) {
        const double length =
            CPLAtof(CPLGetXMLValue(pixels, CPLSPrintf("PhysicalSize%c", axis), "0"));
        const char *unit = CPLGetXMLValue(pixels, CPLSPrintf("PhysicalSize%cUnit", axis), "um");
        side.length =
            is_first || (length == side.length && strcmp(unit, side.unit) == 0) ? length : 0;
        snprintf(side.unit, sizeof side.unit, "%s", unit);
    }
    return side;
}

void io_gdal_ome_sides(const char *description, io_stated_side sides[3]) {
    CPLXMLNode *tree = strstr(description, "<OME") ? CPLParseXMLString(description) : NULL;
    for (int i = 0; i < 3; i++) {
        sides[i] = read_ome_side(first_image(tree), "XYZ"[i]);
    }
    CPLDestroyXMLNode(tree);
}

/* A UUID in a TiffData names the file that holds its planes, and so would lead back to the input.
 */
static void restate_pixels(CPLXMLNode *pixels, vicinal_type type) {
    CPLSetXMLValue(pixels, "#Type",
                   type == VICINAL_FLOAT32   ? "float"
                   : type == VICINAL_FLOAT64 ? "double"
                                             : vicinal_type_name(type));
    CPLSetXMLValue(pixels, "#SignificantBits", CPLSPrintf("%d", 8 * vc_type_size(type)));
    for (CPLXMLNode *data = pixels->psChild; data; data = data->psNext) {
        CPLXMLNode *file = CPLGetXMLNode(data, "UUID");
        if (file && CPLRemoveXMLChild(data, file)) {
            CPLDestroyXMLNode(file);
        }
    }
}

void io_write_stack_description(const io_layout *layout, GDALDatasetH dataset) {
    const char *stack = layout->look.stack;
    CPLXMLNode *tree = strstr(stack, "<OME") ? CPLParseXMLString(stack) : NULL;
    CPLXMLNode *image = first_image(tree);
    for (CPLXMLNode *pixels = NULL; (pixels = next_pixels(&image));) {
        restate_pixels(pixels, layout->type);
    }
    char *text = first_image(tree) ? CPLSerializeXMLTree(tree) : NULL;
    GDALSetMetadataItem(dataset, "TIFFTAG_IMAGEDESCRIPTION", text ? text : stack, NULL);
    VSIFree(text);
    CPLDestroyXMLNode(tree);
}
