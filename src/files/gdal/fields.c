/* The fields of features, to and from GDAL's. Dates are held as ISO 8601 text, lists as JSON and
 * bytes as hexadecimal text, from all of which GDAL makes them again. */
#include "files/gdal/features.h"

#include <stdlib.h>

#define NUMBER_SIZE 32
#define SHAPEFILE_WIDTH 36 /* of a real, which has 15 decimals there */
#define SHAPEFILE_DECIMALS 15

enum { UTC = 100 }; /* GDAL counts quarters of an hour from it */

static io_value_kind kind_of(OGRFieldDefnH definition) {
    const OGRFieldSubType subtype = OGR_Fld_GetSubType(definition);
    switch (OGR_Fld_GetType(definition)) {
    case OFTInteger:
    case OFTInteger64:
        return subtype == OFSTBoolean ? IO_BOOLEAN : IO_INTEGER;
    case OFTReal:
        return IO_REAL;
    case OFTIntegerList:
    case OFTInteger64List:
    case OFTRealList:
    case OFTStringList:
        return IO_JSON;
    default:
        return IO_TEXT;
    }
}

/* A primary key that has a name of its own is data. */
bool io_gdal_read_fields(OGRLayerH layer, io_shapes *s, io_error *error) {
    OGRFeatureDefnH all = OGR_L_GetLayerDefn(layer);
    const int count = OGR_FD_GetFieldCount(all);
    const char *key = OGR_L_GetFIDColumn(layer);
    const bool has_key =
        *key && !vc_is_among(key, "fid ogc_fid") && OGR_FD_GetFieldIndex(all, key) < 0;
    for (int i = 0; i < count + has_key; i++) {
        OGRFieldDefnH definition = i < count ? OGR_FD_GetFieldDefn(all, i) : NULL;
        io_field field = {.kind = definition ? kind_of(definition) : IO_INTEGER,
                          .is_key = !definition,
                          .is_binary = definition && OGR_Fld_GetType(definition) == OFTBinary,
                          .definition = definition};
        if (!io_grow(&s->fields, &s->field_room, i + 1, sizeof field, error) ||
            !io_add_word(s, definition ? OGR_Fld_GetNameRef(definition) : key, &field.name,
                         error)) {
            return false;
        }
        s->fields[s->field_count++] = field;
    }
    return true;
}

static const char *spell_time(OGRFeatureH feature, int index, OGRFieldType type, char text[80]) {
    int at[6] = {0};
    float second = 0;
    OGR_F_GetFieldAsDateTimeEx(feature, index, at, at + 1, at + 2, at + 3, at + 4, &second, at + 5);
    const int minutes = (at[5] - UTC) * 15;
    char zone[24] = "";
    snprintf(zone, at[5] > 1 ? sizeof zone : 0, minutes ? "%c%02d:%02d" : "Z",
             minutes < 0 ? '-' : '+', abs(minutes) / 60, abs(minutes) % 60);
    const int used =
        type == OFTTime ? 0 : snprintf(text, 40, "%04d-%02d-%02d", at[0], at[1], at[2]);
    if (type != OFTDate) {
        snprintf(text + used, 40,
                 second == floorf(second) ? "%s%02d:%02d:%02.0f%s" : "%s%02d:%02d:%06.3f%s",
                 used ? "T" : "", at[3], at[4], second, zone);
    }
    return text;
}

/* Appends a list to the last word, and ends it. */
static bool spell_list(OGRFeatureH feature, int index, OGRFieldType type, io_shapes *s,
                       int64_t *word, io_error *error) {
    char **texts = type == OFTStringList ? OGR_F_GetFieldAsStringList(feature, index) : NULL;
    int count = CSLCount(texts);
    const double *reals =
        type == OFTRealList ? OGR_F_GetFieldAsDoubleList(feature, index, &count) : NULL;
    const int *integers =
        type == OFTIntegerList ? OGR_F_GetFieldAsIntegerList(feature, index, &count) : NULL;
    const GIntBig *longs =
        type == OFTInteger64List ? OGR_F_GetFieldAsInteger64List(feature, index, &count) : NULL;
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        char *item = io_allocate(texts ? 6 * strlen(texts[i]) + 3 : NUMBER_SIZE, error);
        if (item && texts) {
            vc_quote_json(texts[i], item);
        } else if (item && reals) {
            snprintf(item, NUMBER_SIZE, isfinite(reals[i]) ? "%.17g" : "null", reals[i]);
        } else if (item && (integers || longs)) {
            snprintf(item, NUMBER_SIZE, "%lld", integers ? integers[i] : longs[i]);
        }
        ok = item && io_add_word(s, i ? "," : "", word, error) && io_add_word(s, item, word, error);
        free(item);
    }
    return ok && io_add_word(s, "]", word, error);
}

