#include "devices/intel/metrics/linux/observers.h"

#include "base/hash.h"
#include "os_interface/linux/sysfs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>

namespace nadir::intel {
namespace {

/// Of the registers themselves, so that it never stands for another program's, or an older file's.
std::string uuidOf(const OaRegisters &registers) {
    std::string bytes;
    for (const auto *writes : {&registers.multiplexers, &registers.counters, &registers.flexible})
        bytes.append(reinterpret_cast<const char *>(writes->data()), std::span(*writes).size_bytes()) += '/';
    std::string uuid = text("{:02x}", fmt::join(digestOf(bytes), ""));
    for (const size_t position : {8, 13, 18, 23})
        uuid.insert(position, 1, '-');
    return uuid;
}

} // namespace

const Engine &DrmObserver::mainEngine() const {
    for (const EngineClass kind : {EngineClass::Compute, EngineClass::Render})
        if (const auto engines = card_.hardware().enginesOf(kind, tile_); !engines.empty())
            return *engines.front();
    fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "the GPU at {} has no engine that computes or renders", card_.slot());
}

backend::Device::Clocks DrmObserver::readClocks() {
    return card_.ask([&](const os::DrmFile &node) { return card_.kernel().readClocks(node, mainEngine()); });
}

int DrmObserver::control(unsigned long request, void *argument) const {
    const auto node = card_.node();
    const int result = os::uninterrupted([&] { return ioctl(node->descriptor(), request, argument); });
    return result >= 0 ? result : -errno;
}

void DrmObserver::refuse(int error, std::string_view what) const {
    switch (error) {
    case EACCES:
    case EPERM:
        fail(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS,
             "reading the GPU's {} takes CAP_PERFMON, or sysctl {}=0", what, sysctl_);
    case EBUSY:
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "another program is reading the GPU's {}", what);
    case EINVAL:
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "the kernel refuses to set up the GPU's {}: it is too old for them, or the metric set is "
             "another GPU's",
             what);
    default:
        os::failSystem(error, "set up the GPU's", what);
    }
}

os::Descriptor DrmObserver::withConfiguration(const OaRegisters &registers,
                                              const std::function<int(uint64_t)> &open) const {
    const std::string uuid = uuidOf(registers);
    int64_t id = addConfiguration(uuid, registers);
    // A process has ended before it could remove it.
    if (id == -EADDRINUSE)
        id = os::readNumber(card_.folders().card / "metrics" / uuid / "id");
    if (id < 0)
        refuse(static_cast<int>(-id), "OA counters");
    os::Descriptor stream;
    try {
        stream = adopt(open(id), "OA counters");
    } catch (...) {
        removeConfiguration(id);
        throw;
    }
    removeConfiguration(id);
    return stream;
}

os::Descriptor DrmObserver::adopt(int result, std::string_view what) const {
    if (result < 0)
        refuse(-result, what);
    os::Descriptor stream(result);
    // xe takes no flags for it.
    if (fcntl(result, F_SETFD, FD_CLOEXEC) != 0 || fcntl(result, F_SETFL, O_NONBLOCK) != 0)
        refuse(errno, what);
    return stream;
}

void DrmReportFile::read(backend::ReportSink &sink) {
    // A GPU may write faster than this reads. So many reads empty the largest of the kernel's buffers.
    constexpr int mostReads = 256;
    for (int reads = 0; reads < mostReads; ++reads) {
        const ssize_t size =
            os::uninterrupted([&] { return ::read(file_.get(), buffer_.data(), buffer_.size()); });
        const int error = size < 0 ? errno : EAGAIN;
        if (size > 0) {
            unpack(std::span(buffer_).first(size), sink);
            if (static_cast<size_t>(size) < buffer_.size() / 2)
                return;
        } else if (error == EAGAIN) {
            return;
        } else if (error != EIO || !recover(sink)) {
            fail(error == ENODEV || error == EIO ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_ERROR_UNKNOWN,
                 "the GPU's stream of metrics has ended: {}", std::generic_category().message(error));
        }
    }
}

} // namespace nadir::intel
