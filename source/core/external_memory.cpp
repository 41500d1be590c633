#include "core/external_memory.h"

#include "base/structures.h"
#include "core/ipc_handle.h"
#include "entry_points.h"

#include <bit>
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

/// Null if there is none. Throws if its descriptor is a lease, which holds no memory.
const ze_external_memory_import_fd_t *importIn(const void *chain) {
    const auto *import =
        findInChain<const ze_external_memory_import_fd_t>(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
    if (import != nullptr && !os::Lease::labelOf(import->fd).empty())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "descriptor {} is from the IPC handle of an allocation that lies in a slab with others; open it "
             "with zeMemOpenIpcHandle, or allocate it with a ze_external_memory_export_desc_t",
             import->fd);
    return import;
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

/// The context that has the allocation or physical memory, or else it throws. MPICH asks through a context of
/// its own.
Context &exporterOf(const void *address, Context &given) {
    if (given.physicalMemories().find(address) != nullptr || given.allocations().find(address))
        return given;
    Context *owner = given.driver().contextHolding(address);
    if (owner == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "ptr is {}, which is in no allocation", address);
    return *owner;
}

/// Nothing but a lease tells the size and the type. Any other descriptor gives all of its file, as device
/// memory.
IpcHandle handleOfDescriptor(int descriptor) {
    if (const std::string label = os::Lease::labelOf(descriptor); label.size() == sizeof(IpcHandle)) {
        IpcHandle handle =
            IpcHandle::read(std::span(label).first<sizeof(IpcHandle)>(), IpcHandle::Kind::Memory);
        handle.descriptor = descriptor;
        return handle;
    }
    const auto [reference, size] = os::SharedMemory::describe(descriptor);
    return {.descriptor = descriptor,
            .kind = IpcHandle::Kind::Memory,
            .flags = ZE_MEMORY_TYPE_DEVICE,
            .reference = reference,
            .amount = size};
}

/// It need not be open any more.
int descriptorIn(const ze_ipc_mem_handle_t &handle) {
    const auto bare = IpcHandle::bareDescriptorIn(handle.data);
    return bare ? *bare : IpcHandle::read(handle.data, IpcHandle::Kind::Memory).descriptor;
}

} // namespace

// MPICH asks for this function when it starts. It then maps the descriptor of any device allocation, or gives
// it to the kernel driver, and neither works with a lease.
void noteLookUp(Driver &driver, std::string_view function) {
    if (function == "zexMemGetIpcHandles" && driver.backend().features().sharing)
        driver.backend().memory().stopPooling();
}

std::shared_ptr<backend::Physical> findExternalMemory(Context &context, Device *device, const void *chain,
                                                      size_t size, CreateMemory create) {
    refuseInChain(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_WIN32, "import of Win32 handles");
    if (findInChain<const void>(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC) != nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "only zeMemAllocHost maps system memory");
    refuseFabricHandles(chain);
    backend::MemoryManager &manager = context.driver().backend().memory();
    if (const auto *import = importIn(chain)) {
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

size_t sizeOfImport(const void *chain) {
    const auto *import = importIn(chain);
    return import != nullptr ? os::SharedMemory::describe(import->fd).second : 0;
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

void zeMemGetIpcHandle(Context &given, const void *address, ze_ipc_mem_handle_t &result) {
    Context &context = exporterOf(address, given);
    const PhysicalMemory *physical = context.physicalMemories().find(address);
    const Allocation allocation =
        physical != nullptr ? physical->allocation() : context.allocations().require(address, "ptr");
    const auto backing =
        physical != nullptr ? backend::Block::Backing{physical->physical()} : context.share(allocation);
    os::SharedMemory &memory = backing.physical->shared();
    IpcHandle handle{.kind = IpcHandle::Kind::Memory,
                     .flags = static_cast<uint32_t>(allocation.type),
                     .reference = memory.reference(),
                     .position = backing.offset,
                     .amount = allocation.size,
                     .lease = backing.lease ? backing.lease->name() : 0};
    const auto label = std::bit_cast<std::array<char, os::Lease::mostLabelBytes>>(handle);
    handle.descriptor = backing.lease ? backing.lease->lend({label.data(), label.size()}) : memory.lend();
    handle.write(result.data);
}

// Intel's driver spreads a card's allocation over its tiles, with a handle for each. Here it lies on one.
void zexMemGetIpcHandles(Context &context, const void *address, uint32_t &count,
                         ze_ipc_mem_handle_t *handles) {
    exporterOf(address, context);
    enumerate(count, handles, std::array{address}, [&](ze_ipc_mem_handle_t &slot, const void *each) {
        core::zeMemGetIpcHandle(context, each, slot);
    });
}

void zeMemGetIpcHandleWithProperties(Context &context, const void *address, void *chain,
                                     ze_ipc_mem_handle_t &result) {
    refuseFabricHandles(chain);
    core::zeMemGetIpcHandle(context, address, result);
}

void zeMemGetIpcHandleFromFileDescriptorExp(Context &, uint64_t number, ze_ipc_mem_handle_t &result) {
    if (number > INT_MAX)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is not an open descriptor", number);
    handleOfDescriptor(static_cast<int>(number)).write(result.data);
}

void zeMemGetFileDescriptorFromIpcHandleExp(Context &, ze_ipc_mem_handle_t handle, uint64_t &number) {
    number = static_cast<uint64_t>(descriptorIn(handle));
}

// A handle holds nothing of its own: its descriptor is the allocation's, and goes with that.
void zeMemPutIpcHandle(Context &, ze_ipc_mem_handle_t handle) {
    descriptorIn(handle);
}

void zeMemOpenIpcHandle(Context &context, Device &device, ze_ipc_mem_handle_t bytes, ze_ipc_memory_flags_t,
                        void *&address) {
    context.requireMember(device);
    const auto bare = IpcHandle::bareDescriptorIn(bytes.data);
    const IpcHandle handle =
        bare ? handleOfDescriptor(*bare) : IpcHandle::read(bytes.data, IpcHandle::Kind::Memory);
    const bool onHost = handle.flags == ZE_MEMORY_TYPE_HOST;
    backend::MemoryManager &manager = context.driver().backend().memory();
    address = context.allocations().add(openBlock(manager, onHost ? nullptr : &device.adapter(), handle),
                                        {.size = handle.amount,
                                         .type = onHost ? ZE_MEMORY_TYPE_HOST : ZE_MEMORY_TYPE_DEVICE,
                                         .device = onHost ? nullptr : &device,
                                         .opened = true});
}

void zexMemOpenIpcHandles(Context &context, Device &device, uint32_t count, ze_ipc_mem_handle_t *handles,
                          ze_ipc_memory_flags_t flags, void *&address) {
    if (count != 1)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "count is {}, but each of Nadir's allocations has one IPC handle", count);
    core::zeMemOpenIpcHandle(context, device, handles[0], flags, address);
}

void zeMemCloseIpcHandle(Context &context, const void *address) {
    context.free(address, true, Context::FreeMode::Deferred);
}

} // namespace nadir::core
