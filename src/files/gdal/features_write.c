/* Writing a layer of features, in transactions where the format has them. */
#include "files/gdal/features.h"
#include "files/gdal/writer.h"
#include "files/vector/geojson.h"

#include <stdlib.h>

/* These keep every bit of a point, and so does a Shapefile. */
#define EXACT_FORMATS "GPKG FlatGeobuf SQLite"
#define LEAST_DECIMAL 1e-6 /* of a Shapefile's reals, which below it keep fewer than 9 digits */

/* Before this version, GDAL takes seconds to index a large GeoPackage, and cannot be interrupted in
 * that. The index is then begun with the layer, and grows at each commit of so many features. */
#define FAST_INDEX_VERSION 3080000
#define INDEXED_FEATURES 16384

typedef struct feature_writer {
    GDALDriverH driver;
    GDALDatasetH dataset;
    OGRLayerH layer;
    int *indices; /* of the shapes' fields in the layer */
    io_wkb wkb;
    bool is_shapefile, is_package, is_in_transaction, keeps_numbers, has_system;
    bool indexes_in_steps, has_rounded, has_warned;
} feature_writer;

/* The output's folder is private until it is complete and on disk, so SQLite needs no journal. A
 * Shapefile's rings are wound here, since GDAL takes long to do so for many holes. */
static const char *const settings[][2] = {{"OGR_SQLITE_JOURNAL", "OFF"},
                                          {"OGR_SQLITE_SYNCHRONOUS", "OFF"},
                                          {"SHAPE_REWIND_ON_WRITE", "NO"}};

/* FlatGeobuf's index would sort the features, and hold them all in memory. */
static const char *const layer_options[][3] = {{IO_SHAPEFILE, "ENCODING", "UTF-8"},
                                               {IO_SHAPEFILE, "DBF_DATE_LAST_UPDATE", "1970-01-01"},
                                               {"FlatGeobuf", "SPATIAL_INDEX", "NO"},
                                               {"GeoJSONSeq", "COORDINATE_PRECISION", "15"},
                                               {"SQLite", "LAUNDER", "NO"}};

static void begin_work(io_gdal_watch *watch) {
    io_gdal_go_offline();
    io_gdal_watch_begin(watch);
    for (int i = 0; i < VC_COUNT(settings); i++) {
        CPLSetThreadLocalConfigOption(settings[i][0], settings[i][1]);
    }
}

/* `has_failed` says that the error is set already. GDAL's first warning is passed on. */
static bool end_work(io_pen *pen, io_gdal_watch *watch, bool ok, bool has_failed) {
    feature_writer *w = pen->writer->state;
    io_error ignored;
    for (int i = 0; i < VC_COUNT(settings); i++) {
        CPLSetThreadLocalConfigOption(settings[i][0], NULL);
    }
    ok = io_gdal_watch_end(watch, ok, "write", pen->writer->shown,
                           has_failed ? &ignored : pen->error);
    io_gdal_go_online();
    if (ok && watch->has_warned && !w->has_warned) {
        w->has_warned = true;
        watch->message[strcspn(watch->message, "\n")] = '\0';
        io_set_note(io_next_note(pen->notes), true, "%.40s: %.150s", pen->writer->shown,
                    watch->message);
    }
    return ok && !has_failed;
}

static void close_writer(io_writer *writer) {
    feature_writer *w = writer->state;
    if (w->dataset) {
        if (w->is_in_transaction) {
            GDALDatasetRollbackTransaction(w->dataset);
        }
        GDALClose(w->dataset);
    }
    free(w->indices);
    free(w->wkb.bytes);
    free(w);
}

static bool is_finished(io_writer *writer, io_error *error) {
    (void)writer, (void)error;
    return true;
}

static bool start(io_writer *writer, io_error *error) {
    feature_writer *w = writer->state = io_allocate(sizeof *w, error);
    if (!w) {
        return false;
    }
    writer->finish = is_finished;
    writer->close = close_writer;
    w->driver = io_gdal_feature_driver(writer->shown, true);
    w->is_shapefile = EQUAL(GDALGetDriverShortName(w->driver), IO_SHAPEFILE);
    w->is_package = EQUAL(GDALGetDriverShortName(w->driver), "GPKG");
    io_gdal_go_offline();
    const bool ok = io_gdal_check_old_file(writer, w->driver, error);
    io_gdal_go_online();
    return ok;
}