bool io_gdal_read_values(OGRFeatureH feature, io_shapes *s, io_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < s->field_count; i++) {
        const io_field *field = &s->fields[i];
        const OGRFieldType type = field->is_key ? OFTInteger64 : OGR_Fld_GetType(field->definition);
        const bool is_set = field->is_key || OGR_F_IsFieldSetAndNotNull(feature, i);
        io_value value = {i, .kind = is_set ? field->kind : IO_NULL};
        const char *text = "[";
        char time[80];
        if (value.kind == IO_REAL) {
            value.as.real = OGR_F_GetFieldAsDouble(feature, i);
        } else if (value.kind == IO_TEXT) {
            text = type == OFTDate || type == OFTTime || type == OFTDateTime
                       ? spell_time(feature, i, type, time)
                       : OGR_F_GetFieldAsString(feature, i);
        } else if (value.kind == IO_BOOLEAN || value.kind == IO_INTEGER) {
            value.as.integer =
                field->is_key ? OGR_F_GetFID(feature) : OGR_F_GetFieldAsInteger64(feature, i);
        }
        ok = io_add_value(s, value, text, error) &&
             (value.kind != IO_JSON ||
              spell_list(feature, i, type, s, &s->values[s->value_count - 1].as.word, error));
    }
    return ok;
}

static bool holds_type(GDALDriverH driver, OGRFieldType type) {
    const char *types = GDALGetMetadataItem(driver, GDAL_DMD_CREATIONFIELDDATATYPES, NULL);
    /* Some versions list this type for a Shapefile, but drop the time of day. */
    return (!types || vc_is_among(OGR_GetFieldTypeName(type), types)) &&
           !(type == OFTDateTime && EQUAL(GDALGetDriverShortName(driver), IO_SHAPEFILE));
}

static OGRFieldDefnH define(GDALDriverH driver, const io_shapes *s, int64_t number) {
    const io_field *field = &s->fields[number];
    const bool is_shapefile = EQUAL(GDALGetDriverShortName(driver), IO_SHAPEFILE);
    const OGRFieldType type = field->kind == IO_NULL || field->kind >= IO_TEXT ? OFTString
                              : field->kind == IO_REAL                         ? OFTReal
                              : !field->is_long && !field->is_key              ? OFTInteger
                              : holds_type(driver, OFTInteger64)               ? OFTInteger64
                                                                               : OFTReal;
    OGRFieldDefnH made = OGR_Fld_Create(io_field_name(s, number), type);
    if (field->kind == IO_BOOLEAN || (field->kind == IO_JSON && !is_shapefile)) {
        OGR_Fld_SetSubType(made, field->kind == IO_BOOLEAN ? OFSTBoolean : OFSTJSON);
    }
    if (field->kind == IO_REAL && is_shapefile) {
        OGR_Fld_SetWidth(made, SHAPEFILE_WIDTH);
        OGR_Fld_SetPrecision(made, SHAPEFILE_DECIMALS);
    }
    return made;
}

static void copy_domain(io_pen *pen, GDALDatasetH dataset, OGRFieldDefnH definition) {
    const char *name = OGR_Fld_GetDomainName ? OGR_Fld_GetDomainName(definition) : "";
    OGRFieldDomainH domain =
        *name ? GDALDatasetGetFieldDomain(pen->shapes->source.dataset, name) : NULL;
    if (domain && !GDALDatasetGetFieldDomain(dataset, name) &&
        !(GDALDatasetTestCapability(dataset, ODsCAddFieldDomain) &&
          GDALDatasetAddFieldDomain(dataset, domain, NULL))) {
        io_note_lost(pen, "the domain of values ", name);
    }
}

