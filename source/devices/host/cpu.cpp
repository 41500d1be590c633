#include "devices/host/cpu.h"

#include "base/settings.h"

#include <algorithm>
#include <cmath>

namespace nadir::host {

const compiler::HostIsa &chooseIsa(std::string limit) {
    using compiler::hostIsas;
    if (limit.empty())
        return hostIsas[compiler::bestHostIsa()];
    std::erase(limit, '-'); // "avx-512"
    std::array<std::string_view, hostIsas.size()> names;
    std::ranges::transform(hostIsas, names.begin(), &compiler::HostIsa::name);
    return hostIsas[std::min(compiler::bestHostIsa(), chooseSetting("NADIR_HOST_ISA", limit, names))];
}

unsigned usefulThreads(const os::Processor &processor) {
    const auto cpus = static_cast<double>(processor.cpus.size());
    return static_cast<unsigned>(std::min(cpus, std::ceil(processor.cpuQuota.value_or(cpus))));
}

Cpu findCpu(const compiler::HostIsa &isa) {
    os::Processor processor = os::describeProcessor();
    const unsigned threads = usefulThreads(processor);
    return {std::move(processor), isa, threads, os::readSystemMemory().usableBytes};
}

Cpu partOf(const Cpu &whole, const Partition &partition) {
    Cpu part = whole;
    part.processor.cpus = partition.cpus();
    part.threads = usefulThreads(part.processor);
    part.memoryBytes = static_cast<uint64_t>(static_cast<double>(whole.memoryBytes) * partition.share);
    return part;
}

} // namespace nadir::host
