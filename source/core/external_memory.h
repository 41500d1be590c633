// Memory that enters or leaves the process as a descriptor.
#pragma once

#include "core/context.h"

namespace nadir::core {

using CreateMemory = decltype(&backend::MemoryManager::createPhysical);

/// What the pNext chain of an allocation's descriptor asks to import, or to be made for export; null if it
/// asks for neither. A null `device` means host memory.
std::shared_ptr<backend::Physical> findExternalMemory(Context &context, Device *device, const void *chain,
                                                      size_t size, CreateMemory create);

/// The bytes of the descriptor that the chain asks to import, or 0.
size_t sizeOfImport(const void *chain);

/// Fills the ze_external_memory_export_fd_t of an output chain, if it has one.
void exportIfAsked(Context &context, Device *device, void *chain,
                   const std::function<std::shared_ptr<backend::Physical>()> &physical);

/// Tells that the application has asked for the address of `function`, which shows how it will share memory.
void noteLookUp(Driver &driver, std::string_view function);

} // namespace nadir::core
