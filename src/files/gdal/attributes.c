/* The attributes and the types of multidimensional arrays. */
#include "base/os_threads.h"
#include "files/gdal/variable.h"

static vc_mutex lock;

void io_lock_arrays(void) { vc_lock(&lock); }

void io_unlock_arrays(void) { vc_unlock(&lock); }

/* It releases the type. */
static vicinal_type type_of(GDALExtendedDataTypeH type) {
    const GDALDataType own = GDALExtendedDataTypeGetClass(type) == GEDTC_NUMERIC
                                 ? GDALExtendedDataTypeGetNumericDataType(type)
                                 : GDT_Unknown;
    GDALExtendedDataTypeRelease(type);
    for (vicinal_type each = VICINAL_UINT8; own != GDT_Unknown && each <= VICINAL_COMPLEX128;
         each++) {
        if (io_gdal_type(each) == own) {
            return each;
        }
    }
    /* GDAL converts the others: complex integers, and half floats. */
    return own == GDT_Unknown           ? 0
           : GDALDataTypeIsComplex(own) ? VICINAL_COMPLEX128
                                        : VICINAL_FLOAT32;
}

vicinal_type io_array_type(GDALMDArrayH array) { return type_of(GDALMDArrayGetDataType(array)); }

char *io_attribute_text(GDALMDArrayH array, const char *name) {
    GDALAttributeH attribute = GDALMDArrayGetAttribute(array, name);
    const char *text = attribute ? GDALAttributeReadAsString(attribute) : NULL;
    char *copy = text && *text ? CPLStrdup(text) : NULL;
    GDALAttributeRelease(attribute);
    return copy;
}

char **io_attribute_words(GDALMDArrayH array, const char *name) {
    char *text = io_attribute_text(array, name);
    char **words = text ? CSLTokenizeString2(text, " :", 0) : NULL;
    VSIFree(text);
    return words;
}

int64_t io_attribute_numbers(GDALMDArrayH array, const char *name, vicinal_number *numbers,
                             int64_t room) {
    GDALAttributeH attribute = GDALMDArrayGetAttribute(array, name);
    if (!attribute) {
        return 0;
    }
    const vicinal_type type = type_of(GDALAttributeGetDataType(attribute));
    size_t count = 0;
    double *values = type ? GDALAttributeReadAsDoubleArray(attribute, &count) : NULL;
    for (int64_t i = 0; values && i < vc_min((int64_t)count, room); i++) {
        numbers[i] = vc_type_is_float(type) || !(fabs(values[i]) < 0x1p63)
                         ? vicinal_real(values[i])
                         : vicinal_integer((int64_t)values[i]);
    }
    const int64_t found =
        type ? (int64_t)count
             : io_gdal_parse_numbers(GDALAttributeReadAsString(attribute), numbers, room);
    VSIFree(values);
    GDALAttributeRelease(attribute);
    return found;
}

static GDALAttributeH create(GDALGroupH group, GDALMDArrayH array, const char *name, size_t axes,
                             const GUInt64 *shape, GDALExtendedDataTypeH type) {
    GDALAttributeH made = array ? GDALMDArrayCreateAttribute(array, name, axes, shape, type, NULL)
                                : GDALGroupCreateAttribute(group, name, axes, shape, type, NULL);
    GDALExtendedDataTypeRelease(type);
    return made;
}

void io_write_attribute(GDALGroupH group, GDALMDArrayH array, const char *name, const char *text) {
    GDALAttributeH made = create(group, array, name, 0, NULL, GDALExtendedDataTypeCreateString(0));
    if (made) {
        GDALAttributeWriteString(made, text);
        GDALAttributeRelease(made);
    }
}

/* An attribute of a kind that the format lacks, such as a table, is left out. */
void io_copy_attribute(GDALGroupH group, GDALMDArrayH array, GDALAttributeH attribute) {
    CPLPushErrorHandlerEx(CPLQuietErrorHandler, NULL);
    size_t axes = 0;
    size_t bytes = 0;
    GUInt64 *shape = GDALAttributeGetDimensionsSize(attribute, &axes);
    GByte *raw = GDALAttributeReadAsRaw(attribute, &bytes);
    GDALAttributeH made = raw ? create(group, array, GDALAttributeGetName(attribute), axes, shape,
                                       GDALAttributeGetDataType(attribute))
                              : NULL;
    if (made) {
        GDALAttributeWriteRaw(made, raw, bytes);
        GDALAttributeRelease(made);
    }
    GDALAttributeFreeRawResult(attribute, raw, bytes);
    VSIFree(shape);
    CPLPopErrorHandler();
}
