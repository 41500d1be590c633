#include "eu/walker.h"

#include "eu/group.h"
#include "eu/trace.h"

#include <chrono>

namespace nadir::emulator::eu {
namespace {

/// One group at a time suits the CPU's caches. But a group that takes long may be waiting for another, so the
/// groups in flight double for as long as none ends, until the tile is full.
class Scheduler final : public Walker {
public:
    Scheduler(std::span<const std::uint32_t> command, const Pipeline &pipeline, const Memory &memory)
        : launch_(command, pipeline),
          code_(launch_, memory),
          port_(launch_, memory),
          trace_(launch_, code_, memory),
          shared_{launch_, code_, port_},
          seating_(launch_, memory),
          nextId_(launch_.firstGroup) {
        for (unsigned dimension = 0; dimension < 3; ++dimension)
            if (launch_.firstGroup[dimension] >= launch_.endGroup[dimension])
                moreGroups_ = false;
        traced([&] { launch_.check(); });
    }

    bool advance() override {
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
        port_.forgetPages();
        traced([&] {
            while (!ended() && std::chrono::steady_clock::now() < deadline)
                if (!runTurn())
                    break;
        });
        if (ended())
            trace_.write(port_, steps_, {});
        return ended();
    }

private:
    template <typename Work>
    void traced(Work work) {
        try {
            work();
        } catch (const std::runtime_error &error) {
            trace_.write(port_, steps_, error.what());
            throw;
        }
    }

    bool ended() const { return groups_.empty() && !moreGroups_; }

    void dispatchNext(Group &group) {
        group.dispatch(nextId_);
        seating_.countGroup();
        if (Activity *activity = launch_.pipeline.activity) {
            ++activity->groups;
            activity->threads += launch_.threads;
        }
        for (unsigned dimension = 0; dimension < 3; ++dimension) {
            if (++nextId_[dimension] < launch_.endGroup[dimension])
                return;
            nextId_[dimension] = launch_.firstGroup[dimension];
        }
        moreGroups_ = false;
    }

    void admitGroups() {
        const std::size_t wanted = std::max<std::size_t>(2 * groups_.size(), 1);
        while (moreGroups_ && groups_.size() < wanted) {
            std::unique_ptr<Seat> seat = seating_.take();
            if (!seat)
                return;
            groups_.push_back(std::make_unique<Group>(shared_, std::move(seat)));
            dispatchNext(*groups_.back());
        }
    }

    /// Returns false while other walkers fill the tile.
    bool runTurn() {
        if (current_ >= groups_.size()) {
            if (!anyEnded_ || groups_.empty())
                admitGroups();
            if (groups_.empty())
                return false;
            current_ = 0;
            anyEnded_ = false;
        }
        Group &group = *groups_[current_];
        const int steps = group.runTurn();
        steps_ += steps;
        stepsOfCurrent_ += steps;
        if (group.ended()) {
            anyEnded_ = true;
            stepsOfCurrent_ = 0;
            if (moreGroups_) {
                dispatchNext(group);
                ++current_;
            } else {
                groups_.erase(groups_.begin() + static_cast<std::ptrdiff_t>(current_));
            }
        } else if (stepsOfCurrent_ > patience * launch_.threads) {
            stepsOfCurrent_ = 0;
            ++current_;
        }
        return true;
    }

    /// The steps of each thread, after which another group has its turn.
    static constexpr std::uint64_t patience = 2000;

    Launch launch_;
    Code code_;
    DataPort port_;
    Trace trace_;
    Shared shared_;
    Seating seating_;
    Launch::Triple nextId_;
    bool moreGroups_ = true, anyEnded_ = false;
    std::vector<std::unique_ptr<Group>> groups_;
    std::size_t current_ = 0;
    std::uint64_t steps_ = 0, stepsOfCurrent_ = 0;
};

} // namespace

void Activity::sample(Sample found) {
    if (samplePeriod == 0)
        return;
    samples.push_back(found);
    // With a fixed distance, a loop of the right length would always be found at the same instruction.
    const std::uint64_t scatter = (instructions[found.kind] * 0x9e3779b97f4a7c15) >> 32;
    untilSample = samplePeriod / 2 + 1 + scatter % samplePeriod;
}

std::unique_ptr<Walker> Walker::start(std::span<const std::uint32_t> command, const Pipeline &pipeline,
                                      const Memory &memory) {
    return std::make_unique<Scheduler>(command, pipeline, memory);
}

} // namespace nadir::emulator::eu
