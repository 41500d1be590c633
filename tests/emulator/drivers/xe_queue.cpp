#include "drivers/xe_queue.h"

#include "drivers/command_streamer.h"

#include <algorithm>
#include <cstdio>

namespace nadir::emulator {

XeQueue::XeQueue(Card &card, const std::shared_ptr<Usage> &client, std::optional<Engine> engine,
                 std::shared_ptr<AddressSpace> memory)
    : card_(card), binding_(card.binding()), client_(client), engine_(engine), memory_(std::move(memory)) {}

XeQueue::~XeQueue() {
    setBusy(false);
}

void XeQueue::setBusy(bool busy) {
    if (std::exchange(busy_, busy) != busy && engine_ && !binding_->ended)
        card_.setLoad({.engine = *engine_, .client = client_, .busy = busy ? 1.0 : 0.0});
}

bool XeQueue::work() {
    const auto ready = [](const auto &dependency) { return dependency.first.signalled(dependency.second); };
    const auto ban = [&](const char *reason) {
        std::fprintf(stderr, "nadir-emulate: a batch on %s faulted: %s\n", card_.primaryName().c_str(),
                     reason);
        banned_ = true;
    };
    try {
        while (!jobs_.empty() && std::ranges::all_of(jobs_.front().dependencies, ready)) {
            XeJob &job = jobs_.front();
            setBusy(true);
            for (const auto &binding : job.bindings)
                binding(*memory_);
            if (engine_ && !runCommands(*memory_, job.nextCommand))
                break;
            for (const auto &[address, value] : job.userFences) {
                memory_->store(address + 4, value >> 32);
                memory_->store(address, value);
            }
            jobs_.pop_front();
            setBusy(false);
        }
    } catch (const std::runtime_error &error) {
        ban(error.what());
    } catch (const Errno &) {
        ban("the program has unmapped memory that it bound");
    }
    if (banned_ || binding_->ended || binding_->wedged) {
        jobs_.clear();
        setBusy(false);
    }
    return !jobs_.empty();
}

} // namespace nadir::emulator
