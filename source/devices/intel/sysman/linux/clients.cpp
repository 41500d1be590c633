#include "devices/intel/sysman/linux/clients.h"

#include <unistd.h>

#include <set>

namespace nadir::intel {
namespace {

/// Sums a figure such as "total-" over the regions that are the GPU's memory.
uint64_t sumRegions(const os::DrmClient &client, std::string_view figure, bool discrete) {
    uint64_t bytes = 0;
    for (const auto &[key, value] : client.counters) {
        const std::string_view region =
            key.starts_with(figure) ? std::string_view(key).substr(figure.size()) : "";
        if (discrete ? region.starts_with("vram") || region.starts_with("local")
                     : region.starts_with("system") || region == "gtt")
            bytes += value;
    }
    return bytes;
}

} // namespace

zes_engine_type_flags_t engineTypeOf(EngineClass kind) {
    constexpr std::array<zes_engine_type_flags_t, engineClasses> types{
        ZES_ENGINE_TYPE_FLAG_RENDER, ZES_ENGINE_TYPE_FLAG_DMA, ZES_ENGINE_TYPE_FLAG_MEDIA,
        ZES_ENGINE_TYPE_FLAG_MEDIA, ZES_ENGINE_TYPE_FLAG_COMPUTE};
    return types[static_cast<size_t>(kind)];
}

void Clients::scan() {
    const bool asleep = card_.isAsleep();
    if (auto listed = card_.kernel().listClients(card_.folders())) {
        // The node through which this process only watches has nothing.
        std::erase_if(*listed, [&](const auto &each) {
            return static_cast<pid_t>(each.first.process) == getpid() && !card_.isUsed() &&
                   std::ranges::all_of(each.second.counters,
                                       [](const auto &count) { return count.second == 0; });
        });
        files_ = std::move(*listed);
        return;
    }
    std::map<os::OpenFile, os::DrmClient> files;
    for (const os::OpenFile &file : card_.findOpenFiles()) {
        if (card_.onlyWatches(file))
            continue;
        files[file] = asleep ? files_[file] : os::readDrmClient(file);
    }
    files_ = std::move(files);
}

std::vector<zes_process_state_t> Clients::processes() {
    const std::lock_guard lock(mutex_);
    scan();
    const Hardware &hardware = card_.hardware();
    std::vector<zes_process_state_t> processes;
    std::set<std::pair<uint32_t, uint64_t>> seen;
    for (const auto &[file, client] : files_) {
        if (processes.empty() || processes.back().processId != file.process)
            processes.push_back({.processId = file.process});
        if (!seen.emplace(file.process, client.id).second)
            continue;
        zes_process_state_t &process = processes.back();
        process.memSize += sumRegions(client, "total-", hardware.isDiscrete());
        process.sharedSize += sumRegions(client, "shared-", hardware.isDiscrete());
        for (size_t kind = 0; kind < engineClasses; ++kind)
            if (card_.kernel().busySeconds(client, static_cast<EngineClass>(kind), hardware) > 0)
                process.engines |= engineTypeOf(static_cast<EngineClass>(kind));
    }
    return processes;
}

std::array<double, engineClasses> Clients::busySeconds() {
    const std::lock_guard lock(mutex_);
    if (card_.isAsleep())
        return busySeconds_;
    scan();
    std::map<uint64_t, std::array<double, engineClasses>> now;
    for (const auto &[file, client] : files_) {
        const auto [entry, isNew] = now.try_emplace(client.id);
        for (size_t kind = 0; isNew && kind < engineClasses; ++kind) {
            // The kernel allows a client's counter to fall for a moment.
            const double before = counted_ ? (*counted_)[client.id][kind] : 0;
            entry->second[kind] = std::max(
                before, card_.kernel().busySeconds(client, static_cast<EngineClass>(kind), card_.hardware()));
            busySeconds_[kind] += counted_ ? entry->second[kind] - before : 0;
        }
    }
    counted_ = std::move(now);
    return busySeconds_;
}

} // namespace nadir::intel
