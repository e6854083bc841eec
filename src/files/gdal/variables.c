/* Choosing among the variables of a file. Those that only describe others are no candidates: their
 * coordinates, the bounds of those, and single numbers. */
#include "files/gdal/variable.h"

#define MOST_DEPTH 32 /* of groups, whose links may run in a circle */
#define MOST_GROUPS 10000

typedef struct variable_search {
    char **grids, **lines; /* the full names of arrays with several axes, of those with one, */
    char **cells;          /* and of grids of one cell */
    char **describing;     /* the bare names of others */
    int groups;
} variable_search;

static const char *bare_name(const char *name) {
    return strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
}

static void note_array(variable_search *s, GDALMDArrayH array, const char *full_name) {
    static const char *const references[] = {"coordinates", "bounds", "climatology",
                                             "grid_mapping"};
    for (int i = 0; i < VC_COUNT(references); i++) {
        char **words = io_attribute_words(array, references[i]);
        for (char **word = words; word && *word; word++) {
            s->describing = CSLFindStringCaseSensitive(s->describing, bare_name(*word)) < 0
                                ? CSLAddString(s->describing, bare_name(*word))
                                : s->describing;
        }
        CSLDestroy(words);
    }
    size_t axes = 0;
    int long_axes = 0;
    GDALDimensionH *dimensions = GDALMDArrayGetDimensions(array, &axes);
    const bool is_axis =
        axes == 1 && strcmp(GDALDimensionGetName(dimensions[0]), bare_name(full_name)) == 0;
    for (size_t i = 0; i < axes; i++) {
        long_axes += GDALDimensionGetSize(dimensions[i]) > 1;
    }
    GDALReleaseDimensions(dimensions, axes);
    if (long_axes && !is_axis && io_array_type(array)) {
        char ***list = axes > 1 ? &s->grids : &s->lines;
        *list = CSLAddString(*list, full_name);
    } else if (axes > 1 && io_array_type(array)) {
        s->cells = CSLAddString(s->cells, full_name);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): its depth is limited
static void visit(variable_search *s, GDALGroupH group, const char *prefix, int depth) {
    char full_name[IO_VARIABLE_SIZE];
    char **names = GDALGroupGetMDArrayNames(group, NULL);
    for (char **name = names; name && *name; name++) {
        GDALMDArrayH array = GDALGroupOpenMDArray(group, *name, NULL);
        snprintf(full_name, sizeof full_name, "%s%s", prefix, *name);
        if (array) {
            note_array(s, array, full_name);
            GDALMDArrayRelease(array);
        }
    }
    CSLDestroy(names);
    names = depth < MOST_DEPTH ? GDALGroupGetGroupNames(group, NULL) : NULL;
    for (char **name = names; name && *name && s->groups++ < MOST_GROUPS; name++) {
        GDALGroupH inner = GDALGroupOpenGroup(group, *name, NULL);
        snprintf(full_name, sizeof full_name, "%.500s%.500s/", prefix, *name);
        if (inner) {
            visit(s, inner, full_name, depth + 1);
            GDALGroupRelease(inner);
        }
    }
    CSLDestroy(names);
}

static char **add_data(const variable_search *s, char **found, char **names) {
    for (char **name = names; name && *name; name++) {
        if (CSLFindStringCaseSensitive(s->describing, bare_name(*name)) < 0) {
            found = CSLAddString(found, *name);
        }
    }
    CSLDestroy(names);
    return found;
}

/* Arrays of one axis count only for signals, or if there is no other. */
static char **list_candidates(GDALGroupH root, bool takes_lines) {
    variable_search s = {0};
    visit(&s, root, "", 0);
    char **found = add_data(&s, NULL, s.grids);
    char **lines = add_data(&s, NULL, s.lines);
    char **cells = add_data(&s, NULL, s.cells);
    found = takes_lines || !found ? add_data(&s, found, CSLDuplicate(lines)) : found;
    found = found ? found : CSLDuplicate(cells);
    CSLDestroy(lines);
    CSLDestroy(cells);
    CSLDestroy(s.describing);
    return found;
}

static GDALMDArrayH open_array(GDALGroupH root, const char *name) {
    char full_name[IO_VARIABLE_SIZE];
    snprintf(full_name, sizeof full_name, "/%s", name + strspn(name, "/"));
    return GDALGroupOpenMDArrayFromFullname(root, full_name, NULL);
}

/* A name without its groups will do if only one candidate ends in it. */
GDALMDArrayH io_choose_array(GDALGroupH root, const char *path, const char *wanted,
                             bool takes_lines, io_error *error) {
    GDALMDArrayH array = wanted ? open_array(root, wanted) : NULL;
    if (array) {
        return array;
    }
    char **names = list_candidates(root, takes_lines || wanted);
    char lists[2][900] = {"", ""}; /* of all, and of those that match */
    const char *match = NULL;
    int matches = 0;
    for (char **name = names; name && *name; name++) {
        const bool is_match = !wanted || strcmp(bare_name(*name), wanted) == 0;
        for (int i = 0; i <= is_match; i++) {
            const size_t used = strlen(lists[i]);
            const bool fits = used + strlen(*name) + 8 < sizeof *lists;
            if (!strstr(lists[i], ", ...")) {
                snprintf(lists[i] + used, sizeof *lists - used, "%s%s", used ? ", " : "",
                         fits ? *name : "...");
            }
        }
        match = is_match ? *name : match;
        matches += is_match;
    }
    array = matches == 1 ? open_array(root, match) : NULL;
    if (!array && !names) {
        io_set_error(error, false, "%s holds no array of numbers that GDAL %s can read%s", path,
                     GDALVersionInfo("RELEASE_NAME"),
                     vc_inspect_file(CPLSPrintf("%s/zarr.json", path)).kind
                         ? ", since it is in version 3 of Zarr: save it with zarr_format=2"
                         : "");
    } else if (!array) {
        io_set_error(error, true, "%s holds %s%s: pass --variable with one of %s", path,
                     matches ? "several variables" : "no variable ", matches ? "" : wanted,
                     lists[matches > 0]);
    }
    CSLDestroy(names);
    return array;
}

int io_count_foreign_arrays(const char *path) {
    GDALDatasetH file = GDALOpenEx(path, GDAL_OF_MULTIDIM_RASTER, NULL, NULL, NULL);
    GDALGroupH root = file ? GDALDatasetGetRootGroup(file) : NULL;
    GDALAttributeH results = root ? GDALGroupGetAttribute(root, IO_RESULTS_ATTRIBUTE) : NULL;
    char **names = root ? list_candidates(root, false) : NULL;
    int count = 0;
    for (char **name = names; name && *name; name++) {
        count += !results || !vc_is_among(*name, GDALAttributeReadAsString(results));
    }
    count = results && count ? CSLCount(names) : count;
    CSLDestroy(names);
    GDALAttributeRelease(results);
    GDALGroupRelease(root);
    GDALClose(file);
    return count;
}

GDALMDArrayH io_find_relative(GDALGroupH root, GDALMDArrayH array, const char *name) {
    char group[IO_VARIABLE_SIZE];
    snprintf(group, sizeof group, "%s", GDALMDArrayGetFullName(array));
    group[bare_name(group) - group] = '\0';
    CPLPushErrorHandlerEx(CPLQuietErrorHandler, NULL);
    GDALMDArrayH found = GDALGroupResolveMDArray(root, name, *group ? group : "/", NULL);
    CPLPopErrorHandler();
    return found;
}
