#include "devices/host/system.h"

#include "devices/host/kernels/kernel_features.h"
#include "devices/host/kernels/program.h"
#include "devices/host/metrics/sources.h"

namespace nadir::host {

backend::Backend::Features systemFeatures() {
    return {.images = true};
}

void describeSystem(const Cpu &cpu, backend::Description &description) {
    describeKernels(cpu, description);
    constexpr ze_external_memory_type_flags_t descriptors =
        ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD | ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
    description.externalMemory = {.memoryAllocationImportTypes = descriptors,
                                  .memoryAllocationExportTypes = descriptors,
                                  .imageImportTypes = descriptors,
                                  .imageExportTypes = descriptors};
    for (ze_command_queue_group_properties_t &group : description.queueGroups)
        group.flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_METRICS;
}

Builder makeBuilder(const Settings &settings, const compiler::HostIsa &isa, CodeMap &code) {
    const auto client = std::make_shared<compiler::Client>(settings, compiler::Client::installedTools());
    return [client, &isa, &code](const backend::ProgramSource &source) {
        return buildProgram(*client, isa, code, source);
    };
}

backend::Translation translateSource(const Settings &settings, const backend::ProgramInput &input,
                                     std::span<const backend::Header> headers) {
    return compiler::Client(settings, compiler::Client::installedTools()).translate(input, headers);
}

std::vector<std::unique_ptr<backend::MetricSource>> makeMetricSources(const Rosters &rosters, CodeMap &code) {
    std::vector<std::unique_ptr<backend::MetricSource>> sources;
    sources.push_back(makeCounterSource(rosters));
    sources.push_back(makeIpSamplingSource(rosters, code));
    return sources;
}

} // namespace nadir::host
