/* The members of GeoJSON beside its geometries: properties, and the reference system. */
#ifndef VC_FILES_VECTOR_GEOJSON_MEMBERS_H
#define VC_FILES_VECTOR_GEOJSON_MEMBERS_H

#include "files/text/json.h"
#include "files/vector/geojson.h"

/* Adds an edit that does nothing yet, from `start` to the end of the value before the cursor. */
bool io_add_edit(io_json *json, io_shapes *shapes, const char *start, int64_t *index);

/* Each reads the value at the cursor. The first two are for the feature that was added last. */
bool io_read_properties(io_json *json, io_shapes *shapes);
bool io_read_feature_id(io_json *json, io_shapes *shapes);
bool io_read_crs(io_json *json, io_shapes *shapes);

/* Names the field of the features' own ids, once all properties are known. */
bool io_name_feature_ids(io_shapes *shapes, io_error *error);

#endif
