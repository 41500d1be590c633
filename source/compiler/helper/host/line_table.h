#pragma once

#include "compiler/host_image.h"

#include <llvm/Object/ObjectFile.h>

namespace nadir::compiler {

/// Fills in the image's files and lines from the object's DWARF. `starts` says, by index, where in the image
/// its sections lie.
void readLineTable(const llvm::object::ObjectFile &object, const std::map<uint64_t, uint64_t> &starts,
                   HostImage &image);

} // namespace nadir::compiler