/* A Shapefile has one kind of geometry, and makes no difference between one part and several. */
static bool choose_type(const io_pen *pen, OGRwkbGeometryType *chosen) {
    const feature_writer *w = pen->writer->state;
    const io_shapes *s = pen->shapes;
    unsigned types = pen->more_types;
    for (int64_t i = 0; i < s->feature_count; i++) {
        types |= 1U << s->features[i].type;
    }
    char names[IO_LIST_SIZE] = "";
    int count = 0;
    int found = s->source.layer ? (int)OGR_GT_Flatten(OGR_L_GetGeomType(s->source.layer)) : 0;
    for (int type = IO_POINT; type <= IO_COLLECTION; type++) {
        const bool is_implied = w->is_shapefile && type < IO_MULTI_POINT && type != IO_POINT &&
                                types >> (type + IO_TO_MULTI) & 1;
        if (types >> type & 1 && !is_implied) {
            io_list_name(names, io_geometry_names[type]);
            found = count++ ? wkbUnknown : type;
        }
    }
    *chosen =
        found ? OGR_GT_SetModifier((OGRwkbGeometryType)found, s->has_z, s->has_m) : wkbUnknown;
    return !w->is_shapefile || (count < 2 && found != IO_COLLECTION) ||
           IO_MISUSE(pen->error,
                     "%s can hold only points, only lines or only polygons, but the "
                     "result has %s: write .gpkg or .geojson",
                     pen->writer->shown, names);
}

/* The column keeps the name that it had, and takes none that a field has. */
static char **name_column(char **options, const io_shapes *s, const char *key, const char *had,
                          const char *usual) {
    char name[300];
    snprintf(name, sizeof name, "%.255s", had && *had ? had : usual);
    for (int64_t i = 0; i < s->field_count && strlen(name) < sizeof name - 1; i++) {
        if (!s->fields[i].is_key && EQUAL(io_field_name(s, i), name)) {
            memcpy(name + strlen(name), "_", 2);
            i = -1;
        }
    }
    return CSLSetNameValue(options, key, name);
}

static void create_layer(io_pen *pen, OGRwkbGeometryType type) {
    feature_writer *w = pen->writer->state;
    const io_shapes *s = pen->shapes;
    OGRLayerH source = s->source.layer;
    char **options = NULL;
    for (int i = 0; i < VC_COUNT(layer_options); i++) {
        if (EQUAL(layer_options[i][0], GDALGetDriverShortName(w->driver))) {
            options = CSLSetNameValue(options, layer_options[i][1], layer_options[i][2]);
        }
    }
    if (w->is_package) {
        const char *key = source ? OGR_L_GetFIDColumn(source) : "";
        w->keeps_numbers = *key;
        options = name_column(options, s, "FID", key, "fid");
        options = name_column(options, s, "GEOMETRY_NAME",
                              source ? OGR_L_GetGeometryColumn(source) : "", "geom");
    }
    OGRSpatialReferenceH known = s->place.dataset ? GDALGetSpatialRef(s->place.dataset) : NULL;
    w->has_system = known || s->place.is_geographic;
    OGRSpatialReferenceH system =
        known           ? OSRClone(known)
        : w->has_system ? OSRNewSpatialReference(SRS_WKT_WGS84_LAT_LONG)
        : w->is_package ? OSRNewSpatialReference("LOCAL_CS[\"" IO_UNDEFINED_SYSTEM "\"]")
                        : NULL;
    if (system) {
        OSRSetAxisMappingStrategy(system, OAMS_TRADITIONAL_GIS_ORDER);
    }
    const char *name = pen->writer->options.name;
    char *stem = CPLStrdup(CPLGetBasename(pen->writer->path));
    w->layer = GDALDatasetCreateLayer(w->dataset, name && !w->is_shapefile ? name : stem, system,
                                      type, (CSLConstList)options);
    VSIFree(stem);
    if (system) {
        OSRRelease(system);
    }
    CSLDestroy(options);
}

