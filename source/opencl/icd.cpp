// What the OpenCL loader finds: one exported function, and the table that each handle points to.

#include "base/lazy.h"
#include "opencl/kernel.h"
#include "opencl/memory.h"
#include "opencl/queue.h"
#include "opencl/sampler.h"
#include "opencl/thunk.h"

namespace nadir {
namespace {

cl_icd_dispatch icdTable;

} // namespace

const ze_handle_t dispatchTables{reinterpret_cast<decltype(ze_handle_t::pCore)>(&icdTable)};

namespace opencl {
namespace {

void *findFunction(const char *name);

void *findFunctionOf(Platform &, const char *name) {
    return findFunction(name);
}

struct AllEntryPoints : EntryPoints {
    AllEntryPoints() : EntryPoints{icdTable} {
        EntryPoints &entries = *this;
        for (const auto bind :
             {bindAbsentFeatures, bindBufferCommands, bindBuffers,  bindBuilds,        bindContexts,
              bindDeviceInfo,     bindDevices,        bindEvents,   bindImageCommands, bindImageFormats,
              bindImages,         bindKernelInfo,     bindKernels,  bindLaunches,      bindMappings,
              bindMemories,       bindPlatforms,      bindPointers, bindPrograms,      bindQueues,
              bindSamplers})
            bind(entries);
        BIND_AS(clGetExtensionFunctionAddress, findFunction);
        BIND_AS(clGetExtensionFunctionAddressForPlatform, findFunctionOf);
    }
};

void *findFunction(const char *name) {
    requirePointer(name, "func_name");
    for (const auto &[known, address] : perProcess<AllEntryPoints>().extensions)
        if (known == name)
            return address;
    return nullptr;
}

template <class T>
const Context *contextIf(const void *handle) {
    const T *object = T::find(handle);
    return object != nullptr ? &object->context() : nullptr;
}

} // namespace

const Context *contextBehind(const void *handle) noexcept {
    if (handle == nullptr)
        return nullptr;
    for (const auto find : {contextIf<Queue>, contextIf<Memory>, contextIf<Sampler>, contextIf<Program>,
                            contextIf<Kernel>, contextIf<Event>})
        if (const Context *context = find(handle))
            return context;
    return Context::find(handle);
}

} // namespace opencl
} // namespace nadir

[[gnu::visibility("default")]] void *clGetExtensionFunctionAddress(const char *name) {
    using namespace nadir::opencl;
    return Thunk<findFunction, "clGetExtensionFunctionAddress", void *(*)(const char *)>::call(name);
}
