#pragma once

#include "compiler/host_isa.h"
#include "devices/host/partition.h"
#include "os_interface/machine.h"

namespace nadir::host {

/// The CPU, as far as this process may use it, or a partition of that.
struct Cpu {
    os::Processor processor;
    const compiler::HostIsa &isa;
    /// How many threads run one launch.
    unsigned threads;
    uint64_t memoryBytes;

    /// Of the last level.
    uint64_t cacheBytes() const {
        return processor.cacheBytes.empty() ? UINT64_MAX : processor.cacheBytes.front();
    }
};

/// `limit` is NADIR_HOST_ISA: the most capable instruction set to use, or empty.
const compiler::HostIsa &chooseIsa(std::string limit);

Cpu findCpu(const compiler::HostIsa &isa);
Cpu partOf(const Cpu &whole, const Partition &partition);

/// One thread for each CPU of the affinity mask, or fewer if the quota could not keep them busy.
unsigned usefulThreads(const os::Processor &processor);

} // namespace nadir::host
