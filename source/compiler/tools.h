// The names of the programs that compile, and of their data. They share one folder.
#pragma once

namespace nadir::compiler {

inline constexpr const char *helperName = "nadir-compiler";
inline constexpr const char *translatorName = "llvm-spirv";
/// The helper's target that takes OpenCL C, and gives SPIR-V.
inline constexpr const char *spirvTarget = "spirv";
/// NVIDIA's math library. Where it is missing, PTX has libclc's functions.
inline constexpr const char *libdeviceName = "libdevice.10.bc";

} // namespace nadir::compiler
