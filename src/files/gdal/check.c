/* Reading a finished raster back. Some drivers write a place, values or missing cells that their
 * format cannot hold, without a word. A format that is known to be exact is sampled, and any other
 * is compared cell by cell with the GeoTIFF that it was copied from. */
#include "files/gdal/writer.h"
#include "files/output/missing.h"

#include <math.h>

#define MOST_SAMPLED_COLS 8192
#define EXACT_FORMATS "COG HFA netCDF ENVI EHdr AAIGrid"
#define TEXT_FORMATS "AAIGrid XYZ GSAG" /* which GDAL reads as float32 */

enum {
    ALTERED = 1,  /* a valid cell has another value */
    UNMARKED = 2, /* a missing cell is valid */
    MARKED = 4,   /* a valid cell is missing */
    MISPLACED = 8,
    UNREADABLE = 16
};

typedef struct comparison {
    const io_writer *writer;
    GDALDatasetH found;
    int64_t first_band, bands; /* of the result, that `found` holds */
    bool is_flipped, is_text;
    int faults;
    double written[MOST_SAMPLED_COLS], cells[MOST_SAMPLED_COLS];
    uint8_t is_valid[MOST_SAMPLED_COLS];
} comparison;

/* Whether two transforms put the grid's corners within a tenth of a cell of each other. */
static bool same_corners(const double *ours, const double *theirs, const io_layout *layout,
                         bool is_flipped) {
    bool is_same = true;
    for (int corner = 0; corner < 4; corner++) {
        const double x = corner % 2 ? (double)layout->cols : 0;
        const double y = corner / 2 ? (double)layout->rows : 0;
        const double their_y = is_flipped ? (double)layout->rows - y : y;
        for (int i = 0; i < 6; i += 3) {
            const double apart = ours[i] + x * ours[i + 1] + y * ours[i + 2] -
                                 (theirs[i] + x * theirs[i + 1] + their_y * theirs[i + 2]);
            is_same = is_same && fabs(apart) <= 0.1 * hypot(ours[i + 1], ours[i + 2]);
        }
    }
    return is_same;
}

int64_t io_gdal_sampled_row(const io_layout *layout, int sample) {
    return (layout->rows - 1) * sample / (IO_SAMPLED_ROWS - 1);
}

int64_t io_gdal_sampled_cols(const io_layout *layout) {
    return layout->cols < MOST_SAMPLED_COLS ? layout->cols : MOST_SAMPLED_COLS;
}

/* NaN for none. */
static double nodata_of(GDALRasterBandH band) {
    int has_one = 0;
    const double nodata = GDALGetRasterNoDataValue(band, &has_one);
    return !has_one ? NAN : GDALGetRasterDataType(band) == GDT_Float32 ? (float)nodata : nodata;
}

static bool read_part(GDALRasterBandH band, const io_window *part, void *cells, GDALDataType type) {
    return GDALRasterIO(band, GF_Read, (int)part->col, (int)part->row, (int)part->cols, 1, cells,
                        (int)part->cols, 1, type, 0, 0) == CE_None;
}

/* `part` lies in one row. */
static void compare(comparison *c, io_window part, const double *written) {
    const io_layout *layout = &c->writer->layout;
    GDALRasterBandH band = GDALGetRasterBand(c->found, (int)(part.band - c->first_band) + 1);
    const bool has_mask = !(GDALGetMaskFlags(band) & (GMF_ALL_VALID | GMF_NODATA));
    part.row = c->is_flipped ? layout->rows - 1 - part.row : part.row;
    if (!read_part(band, &part, c->cells, GDT_Float64) ||
        (has_mask && !read_part(GDALGetMaskBand(band), &part, c->is_valid, GDT_Byte))) {
        c->faults |= UNREADABLE;
        return;
    }
    const double stated = io_number_value(layout->nodata);
    const double ours = io_gdal_marks_signed(layout) && stated < 0 ? stated + 256 : stated;
    const double theirs = nodata_of(band);
    const double scale = GDALGetRasterScale(band, NULL);
    const double offset = GDALGetRasterOffset(band, NULL);
    for (int64_t i = 0; i < part.cols; i++) {
        const double value = c->cells[i] * scale + offset;
        const bool was_hole = isnan(written[i]) || written[i] == ours;
        const bool is_hole = isnan(value) || c->cells[i] == (theirs == stated ? ours : theirs) ||
                             (has_mask && !c->is_valid[i]);
        const bool is_same =
            value == written[i] || (c->is_text && (float)value == (float)written[i]);
        c->faults |= was_hole ? !is_hole * UNMARKED : is_hole * MARKED | !is_same * ALTERED;
    }
}

static void compare_samples(comparison *c) {
    const io_layout *layout = &c->writer->layout;
    const io_gdal_writer *gdal = c->writer->state;
    const int64_t cols = io_gdal_sampled_cols(layout);
    for (int i = 0; i < IO_SAMPLED_ROWS && c->first_band + c->bands == layout->bands; i++) {
        const io_window part = {layout->bands - 1, io_gdal_sampled_row(layout, i), 1,
                                layout->cols - cols, cols};
        compare(c, part, gdal->samples + i * cols);
    }
}

