/* The functions of GDAL's C API that are called here. GDAL is loaded at run time, so each name
 * stands for a pointer: the build turns the lists below into the macros of gdal_calls.h. */
#ifndef VC_FILES_GDAL_FUNCTIONS_H
#define VC_FILES_GDAL_FUNCTIONS_H

#include <cpl_conv.h>
#include <cpl_http.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <gdal.h>
#include <gdal_utils.h>
#include <ogr_api.h>
#include <ogr_srs_api.h>
#include <stdint.h>

// clang-format off
#define IO_GDAL_FUNCTIONS(X) \
    X(CPLAtof) X(CPLCalloc) X(CPLDestroyXMLNode) X(CPLFetchBool) X(CPLGetBasename) \
    X(CPLGetConfigOption) X(CPLGetErrorHandlerUserData) X(CPLGetFilename) X(CPLGetPath) \
    X(CPLGetThreadLocalConfigOption) X(CPLGetXMLNode) X(CPLGetXMLValue) X(CPLHTTPPopFetchCallback) \
    X(CPLHTTPPushFetchCallback) X(CPLHexToBinary) X(CPLParseNameValue) X(CPLParseXMLFile) \
    X(CPLParseXMLString) X(CPLPopErrorHandler) X(CPLPushErrorHandlerEx) X(CPLQuietErrorHandler) \
    X(CPLRemoveXMLChild) X(CPLResetExtension) X(CPLSPrintf) X(CPLSerializeXMLTree) \
    X(CPLSetThreadLocalConfigOption) \
    X(CPLSetXMLValue) X(CPLStrdup) X(CPLTestBool) X(CSLAddNameValue) X(CSLAddString) X(CSLCount) \
    X(CSLDestroy) X(CSLDuplicate) X(CSLFetchNameValue) X(CSLFetchNameValueDef) \
    X(CSLFindStringCaseSensitive) X(CSLSetNameValue) X(CSLTokenizeString2) X(GDALAllRegister) \
    X(GDALAttributeFreeRawResult) X(GDALAttributeGetDataType) X(GDALAttributeGetDimensionsSize) \
    X(GDALAttributeGetName) X(GDALAttributeReadAsDoubleArray) X(GDALAttributeReadAsRaw) \
    X(GDALAttributeReadAsString) X(GDALAttributeRelease) X(GDALAttributeWriteRaw) \
    X(GDALAttributeWriteString) X(GDALAttributeWriteStringArray) X(GDALClose) X(GDALCopyWords) \
    X(GDALCreate) X(GDALCreateColorTable) X(GDALCreateCopy) X(GDALCreateMultiDimensional) \
    X(GDALCreateRasterAttributeTable) X(GDALDataTypeIsComplex) X(GDALDatasetCommitTransaction) \
    X(GDALDatasetCreateLayer) X(GDALDatasetExecuteSQL) X(GDALDatasetGetLayer) \
    X(GDALDatasetGetLayerByName) X(GDALDatasetGetLayerCount) X(GDALDatasetGetRootGroup) \
    X(GDALDatasetRasterIO) X(GDALDatasetReleaseResultSet) X(GDALDatasetRollbackTransaction) \
    X(GDALDatasetStartTransaction) X(GDALDatasetTestCapability) X(GDALDeleteRasterNoDataValue) \
    X(GDALDestroyColorTable) X(GDALDestroyRasterAttributeTable) \
    X(GDALDimensionGetIndexingVariable) X(GDALDimensionGetName) X(GDALDimensionGetSize) \
    X(GDALDimensionRelease) X(GDALExtendedDataTypeCreate) X(GDALExtendedDataTypeCreateString) \
    X(GDALExtendedDataTypeCreateStringEx) X(GDALExtendedDataTypeEquals) \
    X(GDALExtendedDataTypeGetClass) X(GDALExtendedDataTypeGetNumericDataType) \
    X(GDALExtendedDataTypeGetSize) X(GDALExtendedDataTypeRelease) X(GDALFlushCache) \
    X(GDALGetBandDataset) X(GDALGetBlockSize) X(GDALGetCacheMax64) X(GDALGetColorEntry) \
    X(GDALGetColorEntryCount) X(GDALGetDataTypeByName) X(GDALGetDataTypeName) \
    X(GDALGetDataTypeSizeBytes) X(GDALGetDatasetDriver) X(GDALGetDefaultRAT) X(GDALGetDescription) \
    X(GDALGetDriver) X(GDALGetDriverByName) X(GDALGetDriverCount) X(GDALGetDriverShortName) \
    X(GDALGetFileList) X(GDALGetGCPCount) X(GDALGetGCPSpatialRef) X(GDALGetGCPs) \
    X(GDALGetGeoTransform) X(GDALGetMaskBand) X(GDALGetMaskFlags) X(GDALGetMetadata) \
    X(GDALGetMetadataItem) X(GDALGetRasterBand) X(GDALGetRasterCategoryNames) \
    X(GDALGetRasterColorInterpretation) X(GDALGetRasterColorTable) X(GDALGetRasterCount) \
    X(GDALGetRasterDataType) X(GDALGetRasterNoDataValue) X(GDALGetRasterOffset) \
    X(GDALGetRasterScale) X(GDALGetRasterUnitType) X(GDALGetRasterXSize) X(GDALGetRasterYSize) \
    X(GDALGetSpatialRef) X(GDALGroupCreateAttribute) X(GDALGroupCreateDimension) \
    X(GDALGroupCreateMDArray) X(GDALGroupGetAttribute) X(GDALGroupGetAttributes) \
    X(GDALGroupGetGroupNames) X(GDALGroupGetMDArrayNames) X(GDALGroupGetStructuralInfo) \
    X(GDALGroupOpenGroup) X(GDALGroupOpenMDArray) X(GDALGroupOpenMDArrayFromFullname) \
    X(GDALGroupRelease) X(GDALGroupResolveMDArray) X(GDALIdentifyDriverEx) X(GDALInfo) \
    X(GDALInfoOptionsFree) X(GDALInfoOptionsNew) X(GDALMDArrayCreateAttribute) \
    X(GDALMDArrayGetAttribute) X(GDALMDArrayGetAttributes) X(GDALMDArrayGetBlockSize) \
    X(GDALMDArrayGetDataType) X(GDALMDArrayGetDimensionCount) X(GDALMDArrayGetDimensions) \
    X(GDALMDArrayGetFullName) X(GDALMDArrayGetName) X(GDALMDArrayGetOffset) \
    X(GDALMDArrayGetRawNoDataValue) X(GDALMDArrayGetScale) X(GDALMDArrayGetSpatialRef) \
    X(GDALMDArrayGetTotalElementsCount) X(GDALMDArrayGetUnit) X(GDALMDArrayRead) \
    X(GDALMDArrayRelease) X(GDALMDArraySetOffset) X(GDALMDArraySetRawNoDataValue) \
    X(GDALMDArraySetScale) X(GDALMDArraySetSpatialRef) X(GDALMDArraySetUnit) X(GDALMDArrayWrite) \
    X(GDALOpen) X(GDALOpenEx) X(GDALRATCreateColumn) X(GDALRATGetColumnCount) \
    X(GDALRATGetLinearBinning) X(GDALRATGetNameOfCol) X(GDALRATGetRowCount) X(GDALRATGetTypeOfCol) \
    X(GDALRATGetUsageOfCol) X(GDALRATGetValueAsString) X(GDALRATSetLinearBinning) \
    X(GDALRATSetRowCount) X(GDALRATSetValueAsString) X(GDALRasterIO) X(GDALReleaseAttributes) \
    X(GDALReleaseDimensions) X(GDALSetCacheMax64) X(GDALSetColorEntry) X(GDALSetDefaultRAT) \
    X(GDALSetDescription) X(GDALSetGCPs2) X(GDALSetGeoTransform) X(GDALSetMetadata) \
    X(GDALSetMetadataItem) X(GDALSetProjection) X(GDALSetRasterCategoryNames) \
    X(GDALSetRasterColorTable) X(GDALSetRasterNoDataValue) X(GDALSetRasterUnitType) \
    X(GDALSetSpatialRef) X(GDALValidateCreationOptions) X(GDALVersionInfo) X(GDALWriteBlock) \
    X(OCTDestroyCoordinateTransformation) X(OCTNewCoordinateTransformation) X(OCTTransform) \
    X(OGR_FD_GetFieldCount) X(OGR_FD_GetFieldDefn) X(OGR_FD_GetFieldIndex) \
    X(OGR_FD_GetGeomFieldCount) X(OGR_F_Create) X(OGR_F_Destroy) X(OGR_F_GetFID) \
    X(OGR_F_GetFieldAsDateTimeEx) X(OGR_F_GetFieldAsDouble) X(OGR_F_GetFieldAsDoubleList) \
    X(OGR_F_GetFieldAsInteger64) X(OGR_F_GetFieldAsInteger64List) X(OGR_F_GetFieldAsIntegerList) \
    X(OGR_F_GetFieldAsString) X(OGR_F_GetFieldAsStringList) X(OGR_F_GetFieldDefnRef) \
    X(OGR_F_GetGeometryRef) X(OGR_F_IsFieldSetAndNotNull) X(OGR_F_SetFID) X(OGR_F_SetFieldBinary) \
    X(OGR_F_SetFieldDouble) X(OGR_F_SetFieldInteger64) X(OGR_F_SetFieldNull) \
    X(OGR_F_SetFieldString) X(OGR_F_SetGeometryDirectly) X(OGR_F_UnsetField) X(OGR_Fld_Create) \
    X(OGR_Fld_Destroy) X(OGR_Fld_GetNameRef) X(OGR_Fld_GetSubType) X(OGR_Fld_GetType) \
    X(OGR_Fld_GetWidth) X(OGR_Fld_SetPrecision) X(OGR_Fld_SetSubType) X(OGR_Fld_SetWidth) \
    X(OGR_GT_Flatten) X(OGR_GT_SetModifier) X(OGR_G_CreateFromWkb) X(OGR_G_ExportToIsoWkb) \
    X(OGR_G_WkbSize) X(OGR_GetFieldTypeName) X(OGR_L_CreateFeature) X(OGR_L_CreateField) \
    X(OGR_L_GetFIDColumn) X(OGR_L_GetFeatureCount) X(OGR_L_GetGeomType) X(OGR_L_GetGeometryColumn) \
    X(OGR_L_GetLayerDefn) X(OGR_L_GetName) X(OGR_L_GetNextFeature) X(OGR_L_GetSpatialRef) \
    X(OGR_L_SyncToDisk) X(OGR_L_TestCapability) X(OSRClone) X(OSRCloneGeogCS) X(OSRExportToWktEx) \
    X(OSRGetAngularUnits) X(OSRGetAuthorityCode) X(OSRGetAuthorityName) X(OSRGetInvFlattening) \
    X(OSRGetLinearUnits) X(OSRGetName) X(OSRGetSemiMajor) X(OSRIsGeographic) X(OSRIsProjected) \
    X(OSRIsSame) X(OSRNewSpatialReference) X(OSRRelease) X(OSRSetAxisMappingStrategy) \
    X(OSRSetFromUserInput) X(VSIFCloseL) X(VSIFOpenL) X(VSIFReadL) X(VSIFSeekL) X(VSIFTellL) \
    X(VSIFWriteL) X(VSIFree) X(VSIReadDirRecursive) X(VSIUnlink)

/* From GDAL 3.5 on, as are the types that they serve. They are all there, or all NULL. */
#define IO_NEWER_GDAL_FUNCTIONS(X) \
    X(GDALGetRasterNoDataValueAsInt64) X(GDALGetRasterNoDataValueAsUInt64) \
    X(GDALSetRasterNoDataValueAsInt64) X(GDALSetRasterNoDataValueAsUInt64) \
    X(GDALDatasetAddFieldDomain) X(GDALDatasetGetFieldDomain) X(OGR_Fld_GetDomainName)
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
