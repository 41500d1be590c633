#include "tools/metrics/source.h"

#include "base/error.h"

namespace nadir::metrics {

std::vector<backend::MetricGroup *> Source::groups() {
    const std::lock_guard lock(mutex_);
    if (!enabled_)
        source_->enable();
    enabled_ = true;
    return source_->groups();
}

std::shared_ptr<void> Source::activate(backend::MetricGroup &group) {
    {
        const std::lock_guard lock(mutex_);
        if (holders_ == 0) {
            programming_ = group.activate();
            active_ = &group;
        } else if (active_ != &group) {
            fail(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
                 "metric group {} needs the counters that {} is using, on this device, its parent or one "
                 "of its sub-devices",
                 quote(group.definition().name), quote(active_->definition().name));
        }
        ++holders_;
    }
    return {this, [this](void *) {
                const std::lock_guard lock(mutex_);
                if (--holders_ == 0)
                    programming_.reset();
            }};
}

std::shared_ptr<backend::MetricStream> Source::openStream(backend::MetricGroup &group,
                                                          std::chrono::nanoseconds period) {
    std::shared_ptr<void> activation = activate(group);
    std::unique_lock lock(mutex_);
    if (stream_)
        fail(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
             "metric group {} has a streamer already, on this device, its parent or one of its sub-devices",
             quote(group.definition().name));
    stream_ = group.openStream(period);
    backend::MetricStream *stream = stream_.get();
    lock.unlock();
    return {stream, [this, activation](backend::MetricStream *) {
                const std::lock_guard closing(mutex_);
                stream_.reset();
            }};
}

std::unique_ptr<backend::MetricQuery> Source::createQuery(backend::MetricGroup &group) {
    const std::lock_guard lock(mutex_);
    return group.createQuery();
}

backend::Operation Source::memoryBarrier() {
    const std::lock_guard lock(mutex_);
    return source_->memoryBarrier();
}

backend::MetricSource::Clocks Source::readClocks() {
    const std::lock_guard lock(mutex_);
    return source_->readClocks();
}

} // namespace nadir::metrics