void io_gdal_create_fields(io_pen *pen, GDALDatasetH dataset, OGRLayerH layer, int *indices) {
    enum { LOST, RENAMED, RETYPED, LISTS };
    static const char *const losses[LISTS] = {"the fields ", "the names of the fields ",
                                              "the types of the fields "};
    const io_shapes *s = pen->shapes;
    GDALDriverH driver = GDALGetDatasetDriver(dataset);
    const bool is_shapefile = EQUAL(GDALGetDriverShortName(driver), IO_SHAPEFILE);
    char lists[LISTS][IO_LIST_SIZE] = {""};
    CPLPushErrorHandlerEx(CPLQuietErrorHandler, NULL);
    for (int64_t i = 0; i < s->field_count; i++) {
        OGRFieldDefnH given = s->fields[i].definition;
        const bool is_copied =
            given && holds_type(driver, OGR_Fld_GetType(given)) &&
            !(is_shapefile && s->fields[i].kind == IO_REAL && !OGR_Fld_GetWidth(given));
        OGRFieldDefnH wanted = is_copied ? given : define(driver, s, i);
        const int count = OGR_FD_GetFieldCount(OGR_L_GetLayerDefn(layer));
        copy_domain(pen, dataset, wanted);
        const bool is_made = OGR_L_CreateField(layer, wanted, TRUE) == OGRERR_NONE;
        OGRFeatureDefnH all = OGR_L_GetLayerDefn(layer);
        indices[i] = OGR_FD_GetFieldCount(all) > count ? count
                     : is_made ? OGR_FD_GetFieldIndex(all, io_field_name(s, i))
                               : -1;
        OGRFieldDefnH made = indices[i] < 0 ? NULL : OGR_FD_GetFieldDefn(all, indices[i]);
        if (!made) {
            io_list_name(lists[LOST], io_field_name(s, i));
        } else if (strcmp(OGR_Fld_GetNameRef(made), io_field_name(s, i)) != 0) {
            io_list_name(lists[RENAMED], CPLSPrintf("%.30s (now %.30s)", io_field_name(s, i),
                                                    OGR_Fld_GetNameRef(made)));
        }
        const bool is_boolean = s->fields[i].kind == IO_BOOLEAN;
        const char *subtypes =
            GDALGetMetadataItem(driver, GDAL_DMD_CREATIONFIELDDATASUBTYPES, NULL);
        if (made && ((given && !holds_type(driver, OGR_Fld_GetType(given))) ||
                     kind_of(made) != kind_of(wanted) ||
                     (s->fields[i].kind == IO_INTEGER && kind_of(made) != IO_INTEGER) ||
                     (is_boolean && !vc_is_among("Boolean", subtypes)))) {
            io_list_name(lists[RETYPED], io_field_name(s, i));
        }
        if (!is_copied) {
            OGR_Fld_Destroy(wanted);
        }
    }
    CPLPopErrorHandler();
    for (int i = 0; i < LISTS; i++) {
        if (*lists[i]) {
            io_note_lost(pen, losses[i], lists[i]);
        }
    }
}

bool io_gdal_set_value(OGRFeatureH feature, int index, const io_shapes *s, const io_value *value) {
    const io_field *field = &s->fields[value->field];
    const bool is_among_texts = field->kind >= IO_TEXT;
    char number[NUMBER_SIZE];
    if (value->kind == IO_NULL || (value->kind == IO_REAL && isnan(value->as.real))) {
        OGR_F_SetFieldNull(feature, index);
    } else if (value->kind == IO_REAL && is_among_texts) {
        OGR_F_SetFieldString(feature, index,
                             vc_spell_number(vicinal_real(value->as.real), number, sizeof number));
    } else if (value->kind == IO_REAL) {
        OGR_F_SetFieldDouble(feature, index, value->as.real);
    } else if (value->kind == IO_BOOLEAN && is_among_texts) {
        OGR_F_SetFieldString(feature, index, value->as.integer ? "true" : "false");
    } else if (value->kind < IO_REAL) {
        OGR_F_SetFieldInteger64(feature, index, value->as.integer);
    } else if (field->is_binary &&
               OGR_Fld_GetType(OGR_F_GetFieldDefnRef(feature, index)) == OFTBinary) {
        int size = 0;
        GByte *bytes = CPLHexToBinary(s->words + value->as.word, &size);
        OGR_F_SetFieldBinary(feature, index, size, bytes);
        VSIFree(bytes);
    } else {
        OGR_F_SetFieldString(feature, index, s->words + value->as.word);
        return kind_of(OGR_F_GetFieldDefnRef(feature, index)) >= IO_TEXT;
    }
    return true;
}
