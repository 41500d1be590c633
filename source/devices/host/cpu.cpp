#include "devices/host/cpu.h"

#include "base/settings.h"

#include <algorithm>
#include <cmath>

namespace nadir::host {
namespace {

using compiler::hostIsas;

/// A position in hostIsas. The checks include the operating system's support for the registers.
size_t bestIsa() {
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return 0;
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl");
    return avx512 ? 2 : 1;
}

} // namespace

const compiler::HostIsa &chooseIsa(std::string limit) {
    if (limit.empty())
        return hostIsas[bestIsa()];
    std::erase(limit, '-'); // "avx-512"
    std::array<std::string_view, hostIsas.size()> names;
    std::ranges::transform(hostIsas, names.begin(), &compiler::HostIsa::name);
    return hostIsas[std::min(bestIsa(), chooseSetting("NADIR_HOST_ISA", limit, names))];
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
