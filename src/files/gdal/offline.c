/* Keeping GDAL from the network, to which a file's content could lead it: GML names its schema by a
 * URL, and so may the name of a reference system. */
#include "files/gdal/common.h"

#define ALLOWED_FILE "CPL_VSIL_CURL_ALLOWED_FILENAME"

static _Thread_local char *earlier;

static CPLHTTPResult *refuse(const char *url, CSLConstList options, GDALProgressFunc progress,
                             void *progress_user, CPLHTTPFetchWriteFunc write, void *write_user,
                             void *user) {
    (void)url, (void)options, (void)progress, (void)progress_user, (void)write, (void)write_user;
    (void)user;
    CPLHTTPResult *result = CPLCalloc(1, sizeof *result);
    result->nStatus = 1;
    result->pszErrBuf = CPLStrdup("only local files are read");
    return result;
}

void io_gdal_go_offline(void) {
    const char *allowed = CPLGetThreadLocalConfigOption(ALLOWED_FILE, NULL);
    earlier = allowed ? CPLStrdup(allowed) : NULL;
    CPLSetThreadLocalConfigOption(ALLOWED_FILE, "none");
    CPLHTTPPushFetchCallback(refuse, NULL);
}

void io_gdal_go_online(void) {
    CPLHTTPPopFetchCallback();
    CPLSetThreadLocalConfigOption(ALLOWED_FILE, earlier);
    VSIFree(earlier);
}
