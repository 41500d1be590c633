// Memory that enters or leaves the process as a descriptor.
#pragma once

#include "core/context.h"

namespace nadir::core {

using CreateMemory = decltype(&backend::MemoryManager::createPhysical);

/// What the pNext chain of an allocation's descriptor asks to import, or to be made for export; null if it
/// asks for neither. A null `device` means host memory.
std::shared_ptr<backend::Physical> findExternalMemory(Context &context, Device *device, const void *chain,
                                                      size_t size, CreateMemory create);

/// Fills the ze_external_memory_export_fd_t of an output chain, if it has one.
void exportIfAsked(Context &context, Device *device, void *chain,
                   const std::function<std::shared_ptr<backend::Physical>()> &physical);

} // namespace nadir::core