static void describe_layer(io_pen *pen) {
    const feature_writer *w = pen->writer->state;
    const io_shapes *s = pen->shapes;
    if (w->is_package && s->source.layer && w->keeps_numbers) {
        GDALSetMetadata(w->layer, GDALGetMetadata(s->source.layer, NULL), NULL);
    }
    if (w->is_package && !s->is_y_up) {
        GDALSetMetadataItem(w->layer, IO_Y_AXIS, "down", NULL);
    }
    if (s->system && !w->has_system) {
        io_note_lost(pen, "a reference system that GDAL does not know: ", s->system);
    }
    if (s->has_m && !OGR_L_TestCapability(w->layer, OLCMeasuredGeometries)) {
        io_note_lost(pen, "the M of the points", "");
    }
}

static bool begin(io_pen *pen) {
    feature_writer *w = pen->writer->state;
    OGRwkbGeometryType type = wkbUnknown;
    io_gdal_watch watch;
    if (!choose_type(pen, &type) ||
        !(w->indices = io_allocate((size_t)pen->shapes->field_count * sizeof(int), pen->error))) {
        return false;
    }
    begin_work(&watch);
    if ((w->dataset = GDALCreate(w->driver, pen->writer->path, 0, 0, 0, GDT_Unknown, NULL))) {
        create_layer(pen, type);
    }
    if (w->layer) {
        describe_layer(pen);
        io_gdal_create_fields(pen, w->dataset, w->layer, w->indices);
        w->indexes_in_steps =
            w->is_package &&
            strtol(GDALVersionInfo("VERSION_NUM"), NULL, 10) < FAST_INDEX_VERSION &&
            OGR_L_SyncToDisk(w->layer) == OGRERR_NONE;
        w->is_in_transaction = GDALDatasetTestCapability(w->dataset, ODsCTransactions) &&
                               GDALDatasetStartTransaction(w->dataset, FALSE) == OGRERR_NONE;
    }
    return end_work(pen, &watch, w->layer, false);
}

/* A Shapefile spells out its reals, and would cut off the digits that exceed a field's width. */
static bool check_digits(io_pen *pen, OGRFeatureH made, const io_value *value) {
    feature_writer *w = pen->writer->state;
    const double real = value->as.real;
    const int width = OGR_Fld_GetWidth(OGR_F_GetFieldDefnRef(made, w->indices[value->field]));
    w->has_rounded |= real != 0 && fabs(real) < LEAST_DECIMAL;
    return !isfinite(real) || real == 0 || log10(fabs(real)) + (real < 0) < width ||
           IO_MISUSE(pen->error, "%s cannot hold %g in the field %s: write .gpkg or .geojson",
                     pen->writer->shown, real, io_field_name(pen->shapes, value->field));
}

/* False with the error set. */
static bool fill_feature(io_pen *pen, int64_t number, OGRFeatureH made) {
    feature_writer *w = pen->writer->state;
    const io_shapes *s = pen->shapes;
    const io_feature *feature = &s->features[number];
    for (int64_t i = 0; i < s->field_count; i++) {
        if (w->indices[i] >= 0) {
            OGR_F_UnsetField(made, w->indices[i]);
        }
    }
    for (const io_value *v = s->values + feature->first_value;
         v < s->values + io_values_end(s, number); v++) {
        if (w->indices[v->field] >= 0 && !io_gdal_set_value(made, w->indices[v->field], s, v)) {
            return IO_MISUSE(pen->error, "%s cannot hold %.40s in the field %s: write .geojson",
                             pen->writer->shown, s->words + v->as.word, io_field_name(s, v->field));
        }
        if (w->is_shapefile && v->kind == IO_REAL && w->indices[v->field] >= 0 &&
            !check_digits(pen, made, v)) {
            return false;
        }
    }
    const io_winding winding = w->is_shapefile             ? IO_CLOCKWISE
                               : s->origin == IO_FROM_GDAL ? IO_AS_WOUND
                                                           : IO_COUNTERCLOCKWISE;
    OGRGeometryH geometry = NULL;
    if (feature->type && !io_write_wkb(pen, number, winding, &w->wkb)) {
        return false;
    }
    if (feature->type &&
        (w->wkb.size > INT_MAX ||
         OGR_G_CreateFromWkb(w->wkb.bytes, NULL, &geometry, (int)w->wkb.size) != OGRERR_NONE)) {
        return IO_FAIL(pen->error, "cannot write %s: a geometry is too large", pen->writer->shown);
    }
    OGR_F_SetGeometryDirectly(made, geometry);
    OGR_F_SetFID(made, w->keeps_numbers ? feature->number : OGRNullFID);
    return true;
}

