/* The sources of a VRT, from its XML. GDAL's own list leaves out those that are not plain paths. */
#include "files/gdal/common.h"

/* Of GDAL's virtual file systems, only archives count as local. Asking about any other could go to
 * the network. */
static bool is_local(const char *name) {
    static const char *const archives[] = {"/vsizip/", "/vsigzip/", "/vsitar/", "/vsisubfile/"};
    for (const char *at = strstr(name, "/vsi"); at; at = strstr(at + 1, "/vsi")) {
        bool is_archive = false;
        for (int i = 0; i < VC_COUNT(archives); i++) {
            is_archive = is_archive || STARTS_WITH(at, archives[i]);
        }
        if (!is_archive && STARTS_WITH(name, "/vsi")) {
            return false;
        }
    }
    return !strstr(name, "://");
}

// NOLINTNEXTLINE(misc-no-recursion): GDAL's parser limits the depth
static bool any_below(const CPLXMLNode *node, const char *folder, io_source_test *test,
                      void *user) {
    bool found = false;
    for (; node && !found; node = node->psNext) {
        if (node->eType != CXT_Element) {
            continue;
        }
        if (EQUAL(node->pszValue, "SourceFilename") || EQUAL(node->pszValue, "SourceDataset")) {
            const bool is_relative = CPLTestBool(CPLGetXMLValue(node, "relativeToVRT", "0"));
            found = test(CPLGetXMLValue(node, NULL, ""), is_relative ? folder : "", user);
        } else {
            found = any_below(node->psChild, folder, test, user);
        }
    }
    return found;
}

bool io_gdal_any_source(const char *name, io_source_test *test, void *user) {
    const bool is_inline = *name == '<';
    char path[VC_PATH_SIZE];
    if (!is_inline && !(is_local(name) && GDALIdentifyDriverEx(name, GDAL_OF_RASTER,
                                                               (const char *const[]){"VRT", NULL},
                                                               (const char *const[]){NULL}))) {
        return false;
    }
    /* The sources of a linked VRT lie beside the file, not the link. */
    const char *real = is_inline ? "" : vc_real_path(name, path) ? path : name;
    char *folder = CPLStrdup(real);
    folder[CPLGetFilename(folder) - folder] = '\0';
    CPLXMLNode *tree = is_inline ? CPLParseXMLString(name) : CPLParseXMLFile(name);
    const bool found = any_below(tree, folder, test, user);
    CPLDestroyXMLNode(tree);
    VSIFree(folder);
    return found;
}
