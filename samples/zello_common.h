// What every sample starts with: options, the first driver's devices, a context and a queue group.
#pragma once

#include "zello_system.h"

#include <level_zero/ze_api.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <memory>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

/// Makes a Level Zero call, and throws if it fails.
#define CHECK(call) zello::check(call, #call)
/// A function that is newer than the loader.
#define DRIVER_FUNCTION(driver, name) reinterpret_cast<decltype(&(name))>(zello::findFunction(driver, #name))

namespace zello {

inline constexpr uint64_t forever = UINT64_MAX;

struct Options {
    /// -v: say more.
    bool verbose = false;
    /// -s: use synchronous queues.
    bool synchronous = false;

    ze_command_queue_mode_t mode() const {
        return synchronous ? ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS : ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
    }
};

/// A function that old loaders lack, or null.
template <class Function>
Function *findInLoader(const char *name) {
    return reinterpret_cast<Function *>(findSymbol(name));
}

/// Whom check() asks for the reason of a failure.
inline ze_driver_handle_t currentDriver = nullptr;

inline void check(ze_result_t result, const char *call) {
    if (result == ZE_RESULT_SUCCESS)
        return;
    std::ostringstream message;
    message << call << " failed with 0x" << std::hex << result;
    const auto describe =
        findInLoader<decltype(zeDriverGetLastErrorDescription)>("zeDriverGetLastErrorDescription");
    if (const char *reason = nullptr; describe != nullptr && currentDriver != nullptr &&
                                      describe(currentDriver, &reason) == ZE_RESULT_SUCCESS &&
                                      *reason != '\0')
        message << "\n  " << reason;
    else if (result == ZE_RESULT_ERROR_UNINITIALIZED)
        message << "\n  The loader found no driver. " << driverHint;
    throw std::runtime_error(message.str());
}

inline void *findFunction(ze_driver_handle_t driver, const char *name) {
    void *address = nullptr;
    CHECK(zeDriverGetExtensionFunctionAddress(driver, name, &address));
    return address;
}

inline void require(bool condition, const std::string &expectation) {
    if (!condition)
        throw std::runtime_error("expected " + expectation);
}

/// Count, then fill: `query(owner, &count, items)`. Each item starts as `blank`.
template <class Item, class Owner>
std::vector<Item> enumerate(ze_result_t (*query)(Owner, uint32_t *, Item *), Owner owner, Item blank = {}) {
    uint32_t count = 0;
    CHECK(query(owner, &count, nullptr));
    std::vector<Item> items(count, blank);
    CHECK(query(owner, &count, items.data()));
    return items;
}

/// The sub-devices that have none of their own, at any depth; or the device itself.
inline std::vector<ze_device_handle_t> leavesOf(ze_device_handle_t device) {
    std::vector<ze_device_handle_t> leaves;
    for (auto *part : enumerate(zeDeviceGetSubDevices, device))
        for (auto *leaf : leavesOf(part))
            leaves.push_back(leaf);
    return leaves.empty() ? std::vector{device} : leaves;
}

/// A handle that is destroyed with its owner.
template <class Handle>
class Owned {
public:
    explicit Owned(ze_result_t (*destroy)(Handle)) : destroy_(destroy) {}
    Owned(Owned &&other) noexcept
        : destroy_(other.destroy_), handle_(std::exchange(other.handle_, nullptr)) {}
    Owned &operator=(Owned &&) = delete;
    ~Owned() {
        if (handle_ != nullptr)
            destroy_(handle_);
    }

    operator Handle() const { return handle_; }
    /// For the call that creates it, and for calls that take an array of one.
    Handle *address() { return &handle_; }

private:
    ze_result_t (*destroy_)(Handle);
    Handle handle_ = nullptr;
};

/// Memory that is freed with its owner.
template <class T>
using Buffer = std::unique_ptr<T[], std::function<void(T *)>>;

/// A module that the build has put in `kernels/`, beside this program.
inline std::string readSpirv(const std::string &name) {
    const auto path = programPath().parent_path() / "kernels" / (name + ".spv");
    const std::ifstream file(path, std::ios::binary);
    require(file.is_open(), "a module at " + path.string());
    return (std::ostringstream() << file.rdbuf()).str();
}

enum class Group : uint8_t { Compute, CopyOnly };

/// The first driver, its devices and a context. Everything is made on `device`, at first the first.
class Session {
public:
    Session() {
        CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
        uint32_t count = 1;
        CHECK(zeDriverGet(&count, &driver));
        currentDriver = driver;
        devices = enumerate(zeDeviceGet, driver);
        require(!devices.empty(), "the driver to have a device");
        device = devices.front();
        const ze_context_desc_t desc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
        CHECK(zeContextCreate(driver, &desc, context.address()));
    }

