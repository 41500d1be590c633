// The versions, extensions and features of OpenCL C that a device has.
#pragma once

#include "opencl/device.h"

namespace nadir::opencl {

inline constexpr cl_version openClVersion = CL_MAKE_VERSION(3, 0, 0);
inline constexpr const char *versionText = "OpenCL 3.0 Nadir " NADIR_VERSION_STRING;

cl_name_version nameVersion(std::string_view name, cl_version version);
bool hasName(std::span<const cl_name_version> list, std::string_view name);
/// With spaces between them.
std::string namesOf(std::span<const cl_name_version> list);

std::vector<cl_name_version> extensionsOf(const DeviceFacts &facts);
std::vector<cl_name_version> languageFeaturesOf(const DeviceFacts &facts);

/// Build flags that make a source's macros agree with those two lists. `standard` is the flag -cl-std=, or
/// empty.
std::string featureFlagsFor(const DeviceFacts &facts, std::string_view standard);

} // namespace nadir::opencl
