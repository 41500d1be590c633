#include "os_interface/linux/perf_event.h"

#include "base/error.h"
#include "os_interface/linux/sysfs.h"
#include "os_interface/thread_meters.h"

#include <sys/syscall.h>

namespace nadir::os {
namespace {

[[noreturn]] void failPerf(int error) {
    constexpr std::string_view filterAdvice =
        "allow that call in the seccomp profile or security policy (Docker: --cap-add PERFMON)";
    if (error == EACCES || error == EPERM) {
        const int level = parseNumber<int>(probeText("/proc/sys/kernel/perf_event_paranoid")).value_or(0);
        fail(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS,
             "the host's metrics need perf_event_open, which is forbidden here: {}",
             level > 2 ? text("kernel.perf_event_paranoid is {}; set it to 2 with sysctl, or else {}", level,
                              filterAdvice)
                       : text("{}; a kernel.perf_event_paranoid of 2 is low enough", filterAdvice));
    }
    if (error == ENOSYS)
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE,
             "the host's metrics need perf_event_open, which is missing here: use a kernel with "
             "CONFIG_PERF_EVENTS, or {}",
             filterAdvice);
    if (error == EMFILE)
        fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
             "the host's metrics need file descriptors for each of the device's threads: raise ulimit -n");
    failSystem(error, "open", "a perf event");
}

} // namespace

perf_event_attr userEvent(uint32_t type, uint64_t config) {
    perf_event_attr event{.type = type, .size = sizeof event, .config = config};
    event.exclude_kernel = 1;
    event.exclude_hv = 1;
    return event;
}

Descriptor tryThreadEvent(const perf_event_attr &event, ThreadId thread, int leader) {
    return Descriptor(
        static_cast<int>(syscall(SYS_perf_event_open, &event, thread, -1, leader, PERF_FLAG_FD_CLOEXEC)));
}

Descriptor openThreadEvent(const perf_event_attr &event, ThreadId thread, int leader) {
    Descriptor opened = tryThreadEvent(event, thread, leader);
    if (!opened)
        failPerf(errno);
    return opened;
}

void requireThreadMeters() {
    openThreadEvent(userEvent(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK), currentThread());
}

} // namespace nadir::os
