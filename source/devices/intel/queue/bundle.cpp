#include "devices/intel/queue/bundle.h"

namespace nadir::intel {

bool LaunchBundle::canHold(const backend::Operation &operation) {
    const auto *launch = std::get_if<backend::Launch>(&operation);
    if (launch == nullptr)
        return std::holds_alternative<backend::Marker>(operation);
    return !launch->isIndirect() && launch->groups() != 0 && !launch->cooperative && !needsResources(*launch);
}

size_t LaunchBundle::countWithinLoad(const ChannelGroup &group, std::span<const backend::Command> commands) {
    size_t count = 0;
    for (uint32_t load = 0; count < commands.size() && load < Channel::batchLoad; ++count)
        if (const auto *launch = std::get_if<backend::Launch>(&commands[count].operation))
            load += group.first().loadOf(*launch);
    return count;
}

LaunchBundle::LaunchBundle(const ChannelGroup &group, std::span<const backend::Command> commands)
    : channels_(group.channels().begin(), group.channels().end()), barrier_(group) {
    constexpr size_t usualWords = 96;
    constexpr size_t usualStateBytes = 512;
    for (Channel *channel : channels_)
        subBatches_.push_back(
            channel->createSubBatch(commands.size() * usualWords, commands.size() * usualStateBytes));
    entries_.reserve(commands.size());

    // Nothing fails from here on, so the channels always go back to their rings.
    for (size_t tile = 0; tile < channels_.size(); ++tile)
        channels_[tile]->beginSubBatch(subBatches_[tile]);
    while (entries_.size() < commands.size() && hasRoom()) {
        const auto *launch = std::get_if<backend::Launch>(&commands[entries_.size()].operation);
        Entry &entry = entries_.emplace_back();
        if (launch == nullptr)
            continue;
        entry = {launch->program, launch->kernel, launch->groupSize, channels_[0]->loadOf(*launch)};
        load_ += entry.load;
        for (size_t tile = 0; tile < channels_.size(); ++tile)
            entry.sites[tile] = channels_[tile]->launch(*launch, nullptr, shareOf(tile));
        barrier_.emit();
    }
    barrier_.emitLast();
    for (Channel *channel : channels_)
        channel->endSubBatch();
}

bool LaunchBundle::hasRoom() const {
    return std::ranges::equal(
        channels_, subBatches_,
        [](Channel *channel, const Channel::SubBatch &subBatch) { return channel->hasRoomIn(subBatch); });
}

bool LaunchBundle::update(size_t index, const backend::Operation &operation) {
    Entry &entry = entries_[index];
    const auto *launch = std::get_if<backend::Launch>(&operation);
    if (launch == nullptr || launch->program != entry.program || launch->kernel != entry.kernel ||
        launch->groupSize != entry.groupSize)
        return false;
    const uint32_t load = channels_[0]->loadOf(*launch);
    load_ += load - std::exchange(entry.load, load);
    if (load_ >= 2 * Channel::batchLoad)
        return false;
    for (size_t tile = 0; tile < channels_.size(); ++tile)
        if (!channels_[tile]->rewriteLaunch(subBatches_[tile], entry.sites[tile], *launch, shareOf(tile)))
            return false;
    return true;
}

void LaunchBundle::call() const {
    for (size_t tile = 0; tile < channels_.size(); ++tile)
        channels_[tile]->call(subBatches_[tile], load_);
}

} // namespace nadir::intel
