#pragma once

#include "devices/intel/windows/kmd.h"

#include <memory>

namespace nadir::intel::kmd {

/// One reading of the sensors of a Sysman domain. All of them are fetched together, so that a monitor that
/// goes through them causes one escape. Any thread may use it.
class Reading {
public:
    /// What the readings of one domain share.
    class Poll;
    static std::shared_ptr<Poll> makePoll(Driver &driver);

    Reading(std::shared_ptr<Poll> poll, const Requests &requests);

    struct Sample {
        /// One for each request.
        Replies replies;
        /// On the clock of os::microsecondsNow().
        uint64_t microseconds;
    };
    /// Never the same twice, nor one from before a setter, nor one that is older than 50 ms.
    Sample take();

private:
    std::shared_ptr<Poll> poll_;
    /// Among the poll's requests.
    size_t first_;
    size_t count_;
    uint64_t lastRound_ = 0;
};

} // namespace nadir::intel::kmd
