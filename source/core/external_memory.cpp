#include "core/external_memory.h"

#include "base/structures.h"
#include "core/ipc_handle.h"
#include "entry_points.h"

#include <climits>

namespace nadir::core {
namespace {

using Kinds = ze_external_memory_type_flags_t ze_device_external_memory_properties_t::*;
constexpr Kinds imports = &ze_device_external_memory_properties_t::memoryAllocationImportTypes;
constexpr Kinds exports = &ze_device_external_memory_properties_t::memoryAllocationExportTypes;

void checkKinds(const Context &context, Device *device, ze_external_memory_type_flags_t wanted, Kinds kinds) {
    for (const Device *user : device != nullptr ? std::vector{device} : context.devices())
        if (const auto offered = user->description().externalMemory.*kinds; (wanted & ~offered) != 0)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
                 "the external memory flags are {:#x}, but the device {} only {:#x}", wanted,
                 kinds == imports ? "imports" : "exports", offered);
}

void refuseInChain(const void *chain, ze_structure_type_t stype, const char *what) {
    if (findInChain<const void>(chain, stype) != nullptr)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "Nadir has no {}", what);
}

void refuseFabricHandles(const void *chain) {
    const auto *type = findInChain<const ze_ipc_mem_handle_type_ext_desc_t>(
        chain, ZE_STRUCTURE_TYPE_IPC_MEM_HANDLE_TYPE_EXT_DESC);
    if (type != nullptr && (type->typeFlags & ~ZE_IPC_MEM_HANDLE_TYPE_FLAG_DEFAULT) != 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "typeFlags is {:#x}, but IPC handles work on one machine only", type->typeFlags);
}

/// A part of a slab that was opened by handle. Its owner does not use the range again while this lives.
class LeasedBlock final : public backend::Block {
public:
    LeasedBlock(std::shared_ptr<os::Lease> lease, std::shared_ptr<Block> block)
        : lease_(std::move(lease)), block_(std::move(block)) {}

    std::byte *data() const override { return block_->data(); }
    Backing share(const std::function<void()> &finishWork) override {
        Backing backing = block_->share(finishWork);
        backing.lease = lease_;
        return backing;
    }

private:
    const std::shared_ptr<os::Lease> lease_;
    const std::shared_ptr<Block> block_;
};

std::shared_ptr<backend::Block> openBlock(backend::MemoryManager &manager, backend::Adapter *device,
                                          const IpcHandle &handle) try {
    auto lease = handle.lease != 0 ? os::Lease::join(handle.reference.process, handle.lease) : nullptr;
    auto physical = manager.import(device, handle.open(handle.position, handle.amount));
    auto block = manager.place({std::move(physical), handle.position}, handle.amount, 0);
    return lease ? std::make_shared<LeasedBlock>(std::move(lease), std::move(block)) : block;
} catch (const Error &error) {
    if (handle.lease == 0 || error.code() != ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)
        throw;
    fail(error.code(),
         "the allocation lies in a slab with others, so it opens only with the right to trace process {}; "
         "allocate it there with a ze_external_memory_export_desc_t",
         handle.reference.process);
}

} // namespace

std::shared_ptr<backend::Physical> findExternalMemory(Context &context, Device *device, const void *chain,
                                                      size_t size, CreateMemory create) {
    refuseInChain(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_WIN32, "import of Win32 handles");
    if (findInChain<const void>(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC) != nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "only zeMemAllocHost maps system memory");
    refuseFabricHandles(chain);
    backend::MemoryManager &manager = context.driver().backend().memory();
    if (const auto *import = findInChain<const ze_external_memory_import_fd_t>(
            chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD)) {
        checkKinds(context, device, import->flags, imports);
        auto shared = os::SharedMemory::import(import->fd);
        if (size > shared->size())
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "size is {}, but descriptor {} has {} bytes", size, import->fd,
                 shared->size());
        return manager.import(adapterOf(device), std::move(shared));
    }
    if (const auto *wish = findInChain<const ze_external_memory_export_desc_t>(
            chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC)) {
        checkKinds(context, device, wish->flags, exports);
        return context.withRoom([&] { return (manager.*create)(adapterOf(device), size); });
    }
    return nullptr;
}

void exportIfAsked(Context &context, Device *device, void *chain,
                   const std::function<std::shared_ptr<backend::Physical>()> &physical) {
    refuseInChain(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_WIN32, "export of Win32 handles");
    if (auto *request =
            findInChain<ze_external_memory_export_fd_t>(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD)) {
        checkKinds(context, device, request->flags, exports);
        request->fd = physical()->shared().lend();
    }
}

void zeMemGetIpcHandle(Context &context, const void *address, ze_ipc_mem_handle_t &result) {
    const PhysicalMemory *physical = context.physicalMemories().find(address);
    const Allocation allocation =
        physical != nullptr ? physical->allocation() : context.allocations().require(address, "ptr");
    const auto backing =
        physical != nullptr ? backend::Block::Backing{physical->physical()} : context.share(allocation);
    IpcHandle handle = IpcHandle::to(backing.physical->shared(), IpcHandle::Kind::Memory);
    handle.flags = allocation.type;
    handle.position = backing.offset;
    handle.amount = allocation.size;
    if (backing.lease) {
        handle.descriptor = backing.lease->descriptor();
        handle.lease = backing.lease->name();
    }
    handle.write(result.data);
}

void zeMemGetIpcHandleWithProperties(Context &context, const void *address, void *chain,
                                     ze_ipc_mem_handle_t &result) {
    refuseFabricHandles(chain);
    core::zeMemGetIpcHandle(context, address, result);
}

void zeMemGetIpcHandleFromFileDescriptorExp(Context &, uint64_t number, ze_ipc_mem_handle_t &result) {
    if (number > INT_MAX)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is not an open descriptor", number);
    const auto [reference, size] = os::SharedMemory::describe(static_cast<int>(number));
    IpcHandle{.descriptor = reference.descriptor,
              .kind = IpcHandle::Kind::Memory,
              .flags = ZE_MEMORY_TYPE_DEVICE,
              .reference = reference,
              .amount = size}
        .write(result.data);
}

void zeMemGetFileDescriptorFromIpcHandleExp(Context &, ze_ipc_mem_handle_t handle, uint64_t &number) {
    number = static_cast<uint64_t>(IpcHandle::read(handle.data, IpcHandle::Kind::Memory).descriptor);
}

// A handle holds nothing of its own: its descriptor is the allocation's, and goes with that.
void zeMemPutIpcHandle(Context &, ze_ipc_mem_handle_t handle) {
    IpcHandle::read(handle.data, IpcHandle::Kind::Memory);
}

void zeMemOpenIpcHandle(Context &context, Device &device, ze_ipc_mem_handle_t bytes, ze_ipc_memory_flags_t,
                        void *&address) {
    context.requireMember(device);
    const IpcHandle handle = IpcHandle::read(bytes.data, IpcHandle::Kind::Memory);
    const bool onHost = handle.flags == ZE_MEMORY_TYPE_HOST;
    backend::MemoryManager &manager = context.driver().backend().memory();
    address = context.allocations().add(openBlock(manager, onHost ? nullptr : &device.adapter(), handle),
                                        {.size = handle.amount,
                                         .type = onHost ? ZE_MEMORY_TYPE_HOST : ZE_MEMORY_TYPE_DEVICE,
                                         .device = onHost ? nullptr : &device,
                                         .opened = true});
}

void zeMemCloseIpcHandle(Context &context, const void *address) {
    context.free(address, true, Context::FreeMode::Deferred);
}

} // namespace nadir::core
