#include "devices/intel/sysman/windows/poll.h"

#include "os_interface/clock.h"

namespace nadir::intel::kmd {

class Reading::Poll {
public:
    explicit Poll(Driver &driver) : driver(driver) {}

    bool isFresh() const {
        constexpr uint64_t oldestMicroseconds = 50'000;
        return latest.replies.size() == requests.size() && commandCount == driver.commandCount() &&
               os::microsecondsNow() - latest.microseconds <= oldestMicroseconds;
    }

    void fetch() {
        latest.replies.clear();
        commandCount = driver.commandCount();
        latest = {driver.ask(requests), os::microsecondsNow()};
        ++round;
    }

    Driver &driver;
    std::mutex mutex;
    Requests requests;
    Sample latest{};
    uint64_t round = 0;
    uint64_t commandCount = 0;
};

std::shared_ptr<Reading::Poll> Reading::makePoll(Driver &driver) {
    return std::make_shared<Poll>(driver);
}

Reading::Reading(std::shared_ptr<Poll> poll, const Requests &requests)
    : poll_(std::move(poll)), first_(poll_->requests.size()), count_(requests.size()) {
    poll_->requests.insert(poll_->requests.end(), requests.begin(), requests.end());
}

Reading::Sample Reading::take() {
    const std::lock_guard lock(poll_->mutex);
    if (lastRound_ == poll_->round || !poll_->isFresh())
        poll_->fetch();
    lastRound_ = poll_->round;
    const auto own = std::span(poll_->latest.replies).subspan(first_, count_);
    return {{own.begin(), own.end()}, poll_->latest.microseconds};
}

} // namespace nadir::intel::kmd
