// What the host back end has only on some operating systems. Each has its own definitions, of launch.h too.
#pragma once

#include "backend/adapter.h"
#include "base/settings.h"
#include "devices/host/cpu.h"
#include "devices/host/metrics/code_map.h"
#include "devices/host/metrics/roster.h"

namespace nadir::host {

backend::Backend::Features systemFeatures();

/// Adds the properties of those features.
void describeSystem(const Cpu &cpu, backend::Description &description);

using Builder = std::function<std::shared_ptr<const backend::Program>(const backend::ProgramSource &)>;
/// The arguments must outlive it.
Builder makeBuilder(const Settings &settings, const compiler::HostIsa &isa, CodeMap &code);

backend::Translation translateSource(const Settings &settings, const backend::ProgramInput &input,
                                     std::span<const backend::Header> headers);

std::vector<std::unique_ptr<backend::MetricSource>> makeMetricSources(const Rosters &rosters, CodeMap &code);

} // namespace nadir::host
