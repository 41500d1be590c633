// The SPIR-V that native binaries keep, from which a device builds one that was made for another.
#pragma once

#include "compiler/native_binary.h"

#include <span>

namespace nadir::compiler {

inline constexpr size_t maxZebinBytes = size_t{1} << 30;

/// By its first bytes: a zebin, or an archive of them.
bool isForIntelGpus(std::string_view binary);

/// Whether it is an archive of several modules, as Intel's driver makes of several native binaries.
bool isPackage(std::string_view binary);

/// Takes a binary of Nadir's, a zebin, an ocloc archive or a package. The modules have been through
/// prepareSpirv(), with the binary's specialization constants. Throws INVALID_NATIVE_BINARY if it is damaged
/// or has kept none.
std::vector<NativeBinary::Module> modulesIn(std::string_view binary);

/// Modules of SPIR-V may each keep their own copy of a definition, as SYCL's do. Those that were sources
/// follow the rule of C: this throws MODULE_BUILD_FAILURE if two define one name.
void refuseDuplicates(std::span<const NativeBinary::Module> sources);

} // namespace nadir::compiler
