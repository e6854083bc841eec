/* Loading GDAL at run time, and using it as a guest. The program may use the same GDAL itself, so
 * settings are made for one thread where GDAL allows that, and else are put back afterwards. */
#include "base/os.h"
#include "base/os_threads.h"
#include "files/gdal/features.h"

#include <vicinal/io.h>

#define NEWEST_SONAME 45
#define OLDEST_SONAME 28 /* of GDAL 3.2 */

io_gdal_functions io_gdal_api;

/* Each is set for a thread unless the user has set it. */
static const char *const defaults[][2] = {
    {"GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE"}, /* else a truncated JPEG reads as gray */
    {"OGR_CURRENT_DATE",
     "1970-01-01T00:00:00.000Z"}}; /* GeoPackage would hold the time of the run */

static vc_mutex lock; /* guards all that follows */
static char offered[VC_PATH_SIZE];
static bool is_loaded;
static int thread_count;
static int64_t earlier_cache;
static double useful_cache; /* to all inputs that are open */

static _Thread_local bool has_entered, has_set[VC_COUNT(defaults)];

void vicinal_io_offer_gdal(const char *path) {
    vc_lock(&lock);
    snprintf(offered, sizeof offered, "%s", path ? path : "");
    vc_unlock(&lock);
}

static bool try_library(const char *name) {
#define IO_NAME(function) #function,
    static const char *const needed[] = {IO_GDAL_FUNCTIONS(IO_NAME) NULL};
    static const char *const newer[] = {IO_NEWER_GDAL_FUNCTIONS(IO_NAME) NULL};
    void *functions[VC_COUNT(needed) + VC_COUNT(newer)] = {NULL};
    const char *const libraries[] = {name, NULL};
    if (!name || !*name || !vc_load_library(libraries, needed, functions)) {
        return false;
    }
    vc_load_library(libraries, newer, functions + VC_COUNT(needed) - 1);
    memcpy(&io_gdal_api, functions, sizeof io_gdal_api);
    return true;
}

/* A library that the user names is the only one that is tried. */
static bool load(void) {
    const char *named = vc_trusted_variable("VICINAL_GDAL");
    if (named && *named) {
        return try_library(named);
    }
    bool found = try_library(VC_GDAL_LIBRARY);
    for (int number = NEWEST_SONAME; !found && number >= OLDEST_SONAME; number--) {
        char name[32];
        snprintf(name, sizeof name, "libgdal.so.%d", number);
        found = try_library(name);
    }
    return found || try_library(offered);
}

static const char *version(void) { return GDALVersionInfo("RELEASE_NAME"); }

const io_gdal_layer *io_enter_gdal(void) {
    static const io_gdal_layer layer = {version,
                                        io_gdal_open_reader,
                                        io_gdal_start_writer,
                                        io_gdal_write_sidecar,
                                        io_gdal_describe,
                                        io_gdal_any_source,
                                        io_gdal_unzip,
                                        io_gdal_names_features,
                                        io_gdal_read_features,
                                        io_gdal_close_features,
                                        &io_gdal_feature_format,
                                        io_gdal_read_system,
                                        io_gdal_name_system,
                                        io_gdal_measure_projection,
                                        io_gdal_reproject,
                                        io_gdal_begin_unprojection,
                                        io_gdal_end_unprojection,
                                        io_gdal_close_system,
                                        io_gdal_ome_sides};
    if (has_entered) {
        return &layer;
    }
    vc_lock(&lock);
    has_entered = is_loaded = is_loaded || load();
    if (has_entered) {
        CPLPushErrorHandlerEx(CPLQuietErrorHandler, NULL);
        if (GDALGetDriverCount() == 0) {
            GDALAllRegister();
        }
        earlier_cache = thread_count++ ? earlier_cache : GDALGetCacheMax64();
    }
    vc_unlock(&lock);
    for (int i = 0; has_entered && i < VC_COUNT(defaults); i++) {
        if ((has_set[i] = !CPLGetConfigOption(defaults[i][0], NULL))) {
            CPLSetThreadLocalConfigOption(defaults[i][0], defaults[i][1]);
        }
    }
    return has_entered ? &layer : NULL;
}

void io_leave_gdal(void) {
    if (!has_entered) {
        return;
    }
    for (int i = 0; i < VC_COUNT(defaults); i++) {
        if (has_set[i]) {
            CPLSetThreadLocalConfigOption(defaults[i][0], NULL);
        }
    }
    CPLPopErrorHandler();
    has_entered = false;
    vc_lock(&lock);
    if (--thread_count == 0) {
        GDALSetCacheMax64(earlier_cache);
        useful_cache = 0;
    }
    vc_unlock(&lock);
}

/* A block that the cache cannot keep would be decoded again for every strip. */
void io_gdal_size_cache(size_t budget, int64_t block_bytes, double useful) {
    if (CPLGetConfigOption("GDAL_CACHEMAX", NULL)) {
        return;
    }
    vc_lock(&lock);
    useful_cache += useful;
    GDALSetCacheMax64(block_bytes > (int64_t)budget / 2
                          ? (int64_t)budget + block_bytes
                          : (int64_t)fmin(useful_cache, (double)budget));
    vc_unlock(&lock);
}
