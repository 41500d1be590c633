#include "os_interface/machine.h"

#include "os_interface/topology.h"
#include "os_interface/windows/processors.h"
#include "os_interface/windows/system.h"

#include <algorithm>
#include <array>
#include <map>

namespace nadir::os {
namespace {

using Relation = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;

/// `visit(relation, its number)`, for each core, cache or node.
template <class Visit>
void forEachRelation(LOGICAL_PROCESSOR_RELATIONSHIP kind, Visit visit) {
    DWORD bytes = 0;
    GetLogicalProcessorInformationEx(kind, nullptr, &bytes);
    // The last one may be shorter than the structure.
    std::vector<std::byte> buffer(bytes + sizeof(Relation));
    if (GetLogicalProcessorInformationEx(kind, reinterpret_cast<Relation *>(buffer.data()), &bytes) == 0)
        return;
    unsigned number = 0;
    for (size_t offset = 0; offset < bytes;) {
        const auto &relation = *reinterpret_cast<const Relation *>(&buffer[offset]);
        visit(relation, number++);
        offset += relation.Size;
    }
}

bool holds(const GROUP_AFFINITY &set, unsigned cpu) {
    return set.Group == cpu / cpusPerGroup && (set.Mask >> cpu % cpusPerGroup & 1) != 0;
}

std::vector<unsigned> findCpus() {
    const WORD groups = GetActiveProcessorGroupCount();
    DWORD_PTR allowed = 0;
    DWORD_PTR present = 0;
    // The mask tells of one group only.
    const bool isMasked =
        groups == 1 && GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) != 0 && allowed != 0;
    std::vector<unsigned> cpus;
    for (WORD group = 0; group < groups; ++group)
        for (unsigned cpu = 0; cpu < (isMasked ? cpusPerGroup : GetActiveProcessorCount(group)); ++cpu)
            if (!isMasked || (allowed >> cpu & 1) != 0)
                cpus.push_back(group * cpusPerGroup + cpu);
    return cpus;
}

/// Zeros if it is not there.
template <class Value>
Value readRegistry(const wchar_t *key, const wchar_t *name, DWORD type) {
    Value value{};
    DWORD bytes = sizeof value;
    return RegGetValueW(HKEY_LOCAL_MACHINE, key, name, type, nullptr, &value, &bytes) == ERROR_SUCCESS
               ? value
               : Value{};
}

std::string readRegistryText(const wchar_t *key, const wchar_t *name) {
    return std::string(trim(toUtf8(readRegistry<std::array<wchar_t, 256>>(key, name, RRF_RT_REG_SZ).data())));
}

} // namespace

Processor describeProcessor() {
    const wchar_t *key = LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)";
    Processor processor{.vendor = readRegistryText(key, L"VendorIdentifier"),
                        .model = readRegistryText(key, L"ProcessorNameString"),
                        .machineId = readRegistryText(LR"(SOFTWARE\Microsoft\Cryptography)", L"MachineGuid"),
                        .maxClockMhz = readRegistry<uint32_t>(key, L"~MHz", RRF_RT_REG_DWORD),
                        .cpus = findCpus()};
    std::map<unsigned, uint64_t, std::greater<>> bytesByLevel;
    forEachRelation(RelationCache, [&](const Relation &relation, unsigned) {
        if (relation.Cache.Type != CacheInstruction &&
            holds(relation.Cache.GroupMask, processor.cpus.front()))
            bytesByLevel[relation.Cache.Level] = relation.Cache.CacheSize;
    });
    for (const auto &[level, bytes] : bytesByLevel)
        processor.cacheBytes.push_back(bytes);
    return processor;
}

SystemMemory readSystemMemory() {
    MEMORYSTATUSEX status{.dwLength = sizeof(MEMORYSTATUSEX)};
    if (GlobalMemoryStatusEx(&status) == 0)
        failSystem("read", "the size of memory");
    return {status.ullTotalPhys, status.ullTotalPhys, status.ullAvailPhys};
}

std::vector<Place> locateCpus(std::span<const unsigned> cpus, const std::filesystem::path &) {
    std::vector<Place> places;
    for (const unsigned cpu : cpus)
        places.push_back({.core = cpu, .cpu = cpu});
    const auto assign = [&](const GROUP_AFFINITY &set, unsigned Place::*member, unsigned number) {
        for (Place &place : places)
            if (holds(set, place.cpu))
                place.*member = number;
    };
    forEachRelation(RelationProcessorCore, [&](const Relation &relation, unsigned number) {
        assign(relation.Processor.GroupMask[0], &Place::core, number);
    });
    forEachRelation(RelationNumaNode, [&](const Relation &relation, unsigned) {
        assign(relation.NumaNode.GroupMask, &Place::node, relation.NumaNode.NodeNumber);
    });
    forEachRelation(RelationCache, [&](const Relation &relation, unsigned number) {
        if (relation.Cache.Level == 3)
            assign(relation.Cache.GroupMask, &Place::cache, number);
    });
    std::ranges::sort(places);
    return places;
}

} // namespace nadir::os