static bool commit_step(feature_writer *w) {
    w->is_in_transaction = GDALDatasetCommitTransaction(w->dataset) == OGRERR_NONE &&
                           GDALDatasetStartTransaction(w->dataset, FALSE) == OGRERR_NONE;
    return w->is_in_transaction;
}

static bool write_batch(io_pen *pen) {
    feature_writer *w = pen->writer->state;
    io_gdal_watch watch;
    begin_work(&watch);
    OGRFeatureH made = OGR_F_Create(OGR_L_GetLayerDefn(w->layer));
    bool ok = made;
    bool is_filled = true;
    for (int64_t i = 0; ok && i < pen->shapes->feature_count && !pen->has_stopped; i++) {
        ok = (is_filled = fill_feature(pen, i, made)) &&
             OGR_L_CreateFeature(w->layer, made) == OGRERR_NONE &&
             (!w->indexes_in_steps || (pen->features + i + 1) % INDEXED_FEATURES || commit_step(w));
    }
    OGR_F_Destroy(made);
    return end_work(pen, &watch, ok, !is_filled);
}

/* Other formats may change or drop what they are given without a word. */
static void review(io_pen *pen) {
    const feature_writer *w = pen->writer->state;
    CPLPushErrorHandlerEx(CPLQuietErrorHandler, NULL);
    GDALDatasetH written = io_gdal_open_features(pen->writer->path);
    OGRLayerH layer = written ? GDALDatasetGetLayer(written, 0) : NULL;
    OGRSpatialReferenceH system = layer ? OGR_L_GetSpatialRef(layer) : NULL;
    const io_place *place = &pen->shapes->place;
    if (layer && OGR_L_GetFeatureCount(layer, TRUE) < pen->features) {
        io_note_lost(pen, "all of the features", "");
    }
    if (w->has_system && (!system || (bool)OSRIsGeographic(system) != place->is_geographic)) {
        io_note_lost(pen, "the reference system", system ? ", and is in another" : "");
    }
    if (!vc_is_among(GDALGetDriverShortName(w->driver), EXACT_FORMATS)) {
        io_set_note(io_next_note(pen->notes), true,
                    "%.60s may round the coordinates, as .gpkg would not", pen->writer->shown);
    }
    if (written) {
        GDALClose(written);
    }
    CPLPopErrorHandler();
}

static bool end(io_pen *pen) {
    feature_writer *w = pen->writer->state;
    const char *path = pen->writer->path;
    io_gdal_watch watch;
    begin_work(&watch);
    const bool ok =
        !w->is_in_transaction || GDALDatasetCommitTransaction(w->dataset) == OGRERR_NONE;
    GDALClose(w->dataset);
    w->dataset = NULL;
    if (w->is_shapefile && !vc_inspect_file(path).kind) {
        vc_move_file(CPLResetExtension(path, "shp"), path); /* GDAL writes it in small letters */
    }
    if (w->has_rounded) {
        io_note_lost(pen, "more than 15 decimals of a field's value", "");
    }
    if (ok && !w->is_shapefile && !w->is_package) {
        review(pen);
    }
    return end_work(pen, &watch, ok, false);
}

const io_shape_format io_gdal_feature_format = {
    .has_geometries = true, .start = start, .begin = begin, .write = write_batch, .end = end};
