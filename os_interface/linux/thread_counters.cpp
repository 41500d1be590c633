#include "base/error.h"
#include "os_interface/linux/perf_event.h"
#include "os_interface/linux/sysfs.h"
#include "os_interface/thread_meters.h"

#include <optional>

namespace nadir::os {
namespace {

/// By HardwareEvent.
constexpr std::array<uint64_t, hardwareEventKinds> hardwareConfigs{
    PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CACHE_MISSES,
    PERF_COUNT_HW_BRANCH_MISSES};

perf_event_attr hardwareEvent(HardwareEvent kind) {
    return userEvent(PERF_TYPE_HARDWARE, hardwareConfigs[static_cast<size_t>(kind)]);
}

uint64_t readSwitches(ThreadId thread) {
    const std::string path = text("/proc/self/task/{}/status", thread);
    const std::string status = probeText(path);
    const auto sleeps = parseNumber<uint64_t>(findField(status, "voluntary_ctxt_switches"));
    const auto preemptions = parseNumber<uint64_t>(findField(status, "nonvoluntary_ctxt_switches"));
    if (!sleeps || !preemptions)
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE,
             "without CAP_PERFMON, context switches are read from {}, and that failed", path);
    return *sleeps + *preemptions;
}

} // namespace

/// Events that count together, and are read by one system call.
class EventGroup {
public:
    struct Growth {
        /// The thread's CPU time, while the group was counting.
        uint64_t nanoseconds = 0;
        std::array<uint64_t, hardwareEventKinds> counts{};
    };

    explicit EventGroup(ThreadId thread) : thread_(thread) {}

    void add(const perf_event_attr &event) {
        events_.push_back(openThreadEvent(grouped(event), thread_, leader()));
    }

    bool tryToAdd(const perf_event_attr &event) {
        Descriptor opened = tryThreadEvent(grouped(event), thread_, leader());
        if (!opened)
            return false;
        events_.push_back(std::move(opened));
        return true;
    }

    /// Since the last call.
    Growth read() {
        if (events_.empty())
            return {};
        struct {
            uint64_t events;
            Growth total;
        } now{};
        if (::read(leader(), &now, sizeof now) < 0)
            failSystem(errno, "read", "a thread's perf events");
        Growth growth{now.total.nanoseconds - last_.nanoseconds};
        for (size_t i = 0; i < events_.size(); ++i)
            growth.counts[i] = now.total.counts[i] - last_.counts[i];
        last_ = now.total;
        return growth;
    }

private:
    static perf_event_attr grouped(perf_event_attr event) {
        event.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_RUNNING;
        return event;
    }
    int leader() const { return events_.empty() ? -1 : events_.front().get(); }

    ThreadId thread_;
    std::vector<Descriptor> events_;
    Growth last_;
};

std::vector<HardwareEvent> findHardwareEvents() {
    // The kernel refuses an event that would make the group too large for the processor.
    EventGroup group(currentThread());
    std::vector<HardwareEvent> found;
    for (uint8_t kind = 0; kind < hardwareEventKinds; ++kind)
        if (group.tryToAdd(hardwareEvent(HardwareEvent{kind})))
            found.push_back(HardwareEvent{kind});
    return found;
}

class ThreadCounters::Events {
public:
    Events(ThreadId thread, std::span<const HardwareEvent> kinds)
        : thread_(thread), kinds_(kinds.begin(), kinds.end()), software_(thread), hardware_(thread) {
        software_.add(userEvent(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS));
        // Switches happen in the kernel: counted in user code they are always 0, and there it takes a
        // privilege.
        perf_event_attr switches = userEvent(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
        switches.exclude_kernel = 0;
        if (!software_.tryToAdd(switches))
            switchesInProc_ = readSwitches(thread);
        for (const HardwareEvent kind : kinds)
            hardware_.add(hardwareEvent(kind));
    }

    void drain(ThreadCounts &totals) {
        const EventGroup::Growth hardware = hardware_.read();
        totals.hardwareNanoseconds += hardware.nanoseconds;
        for (size_t i = 0; i < kinds_.size(); ++i)
            totals.hardware[static_cast<size_t>(kinds_[i])] += hardware.counts[i];

        const EventGroup::Growth software = software_.read();
        totals.cpuNanoseconds += software.nanoseconds;
        totals.pageFaults += software.counts[0];
        if (switchesInProc_) {
            const uint64_t now = readSwitches(thread_);
            totals.contextSwitches += now - std::exchange(*switchesInProc_, now);
        } else {
            totals.contextSwitches += software.counts[1];
        }
    }

private:
    const ThreadId thread_;
    const std::vector<HardwareEvent> kinds_;
    EventGroup software_;
    EventGroup hardware_;
    /// The last count, where perf may not count them.
    std::optional<uint64_t> switchesInProc_;
};

ThreadCounters::ThreadCounters(ThreadId thread, std::span<const HardwareEvent> events)
    : events_(std::make_unique<Events>(thread, events)) {}

ThreadCounters::~ThreadCounters() = default;

void ThreadCounters::drain(ThreadCounts &totals) {
    events_->drain(totals);
}

} // namespace nadir::os