static void compare_all(comparison *c) {
    const io_layout *layout = &c->writer->layout;
    const io_gdal_writer *gdal = c->writer->state;
    const vc_box all = {c->first_band, 0, 0, c->bands, layout->rows, layout->cols};
    const int64_t count = vc_box_pieces(&all, 1, 1, MOST_SAMPLED_COLS);
    for (int64_t i = 0;
         i < count && c->faults < UNREADABLE && !io_is_cancelled(c->writer->options.job); i++) {
        const vc_box box = vc_box_piece(&all, 1, 1, MOST_SAMPLED_COLS, i);
        const io_window part = {box.layer, box.row, 1, box.col, box.cols};
        if (read_part(GDALGetRasterBand(gdal->dataset, (int)box.layer + 1), &part, c->written,
                      GDT_Float64)) {
            compare(c, part, c->written);
        } else {
            c->faults |= UNREADABLE;
        }
    }
}

static bool is_known_exact(const comparison *c) {
    const io_gdal_writer *gdal = c->writer->state;
    const double ours = io_number_value(c->writer->layout.nodata);
    const double theirs = nodata_of(GDALGetRasterBand(c->found, 1));
    return vc_is_among(GDALGetDriverShortName(gdal->driver), EXACT_FORMATS) &&
           !io_gdal_asks_for_loss(c->writer) && (ours == theirs || (isnan(ours) && isnan(theirs)));
}

static void compare_raster(comparison *c) {
    const io_layout *layout = &c->writer->layout;
    const io_gdal_writer *gdal = c->writer->state;
    const double *ours = layout->place.transform;
    double transform[6];
    GDALGetGeoTransform(c->found, transform);
    c->is_flipped = layout->place.has_transform && !same_corners(ours, transform, layout, false);
    if (c->is_flipped && !same_corners(ours, transform, layout, true)) {
        c->faults |= MISPLACED;
    } else if (GDALGetRasterCount(c->found) < c->bands ||
               GDALGetRasterXSize(c->found) != layout->cols ||
               GDALGetRasterYSize(c->found) != layout->rows) {
        c->faults |= UNREADABLE;
    } else if (!gdal->is_copied || is_known_exact(c)) {
        compare_samples(c);
    } else {
        compare_all(c);
    }
    c->faults |= c->is_flipped && (c->faults & ALTERED) ? MISPLACED : 0;
}

/* NetCDF makes a variable of each band. They share their type and NoData, so if the last is known
 * to be exact, all are. */
static void compare_variables(comparison *c, GDALDatasetH file) {
    bool is_done = false;
    c->bands = 1;
    for (c->first_band = c->writer->layout.bands - 1; c->first_band >= 0 && !is_done;
         c->first_band--) {
        const char *name =
            CSLFetchNameValue(GDALGetMetadata(file, "SUBDATASETS"),
                              CPLSPrintf("SUBDATASET_%d_NAME", (int)c->first_band + 1));
        if (!name || !(c->found = io_gdal_open(name))) {
            return;
        }
        compare_raster(c);
        is_done = c->faults || is_known_exact(c);
        GDALClose(c->found);
    }
}

bool io_gdal_refuse_loss(const io_writer *writer, io_error *error) {
    const char *format = GDALGetDriverShortName(((const io_gdal_writer *)writer->state)->driver);
    return IO_MISUSE(error,
                     "%s cannot hold the exact values as %s: write .tif, or accept the loss "
                     "with %s",
                     writer->shown, format,
                     EQUAL(format, "JPEG") ? VC_OPTION_MARK "co QUALITY=95"
                                           : "a " VC_OPTION_MARK
                                             "co that sets its quality or precision");
}

static bool judge(io_writer *writer, int faults, io_error *error) {
    const char *format = GDALGetDriverShortName(((const io_gdal_writer *)writer->state)->driver);
    const bool is_chosen = writer->options.result_nodata.kind;
    if (faults & UNREADABLE) {
        return IO_FAIL(error,
                       "cannot write %s: it does not read back; the disk is full, or %s cannot "
                       "hold this result",
                       writer->shown, format);
    }
    if (faults & MISPLACED) {
        return IO_MISUSE(error, "%s cannot hold this raster's georeferencing as %s: write .tif",
                         writer->shown, format);
    }
    const bool is_lossy = faults && io_gdal_asks_for_loss(writer);
    if (is_lossy || ((faults & ALTERED) && writer->options.is_view)) {
        io_set_note(&writer->note, true,
                    "the output does not hold the exact values as %s with these options", format);
        return is_lossy || faults == ALTERED || is_chosen || io_cannot_state_missing(writer, error);
    }
    if (faults & MARKED) {
        return IO_MISUSE(error,
                         "%s would take valid cells for missing as %s: write .tif, or give it "
                         "another NoData with --result-nodata",
                         writer->shown, format);
    }
    if (faults & ALTERED) {
        return io_gdal_refuse_loss(writer, error);
    }
    if (faults && is_chosen) {
        io_note_unstated(writer, &writer->note);
    }
    return !faults || is_chosen || io_cannot_state_missing(writer, error);
}

bool io_gdal_read_back(io_writer *writer, io_error *error) {
    const io_gdal_writer *gdal = writer->state;
    comparison *c = io_allocate(sizeof *c, error);
    if (!c) {
        return false;
    }
    c->writer = writer;
    c->is_text = vc_is_among(GDALGetDriverShortName(gdal->driver), TEXT_FORMATS);
    c->bands = writer->layout.bands;
    GDALDatasetH file = c->found = io_gdal_open(writer->path);
    if (file) {
        if (GDALGetRasterCount(file) > 0) {
            compare_raster(c);
        } else {
            compare_variables(c, file);
        }
        GDALClose(file);
    }
    const int faults = file ? c->faults : UNREADABLE;
    free(c);
    return judge(writer, faults, error);
}
