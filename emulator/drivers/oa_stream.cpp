#include "drivers/oa_stream.h"

#include <algorithm>

namespace nadir::emulator {

Reply OaStream::open(Machine &machine, const std::shared_ptr<OaStream> &stream, const char *name, int flags) {
    std::weak_ptr<OaTap> &tap = stream->binding_->oaTaps.at(stream->tile_);
    const auto holder = std::static_pointer_cast<OaStream>(tap.lock());
    require(!holder || holder->closed(), EBUSY);
    stream->configure(stream->settings_.configuration, EINVAL);
    stream->setEnabled(stream->settings_.enabled);
    tap = stream;
    return install(machine, stream, name, flags);
}

OaStream::OaStream(Card &card, const Settings &settings)
    : Stream(card, settings.tile),
      settings_(settings),
      counters_(card, settings.tile),
      latest_(counters_.read()) {}

std::uint64_t OaStream::configure(std::uint64_t id, int errorIfUnknown) {
    const auto &known = binding_->oaConfigurations;
    const auto found = std::ranges::find_if(known, [&](const auto &each) { return each.second == id; });
    require(found != known.end(), errorIfUnknown);
    counters_.program(found->first);
    return std::exchange(settings_.configuration, id);
}

void OaStream::setEnabled(bool enabled) {
    update();
    if (!std::exchange(enabled_, enabled) && enabled) {
        reports_.clear();
        overflowed_ = false;
    }
}

bool OaStream::update() {
    const OaCounts earlier = std::exchange(latest_, counters_.read());
    if (enabled_ && settings_.exponent) {
        constexpr std::uint32_t byTimer = 1 << 19;
        const std::uint64_t period = std::uint64_t{2} << *settings_.exponent;
        const std::uint64_t last = latest_.ticks / period;
        // Whole rounds of the buffer leave nothing to be read.
        const std::uint64_t due = last - earlier.ticks / period;
        overflowed_ = overflowed_ || due >= capacity();
        for (std::uint64_t number = last + 1 - due % capacity(); number <= last; ++number)
            append(counters_.report(OaCounts::between(earlier, latest_, number * period), settings_.format,
                                    byTimer, 0));
    }
    return available() >= settings_.wakeAt;
}

void OaStream::append(std::string report) {
    reports_.push_back(std::move(report));
    // The tail has caught up with the head, so the buffer looks empty.
    if (reports_.size() == capacity()) {
        reports_.clear();
        overflowed_ = true;
    }
}

void OaStream::trigger(std::uint32_t value) {
    update();
    if (enabled_ && settings_.samples && !closed())
        append(counters_.report(latest_, settings_.format, 0, value));
}

std::string OaStream::reportNow(std::uint32_t id) {
    update();
    return counters_.report(latest_, settings_.format, id, 0);
}

std::string OaStream::take() {
    std::string report = std::move(reports_.front());
    reports_.pop_front();
    return report;
}

} // namespace nadir::emulator
