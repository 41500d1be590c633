// gdi32.dll's D3DKMT functions. The offsets and sizes are those of Microsoft's public d3dkmthk.h on x86-64.

#include "escape.h"

#include <algorithm>
#include <cstdio>

namespace kmd {
namespace {

constexpr uint32_t deviceRemoved = 0xC00002B6;

struct Opened {
    Gpu *gpu;
    uint32_t resets;
    /// For a device, its adapter's handle.
    uint32_t parent;

    bool isAlive() const { return gpu->isPresent && gpu->resets == resets; }
};

std::map<uint32_t, Opened> &handles() {
    static auto *const all = new std::map<uint32_t, Opened>;
    return *all;
}

uint32_t openHandle(Gpu &gpu, uint32_t parent = 0) {
    static uint32_t last = 0x40000000;
    handles()[last += 0x40] = {&gpu, gpu.resets, parent};
    return last;
}

const Opened &lookUp(uint32_t handle, uint32_t parent = 0) {
    const auto found = handles().find(handle);
    require(found != handles().end() && found->second.parent == parent, "a handle is open, and of its kind");
    return found->second;
}

Gpu *findByLuid(Machine &machine, void *structure, size_t offset) {
    const auto found = std::ranges::find_if(machine.gpus, [&](const Gpu &gpu) {
        return gpu.isPresent && at(structure, offset) == gpu.luid && at(structure, offset + 4) == 0;
    });
    return found != machine.gpus.end() ? &*found : nullptr;
}

template <class Body>
uint32_t enter(Body body) noexcept {
    Machine &machine = *emulatedMachine();
    const std::lock_guard lock(machine.mutex);
    try {
        return body(machine);
    } catch (const std::exception &breach) {
        std::fprintf(stderr, "emulated KMD: a broken rule: %s\n", breach.what());
        machine.complaints.emplace_back(breach.what());
        return invalidParameter;
    }
}

uint32_t describeNode(void *data) {
    constexpr std::array<std::pair<uint32_t, const wchar_t *>, 4> nodes{
        {{1, L""}, {2, L""}, {6, L""}, {0, L"Compute"}}};
    if (at(data, 0) >= nodes.size())
        return invalidParameter;
    at(data, 4) = nodes[at(data, 0)].first;
    lstrcpyW(&at<wchar_t>(data, 8), nodes[at(data, 0)].second);
    return 0;
}

uint32_t describe(const Gpu &gpu, uint32_t type, void *data, uint32_t bytes) {
    const std::map<uint32_t, uint32_t> sizes{{3, 24}, {6, 12}, {15, 4}, {25, 78}, {31, 28}, {61, 56}};
    require(sizes.contains(type) && sizes.at(type) == bytes,
            "a query has a known type, and that type's size");
    const auto put = [&](size_t offset, const Words &words) { std::ranges::copy(words, &at(data, offset)); };
    if (type == 3)
        at<uint64_t>(data, 0) = gpu.dedicatedBytes;
    if (type == 6)
        put(0, {gpu.bus, gpu.slot, 0});
    if (type == 15)
        put(0, {gpu.typeFlags});
    if (type == 31)
        put(4, {gpu.vendor, gpu.device, gpu.vendor, 0x1100, gpu.revision, 1});
    if (type == 61)
        at<uint64_t>(data, 16) = gpu.values.at({Frequency, 17, 0}).words[0] * uint64_t{1'000'000};
    return type == 25 ? describeNode(data) : 0;
}

uint32_t count(const Gpu &gpu, void *query) {
    const uint32_t type = at(query, 0);
    const uint32_t number = at(query, 800);
    if (type == 0) {
        at(query, 24) = gpu.residentBytes.size();
        at(query, 28) = Process{}.runningTime.size();
        return 0;
    }
    if (type == 3) {
        at<uint64_t>(query, 40) = gpu.residentBytes.at(number);
        at(query, 64) = number == 1;
        return 0;
    }
    require(type == 2 || type == 4 || type == 6, "the type of statistics is known");
    const auto process = gpu.processes.find(GetProcessId(at<HANDLE>(query, 16)));
    if (process == gpu.processes.end())
        return invalidParameter;
    if (type != 2)
        at<uint64_t>(query, 24) =
            type == 4 ? process->second.committedBytes.at(number) : process->second.runningTime.at(number);
    return 0;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): Windows names them.
extern "C" {

uint32_t D3DKMTEnumAdapters2(void *list) {
    return enter([&](Machine &machine) {
        void *adapters = at<void *>(list, 8);
        // The first answer is a limit, not the number.
        constexpr uint32_t room = 16;
        require(adapters == nullptr || at(list, 0) >= room, "the list has the room that was asked for");
        at(list, 0) = adapters == nullptr ? room : 0;
        for (Gpu &gpu : machine.gpus) {
            if (adapters == nullptr || !gpu.isPresent)
                continue;
            std::ranges::copy(Words{openHandle(gpu), gpu.luid, 0, 1, 0},
                              &at(adapters, size_t{20} * at(list, 0)++));
        }
        return 0U;
    });
}

uint32_t D3DKMTOpenAdapterFromLuid(void *request) {
    return enter([&](Machine &machine) {
        Gpu *gpu = findByLuid(machine, request, 0);
        at(request, 8) = gpu != nullptr ? openHandle(*gpu) : 0;
        return gpu != nullptr ? 0 : invalidParameter;
    });
}

uint32_t D3DKMTCloseAdapter(void *request) {
    return enter([&](Machine &) {
        lookUp(at(request, 0));
        handles().erase(at(request, 0));
        return 0U;
    });
}

uint32_t D3DKMTCreateDevice(void *request) {
    return enter([&](Machine &) {
        const Opened &adapter = lookUp(at(request, 0));
        if (!adapter.isAlive())
            return deviceRemoved;
        std::memset(&at(request, 16), 0, 48);
        at(request, 12) = openHandle(*adapter.gpu, at(request, 0));
        return 0U;
    });
}

uint32_t D3DKMTDestroyDevice(void *request) {
    return enter([&](Machine &) {
        require(handles().erase(at(request, 0)) != 0, "a device is destroyed once");
        return 0U;
    });
}

uint32_t D3DKMTQueryAdapterInfo(void *request) {
    return enter([&](Machine &) {
        const Opened &adapter = lookUp(at(request, 0));
        return adapter.isAlive()
                   ? describe(*adapter.gpu, at(request, 4), at<void *>(request, 8), at(request, 16))
                   : deviceRemoved;
    });
}

uint32_t D3DKMTQueryStatistics(void *query) {
    return enter([&](Machine &machine) {
        const Gpu *gpu = findByLuid(machine, query, 4);
        if (machine.statisticsStatus != 0)
            return machine.statisticsStatus;
        std::memset(&at(query, 24), 0, 776);
        return gpu != nullptr ? count(*gpu, query) : invalidParameter;
    });
}

uint32_t D3DKMTEscape(void *request) {
    return enter([&](Machine &machine) {
        const Opened &device = lookUp(at(request, 4), at(request, 0));
        require(device.gpu->vendor == 0x8086, "only Intel's kernel driver gets Intel's escapes");
        require(at(request, 8) == 0 && at(request, 12) == 0,
                "an escape is private, and does not stop the GPU");
        return device.isAlive() ? runEscape(machine, *device.gpu, at<void *>(request, 16), at(request, 24))
                                : deviceRemoved;
    });
}
}
// NOLINTEND(readability-identifier-naming)

} // namespace kmd
