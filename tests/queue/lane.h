// What the queue engine's tests share.
#pragma once

#include "common/queue/stream.h"
#include "queue/allocation_faults.h"
#include "queue/fake_device.h"
#include "unit/expect_error.h"

namespace nadir::backend::fake {

inline EventRef makeEvent(bool timed = false) {
    return std::make_shared<EventState>(timed);
}

inline Operation makeWork(std::function<void()> effect = nullptr, Executor executor = Executor::Device) {
    auto work = std::make_shared<Work>();
    work->effect = std::move(effect);
    work->executor = executor;
    return Measure{std::move(work)};
}

inline void loseDevice() {
    fail(ZE_RESULT_ERROR_DEVICE_LOST, "the device hung");
}

inline void faultKernel() {
    throw KernelFailure{"the kernel has faulted"};
}

/// The deadline of a wait that is expected to time out. A slow machine can only make such a test miss a
/// fault.
inline os::Deadline soon() {
    return os::Clock::now() + std::chrono::milliseconds(10);
}

/// Waits for a condition without asking the engine for anything.
inline void await(const std::function<bool()> &condition) {
    while (!condition())
        std::this_thread::sleep_for(std::chrono::microseconds(100));
}

/// Stops a thread until the test lets it go on.
class Turnstile {
public:
    void block() {
        isReached_ = true;
        await([&] { return isOpen_.load(); });
    }
    void awaitBlocked() const {
        await([&] { return isReached_.load(); });
    }
    void open() { isOpen_ = true; }

private:
    std::atomic<bool> isReached_{false};
    std::atomic<bool> isOpen_{false};
};

/// A stream on the fake device, which is closed at the end as core closes it.
struct Lane {
    explicit Lane(FakeDevice &owner, const Traits &traits = {})
        : device(owner),
          ring(owner.addRing()),
          stream(std::make_shared<Stream>(owner.createQueue(ring, traits))) {}
    Lane(const Lane &) = delete;
    Lane &operator=(const Lane &) = delete;
    ~Lane() {
        resume();
        stream->close();
    }

    Serial enqueue(CommandRun run) const { return stream->enqueue({&run, 1}); }
    Serial enqueue(const std::shared_ptr<CompiledList> &list) const {
        return enqueue(CommandRun::of(list, 0, list->commands().size()));
    }
    Serial add(Operation operation = makeWork(), std::vector<EventRef> waits = {},
               EventRef signal = nullptr) const {
        return enqueue(CommandRun::of({std::move(operation), std::move(waits), std::move(signal)}));
    }
    Serial signal(EventRef event) const { return add(makeWork(), {}, std::move(event)); }
    Serial waitFor(EventRef event, EventRef signal = nullptr) const {
        return add(makeWork(), {std::move(event)}, std::move(signal));
    }
    void finish() const { stream->wait(stream->end(), os::never); }

    void pause() const { device.setPaused(ring, true); }
    void resume() const { device.setPaused(ring, false); }
    void trap(Hook hook, std::function<void()> action) const { device.trap(ring, hook, std::move(action)); }
    size_t calls(Hook hook) const { return device.calls(ring, hook); }

    FakeDevice &device;
    Ring &ring;
    std::shared_ptr<Stream> stream;
};

inline std::shared_ptr<CompiledList> makeList(size_t count, const std::function<void()> &effect = nullptr) {
    auto list = std::make_shared<CompiledList>();
    while (list->commands().size() < count)
        list->append({makeWork(effect)});
    return list;
}

struct OnFakeDevice : testing::Test {
    FakeDevice device;
};

} // namespace nadir::backend::fake
