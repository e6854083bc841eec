/* The functions of GDAL's C API that are called here. GDAL is loaded at run time, so each name
 * stands for a pointer: the build turns the lists below into the macros of gdal_calls.h. */
#ifndef VC_FILES_GDAL_FUNCTIONS_H
#define VC_FILES_GDAL_FUNCTIONS_H

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <gdal.h>
#include <gdal_utils.h>
#include <ogr_srs_api.h>
#include <stdint.h>

// clang-format off
#define IO_GDAL_FUNCTIONS(X) \
    X(CPLAtof) X(CPLDestroyXMLNode) X(CPLFetchBool) X(CPLGetBasename) X(CPLGetConfigOption) \
    X(CPLGetErrorHandlerUserData) X(CPLGetFilename) X(CPLGetPath) X(CPLGetXMLValue) \
    X(CPLParseXMLFile) X(CPLParseXMLString) X(CPLPopErrorHandler) X(CPLPushErrorHandlerEx) \
    X(CPLQuietErrorHandler) X(CPLSPrintf) X(CPLSetThreadLocalConfigOption) X(CPLStrdup) \
    X(CPLTestBool) X(CSLAddNameValue) X(CSLCount) X(CSLDestroy) X(CSLDuplicate) \
    X(CSLFetchNameValue) X(CSLFetchNameValueDef) X(CSLFindString) X(CSLTokenizeString) \
    X(GDALAllRegister) X(GDALClose) X(GDALCopyWords) X(GDALCreate) X(GDALCreateColorTable) \
    X(GDALCreateCopy) X(GDALDataTypeIsComplex) X(GDALDatasetExecuteSQL) \
    X(GDALDatasetGetLayerByName) X(GDALDatasetReleaseResultSet) X(GDALDeleteRasterNoDataValue) \
    X(GDALDestroyColorTable) X(GDALFlushCache) X(GDALGetBlockSize) X(GDALGetCacheMax64) \
    X(GDALGetColorEntry) X(GDALGetColorEntryCount) X(GDALGetDataTypeByName) \
    X(GDALGetDataTypeName) X(GDALGetDataTypeSizeBytes) X(GDALGetDatasetDriver) X(GDALGetDriver) \
    X(GDALGetDriverByName) X(GDALGetDriverCount) X(GDALGetDriverShortName) X(GDALGetFileList) \
    X(GDALGetGCPCount) X(GDALGetGCPSpatialRef) X(GDALGetGCPs) X(GDALGetGeoTransform) \
    X(GDALGetMaskBand) X(GDALGetMaskFlags) X(GDALGetMetadata) X(GDALGetMetadataItem) \
    X(GDALGetRasterBand) X(GDALGetRasterColorInterpretation) X(GDALGetRasterColorTable) \
    X(GDALGetRasterCount) X(GDALGetRasterDataType) X(GDALGetRasterNoDataValue) \
    X(GDALGetRasterOffset) X(GDALGetRasterScale) X(GDALGetRasterXSize) X(GDALGetRasterYSize) \
    X(GDALGetSpatialRef) X(GDALIdentifyDriverEx) X(GDALInfo) X(GDALInfoOptionsFree) \
    X(GDALInfoOptionsNew) X(GDALOpen) X(GDALOpenEx) X(GDALRasterIO) X(GDALSetCacheMax64) \
    X(GDALSetColorEntry) X(GDALSetDescription) X(GDALSetGCPs2) X(GDALSetGeoTransform) \
    X(GDALSetMetadata) X(GDALSetMetadataItem) X(GDALSetProjection) X(GDALSetRasterColorTable) \
    X(GDALSetRasterNoDataValue) X(GDALSetSpatialRef) X(GDALValidateCreationOptions) \
    X(GDALVersionInfo) X(GDALWriteBlock) X(OCTDestroyCoordinateTransformation) \
    X(OCTNewCoordinateTransformation) X(OCTTransform) X(OGR_F_Destroy) X(OGR_F_GetFieldAsString) \
    X(OGR_L_GetNextFeature) X(OSRCloneGeogCS) X(OSRExportToWktEx) X(OSRGetAngularUnits) \
    X(OSRGetAuthorityCode) X(OSRGetAuthorityName) X(OSRGetInvFlattening) X(OSRGetLinearUnits) \
    X(OSRGetSemiMajor) X(OSRIsGeographic) X(OSRIsProjected) X(OSRIsSame) \
    X(OSRRelease) \
    X(OSRSetAxisMappingStrategy) X(VSIFCloseL) X(VSIFOpenL) X(VSIFReadL) X(VSIFSeekL) \
    X(VSIFTellL) X(VSIFWriteL) X(VSIFree) X(VSIUnlink)

/* From GDAL 3.5 on, as are the types that they serve. */
#define IO_NEWER_GDAL_FUNCTIONS(X) \
    X(GDALGetRasterNoDataValueAsInt64) X(GDALGetRasterNoDataValueAsUInt64) \
    X(GDALSetRasterNoDataValueAsInt64) X(GDALSetRasterNoDataValueAsUInt64)
// clang-format on

#if GDAL_VERSION_NUM < GDAL_COMPUTE_VERSION(3, 5, 0)
int64_t GDALGetRasterNoDataValueAsInt64(GDALRasterBandH band, int *has_one);
uint64_t GDALGetRasterNoDataValueAsUInt64(GDALRasterBandH band, int *has_one);
CPLErr GDALSetRasterNoDataValueAsInt64(GDALRasterBandH band, int64_t value);
CPLErr GDALSetRasterNoDataValueAsUInt64(GDALRasterBandH band, uint64_t value);
#endif

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a field
#define IO_POINTER(function) __typeof__(function) *function;

typedef struct io_gdal_functions {
    IO_GDAL_FUNCTIONS(IO_POINTER)
    IO_NEWER_GDAL_FUNCTIONS(IO_POINTER)
} io_gdal_functions;

extern io_gdal_functions io_gdal_api;

#include "gdal_calls.h"

#endif
