#include "files/gdal/zarr_write.h"

/* GDAL 3.6 takes a write that reaches the end of an axis for one of a whole chunk, and clears what
 * the chunk held, unless that chunk is the one at hand. So each chunk is written by itself, after a
 * read from it. */
bool io_write_zarr_box(GDALMDArrayH array, const GUInt64 *first, const size_t *count,
                       GDALExtendedDataTypeH type, const char *cells) {
    size_t listed = 0;
    GUInt64 *sides = GDALMDArrayGetBlockSize(array, &listed);
    const int axes = (int)vc_min((int64_t)listed, IO_MAX_AXES);
    GUInt64 at[IO_MAX_AXES];
    size_t ones[IO_MAX_AXES];
    GPtrDiff_t strides[IO_MAX_AXES];
    for (int i = axes - 1; i >= 0; i--) {
        at[i] = first[i];
        ones[i] = 1;
        strides[i] = i + 1 < axes ? strides[i + 1] * (GPtrDiff_t)count[i + 1] : 1;
    }
    bool ok = sides;
    for (int axis = 0; ok && axis >= 0;) {
        size_t lengths[IO_MAX_AXES];
        size_t skipped = 0;
        bool begins_inside = false;
        char cell[2 * sizeof(double)];
        for (int i = 0; i < axes; i++) {
            lengths[i] = (size_t)vc_min((int64_t)(sides[i] - at[i] % sides[i]),
                                        (int64_t)(first[i] + count[i] - at[i]));
            skipped += (at[i] - first[i]) * (size_t)strides[i];
            begins_inside |= at[i] % sides[i] != 0;
        }
        ok =
            (!begins_inside || GDALMDArrayRead(array, at, ones, NULL, NULL, type, cell, NULL, 0)) &&
            GDALMDArrayWrite(array, at, lengths, NULL, strides, type,
                             cells + skipped * GDALExtendedDataTypeGetSize(type), NULL, 0);
        for (axis = axes - 1; axis >= 0 && (at[axis] += lengths[axis]) == first[axis] + count[axis];
             axis--) {
            at[axis] = first[axis];
        }
    }
    VSIFree(sides);
    return ok;
}

/* xarray needs the names of a Zarr array's axes, which GDAL 3.6 leaves out. */
void io_name_zarr_axes(GDALGroupH root) {
    char **names = GDALGroupGetMDArrayNames(root, NULL);
    for (char **name = names; name && *name; name++) {
        size_t count = 0;
        char **axes = NULL;
        GDALMDArrayH array = GDALGroupOpenMDArray(root, *name, NULL);
        GDALDimensionH *dimensions = GDALMDArrayGetDimensions(array, &count);
        for (size_t i = 0; i < count; i++) {
            axes = CSLAddString(axes, GDALDimensionGetName(dimensions[i]));
        }
        /* An empty list can only be given as JSON. */
        GDALExtendedDataTypeH text =
            GDALExtendedDataTypeCreateStringEx(0, count ? GEDTST_NONE : GEDTST_JSON);
        GDALAttributeH made = GDALMDArrayCreateAttribute(array, "_ARRAY_DIMENSIONS", count > 0,
                                                         (const GUInt64[]){count}, text, NULL);
        axes = count ? axes : CSLAddString(NULL, "[]");
        if (made) {
            GDALAttributeWriteStringArray(made, axes);
            GDALAttributeRelease(made);
        }
        GDALExtendedDataTypeRelease(text);
        CSLDestroy(axes);
        GDALReleaseDimensions(dimensions, count);
        GDALMDArrayRelease(array);
    }
    CSLDestroy(names);
}
