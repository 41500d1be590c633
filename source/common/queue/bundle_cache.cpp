#include "common/queue/bundle_cache.h"

#include <algorithm>
#include <cassert>

namespace nadir::backend {

BundleCache::Ranges::iterator BundleCache::rangeAround(size_t index) {
    const auto found = ranges_.lower_bound(index);
    return found != ranges_.end() && index - found->first < found->second.count ? found : ranges_.end();
}

BundleCache::Choice BundleCache::find(Encoder &encoder, const HardwareQueue::Tuning &tuning, size_t index,
                                      std::span<const Command> commands) {
    if (index >= seenEnd_) {
        seenEnd_ = index + commands.size();
        return {commands.size()};
    }
    const auto found = rangeAround(index);
    if (found == ranges_.end())
        return create(encoder, tuning, index, commands);

    Range &range = found->second;
    if (!range.bundle || found->first != index || range.count > commands.size())
        return {std::min(commands.size(), found->first + range.count - index)};
    const auto update = [&](size_t offset) {
        const Operation &operation = commands[offset].operation;
        return encoder.canBundle(operation) && encoder.updateBundle(*range.bundle, offset, operation);
    };
    if (!std::ranges::all_of(range.changed, update)) {
        ranges_.erase(found);
        return create(encoder, tuning, index, commands);
    }
    range.changed.clear();
    return {range.count, range.bundle.get()};
}

BundleCache::Choice BundleCache::create(Encoder &encoder, const HardwareQueue::Tuning &tuning, size_t index,
                                        std::span<const Command> commands) {
    size_t most = std::min(commands.size(), tuning.mostBundledCommands);
    if (const auto before = ranges_.lower_bound(index); before != ranges_.begin())
        most = std::min(most, std::prev(before)->first - index);
    size_t count = 0;
    while (count < most && encoder.canBundle(commands[count].operation))
        ++count;

    if (count < tuning.leastBundledCommands) {
        count = std::min(count + 1, most);
        ranges_.emplace(index, Range{count});
        return {count};
    }
    std::unique_ptr<Bundle> bundle = encoder.createBundle(commands.first(count));
    if (!bundle)
        return {count};
    assert(bundle->size() != 0 && bundle->size() <= count);
    const Choice choice{bundle->size(), bundle.get()};
    ranges_.emplace(index, Range{choice.count, std::move(bundle)});
    return choice;
}

void BundleCache::markChanged(size_t index) {
    const auto found = rangeAround(index);
    if (found == ranges_.end() || !found->second.bundle)
        return;
    std::vector<size_t> &changed = found->second.changed;
    const size_t offset = index - found->first;
    if (const auto place = std::ranges::lower_bound(changed, offset);
        place == changed.end() || *place != offset)
        changed.insert(place, offset);
}

} // namespace nadir::backend
