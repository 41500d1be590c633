// IPC handles, through the loader. An input says which bits of a sound handle to turn over.

#include "common/sync/notifier.h"
#include "core/ipc_handle.h"
#include "fuzz/targets.h"
#include "os_interface/linux/descriptor.h"
#include "zello_common.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace nadir::fuzz {
namespace {

struct Exporter : zello::Session {
    Exporter() {
        CHECK(zeMemGetIpcHandle(context, memory.get(), &ofMemory));
        CHECK(zeEventPoolGetIpcHandle(pool, &ofPool));
        const ze_event_counter_based_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
                                                 .flags = ZE_EVENT_COUNTER_BASED_FLAG_IPC};
        CHECK(zeEventCounterBasedCreate(context, device, &desc, counter.address()));
        CHECK(zeEventCounterBasedGetIpcHandle(counter, &ofCounter));
    }

    zello::Buffer<char> memory = allocate<char>(ZE_MEMORY_TYPE_HOST, 10'000);
    zello::Owned<ze_event_pool_handle_t> pool = createEventPool(3, ZE_EVENT_POOL_FLAG_IPC);
    zello::Owned<ze_event_handle_t> counter{zeEventDestroy};
    ze_ipc_mem_handle_t ofMemory{};
    ze_ipc_event_pool_handle_t ofPool{};
    ze_ipc_event_counter_based_handle_t ofCounter{};
};

template <class Handle>
Handle changed(Handle handle, std::string_view bits) {
    auto fields = std::bit_cast<std::array<char, sizeof handle>>(handle);
    for (size_t i = 0; i < std::min(bits.size(), fields.size()); ++i)
        fields[i] = static_cast<char>(fields[i] ^ bits[i]);
    // It names this process or none, never a bystander.
    auto parsed = std::bit_cast<core::IpcHandle>(fields);
    if (parsed.reference.process != static_cast<uint32_t>(getpid()))
        parsed.reference.process |= 1U << 30;
    return std::bit_cast<Handle>(parsed);
}

void requireOpened(ze_result_t result) {
    expect(result != ZE_RESULT_ERROR_UNKNOWN, "a refusal has a cause");
    if (result != ZE_RESULT_SUCCESS)
        fail(result, "the handle is refused");
}

/// A handle that holds only the descriptor of a new file, which lives as long as the result.
template <class Handle>
std::pair<Handle, os::Descriptor> bareHandleOf(std::string_view contents, int seals) {
    os::Descriptor file(memfd_create("fuzz", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    expect(std::cmp_equal(write(file.get(), contents.data(), contents.size()), contents.size()) &&
               fcntl(file.get(), F_ADD_SEALS, seals) == 0,
           "the file can be made");
    Handle handle{};
    const int descriptor = file.get();
    std::memcpy(handle.data, &descriptor, sizeof descriptor);
    return {handle, std::move(file)};
}

void openMemory(const Exporter &from, const ze_ipc_mem_handle_t &handle) {
    void *start = nullptr;
    requireOpened(zeMemOpenIpcHandle(from.context, from.device, handle, 0, &start));
    size_t size = 0;
    CHECK(zeMemGetAddressRange(from.context, start, nullptr, &size));
    expect(std::count(static_cast<char *>(start), static_cast<char *>(start) + size, 0) > 0,
           "all of it can be read");
    CHECK(zeMemCloseIpcHandle(from.context, start));
}

void openPool(const Exporter &from, const ze_ipc_event_pool_handle_t &handle) {
    zello::Owned pool(zeEventPoolCloseIpcHandle);
    requireOpened(zeEventPoolOpenIpcHandle(from.context, handle, pool.address()));
    for (ze_event_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}; desc.index < 100; ++desc.index)
        if (zello::Owned event(zeEventDestroy);
            zeEventCreate(pool, &desc, event.address()) == ZE_RESULT_SUCCESS)
            CHECK(zeEventHostSignal(event));
}

void openHandle(std::string_view input) {
    static const Exporter &from = *[] {
        setenv("NADIR_BACKENDS", "host", 1);
        return new Exporter;
    }();
    if (const size_t kind = choose(input, 5); kind == 0) {
        openMemory(from, changed(from.ofMemory, input));
    } else if (kind == 1) {
        openPool(from, changed(from.ofPool, input));
    } else if (kind == 3) {
        const ze_ipc_mem_handle_t label = changed(from.ofMemory, input);
        constexpr int ofLease = F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL;
        openMemory(from, bareHandleOf<ze_ipc_mem_handle_t>({label.data, sizeof label}, ofLease).first);
    } else if (kind == 4) {
        std::string pool(size_t{4} * 64, 0);
        expect(pread(std::bit_cast<core::IpcHandle>(from.ofPool).descriptor, pool.data(), pool.size(), 0) > 0,
               "the pool can be read");
        // Only the header: the notifier before it is trusted, as the other process may write to it at any
        // time.
        for (size_t i = 0; i < std::min(input.size(), size_t{64} - sizeof(backend::Notifier)); ++i)
            pool[sizeof(backend::Notifier) + i] =
                static_cast<char>(pool[sizeof(backend::Notifier) + i] ^ input[i]);
        openPool(from, bareHandleOf<ze_ipc_event_pool_handle_t>(pool, 0).first);
    } else {
        zello::Owned event(zeEventCounterBasedCloseIpcHandle);
        requireOpened(
            zeEventCounterBasedOpenIpcHandle(from.context, changed(from.ofCounter, input), event.address()));
        zeEventQueryStatus(event);
    }
}

} // namespace

std::vector<Target> ipcTargets() {
    return {{"ipc", openHandle, [] {
                 const std::string same(ZE_MAX_IPC_HANDLE_SIZE, 0);
                 return std::vector{chosen(0, same), chosen(1, same), chosen(2, same), chosen(3, same),
                                    chosen(4, same)};
             }}};
}

} // namespace nadir::fuzz