    /// A device without a copy-only group copies in its compute group.
    uint32_t ordinal(Group wanted) const {
        const auto groups = enumerate(zeDeviceGetCommandQueueGroupProperties, device,
                                      {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
        for (const Group kind : {wanted, Group::Compute}) {
            for (uint32_t i = 0; i < groups.size(); ++i) {
                const bool computes = (groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0;
                const bool copies = (groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY) != 0;
                if (kind == Group::Compute ? computes : copies && !computes)
                    return i;
            }
        }
        throw std::runtime_error("the device has no compute queue group");
    }

    Owned<ze_command_queue_handle_t> createQueue(Group group, ze_command_queue_mode_t mode) const {
        const ze_command_queue_desc_t desc = describeQueue(group, mode);
        Owned queue(zeCommandQueueDestroy);
        CHECK(zeCommandQueueCreate(context, device, &desc, queue.address()));
        return queue;
    }

    Owned<ze_command_list_handle_t> createList(Group group) const {
        const ze_command_list_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                          .commandQueueGroupOrdinal = ordinal(group)};
        Owned list(zeCommandListDestroy);
        CHECK(zeCommandListCreate(context, device, &desc, list.address()));
        return list;
    }

    Owned<ze_command_list_handle_t> createImmediateList(Group group, ze_command_queue_mode_t mode) const {
        const ze_command_queue_desc_t desc = describeQueue(group, mode);
        Owned list(zeCommandListDestroy);
        CHECK(zeCommandListCreateImmediate(context, device, &desc, list.address()));
        return list;
    }

    Owned<ze_event_pool_handle_t> createEventPool(uint32_t count, ze_event_pool_flags_t flags = 0) const {
        const ze_event_pool_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                        .flags = flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                        .count = count};
        Owned pool(zeEventPoolDestroy);
        CHECK(zeEventPoolCreate(context, &desc, 0, nullptr, pool.address()));
        return pool;
    }

    Owned<ze_module_handle_t> createModule(const std::string &name, const char *flags = "") const {
        const std::string spirv = readSpirv(name);
        const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                    .inputSize = spirv.size(),
                                    .pInputModule = reinterpret_cast<const uint8_t *>(spirv.data()),
                                    .pBuildFlags = flags};
        Owned module(zeModuleDestroy);
        CHECK(zeModuleCreate(context, device, &desc, module.address(), nullptr));
        return module;
    }

    template <class T>
    Buffer<T> allocate(ze_memory_type_t type, size_t count) const {
        const ze_device_mem_alloc_desc_t onDevice{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
        const ze_host_mem_alloc_desc_t onHost{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
        const size_t bytes = count * sizeof(T);
        void *memory = nullptr;
        if (type == ZE_MEMORY_TYPE_HOST)
            CHECK(zeMemAllocHost(context, &onHost, bytes, alignof(T), &memory));
        else if (type == ZE_MEMORY_TYPE_DEVICE)
            CHECK(zeMemAllocDevice(context, &onDevice, bytes, alignof(T), device, &memory));
        else
            CHECK(zeMemAllocShared(context, &onDevice, &onHost, bytes, alignof(T), device, &memory));
        return {static_cast<T *>(memory), [this](T *start) { zeMemFree(context, start); }};
    }

    ze_driver_handle_t driver = nullptr;
    std::vector<ze_device_handle_t> devices;
    ze_device_handle_t device = nullptr;
    Owned<ze_context_handle_t> context{zeContextDestroy};

private:
    ze_command_queue_desc_t describeQueue(Group group, ze_command_queue_mode_t mode) const {
        return {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = ordinal(group), .mode = mode};
    }
};

inline Owned<ze_event_handle_t> createEvent(ze_event_pool_handle_t pool, uint32_t index) {
    const ze_event_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                               .index = index,
                               .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                               .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    Owned event(zeEventDestroy);
    CHECK(zeEventCreate(pool, &desc, event.address()));
    return event;
}

/// A kernel with its first arguments set.
template <class... Arguments>
Owned<ze_kernel_handle_t> createKernel(ze_module_handle_t module, const char *name, Arguments... arguments) {
    const ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    Owned kernel(zeKernelDestroy);
    CHECK(zeKernelCreate(module, &desc, kernel.address()));
    [[maybe_unused]] uint32_t index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer is passed as any other value is.
    (CHECK(zeKernelSetArgumentValue(kernel, index++, sizeof(Arguments), &arguments)), ...);
    return kernel;
}

/// Gives the kernel the group size that the driver suggests for `items`, and returns the group count.
inline ze_group_count_t divideIntoGroups(ze_kernel_handle_t kernel, uint32_t items) {
    uint32_t x = 0;
    uint32_t y = 0;
    uint32_t z = 0;
    CHECK(zeKernelSuggestGroupSize(kernel, items, 1, 1, &x, &y, &z));
    CHECK(zeKernelSetGroupSize(kernel, x, y, z));
    return {items / x, 1, 1};
}

/// A sample's main(). The exit status is 0 if it passes, 1 if it throws and 2 for a wrong option.
inline int run(int count, char **values, void (*sample)(const Options &)) {
    const std::string_view path = values[0];
    const std::string_view name = path.substr(path.find_last_of("/\\") + 1);
    Options options;
    for (const std::string_view option : std::span(values + 1, values + count)) {
        if (option == "-v" || option == "--verbose") {
            options.verbose = true;
        } else if (option == "-s" || option == "--sync") {
            options.synchronous = true;
        } else {
            const bool asked = option == "-h" || option == "--help";
            if (!asked)
                std::cerr << name << ": unknown option " << std::quoted(option) << '\n';
            (asked ? std::cout : std::cerr) << "usage: " << name << " [-v|--verbose] [-s|--sync]\n";
            return asked ? 0 : 2;
        }
    }
    try {
        sample(options);
        std::cout << name << ": PASSED\n";
        return 0;
    } catch (const std::exception &error) {
        std::cerr << name << ": FAILED: " << error.what() << '\n';
        return 1;
    }
}

} // namespace zello
