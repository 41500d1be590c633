#include "profiler/profile.h"

#include "os_interface/thread.h"

namespace nadir::profiler {
namespace {

using namespace std::chrono_literals;

/// A forked child inherits the handler of exit, and may never have a Profile.
std::atomic<unsigned> depthOfProfile;

} // namespace

Profile::Profile() {
    os::startThread("nadir-profile", {}, [this] { serve(); });
    depthOfProfile = forkDepth.load();
    std::atexit([] {
        // A signal's handler may call exit() at any point.
        if (depthOfProfile == forkDepth && !isEntered)
            perProcess<Profile>().awaitFinish();
    });
}

void Profile::write() {
    timer.collect();
    meters.collect();
    journal.flush();
}

void Profile::serve() {
    while (stage_ == Running) {
        tell([](Profile &profile) { profile.write(); });
        os::sleepOn(stage_, Running, os::Clock::now() + 50ms, false);
    }
    tell([](Profile &profile) {
        profile.timer.finish();
        profile.meters.finish();
        profile.journal.add({Record::Kind::End});
        profile.journal.flush();
    });
    stage_ = Finished;
    os::wakeAll(stage_, false);
}

/// The exiting thread leaves the work to the other, as it may have been interrupted with the driver's locks
/// held.
void Profile::awaitFinish() {
    if (uint32_t expected = Running; !stage_.compare_exchange_strong(expected, Exiting))
        return;
    os::wakeAll(stage_, false);
    for (const os::Deadline deadline = os::Clock::now() + 3s;
         stage_ == Exiting && os::Clock::now() < deadline;)
        os::sleepOn(stage_, Exiting, deadline, false);
}

} // namespace nadir::profiler
