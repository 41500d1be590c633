// Tests of work on an emulated GPU.
#pragma once

#include "emulated_test.h"

#include <numeric>

/// A context on the first GPU, with the kernels of tests/blackbox/kernels/basic.cl.
struct Bench : zello::Session {
    template <class... Arguments>
    void launch(ze_command_list_handle_t list, const char *name, uint32_t items, ze_event_handle_t signal,
                Arguments... arguments) {
        auto module = modules.find(device);
        if (module == modules.end())
            module = modules.emplace(device, createModule("basic")).first;
        const auto kernel = zello::createKernel(module->second, name, arguments...);
        const ze_group_count_t groups = zello::divideIntoGroups(kernel, items);
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, 0, nullptr));
    }

    template <class T>
    zello::Buffer<T> zeros(ze_memory_type_t type, size_t count) const {
        auto memory = allocate<T>(type, count);
        const char zero = 0;
        CHECK(zeCommandListAppendMemoryFill(createImmediateList(Group::CopyOnly, synchronous), memory.get(),
                                            &zero, 1, count * sizeof(T), nullptr, 0, nullptr));
        return memory;
    }

    template <class T>
    std::vector<T> read(const T *from, size_t count) const {
        std::vector<T> values(count);
        CHECK(zeCommandListAppendMemoryCopy(createImmediateList(Group::CopyOnly, synchronous), values.data(),
                                            from, count * sizeof(T), nullptr, 0, nullptr));
        return values;
    }

    std::map<ze_device_handle_t, zello::Owned<ze_module_handle_t>> modules;
};
