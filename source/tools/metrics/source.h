#pragma once

#include "backend/metric_source.h"

#include <mutex>

namespace nadir::metrics {

/// A back end's source, which a device may share with its parent. It sees to what backend::MetricSource is
/// promised: no calls that overlap, one active group, and one stream. Any thread may use it.
class Source {
public:
    explicit Source(std::unique_ptr<backend::MetricSource> source) : source_(std::move(source)) {}

    /// Throws if it is not available.
    std::vector<backend::MetricGroup *> groups();

    /// The group is active until all results are dropped. Throws HANDLE_OBJECT_IN_USE while another one is.
    std::shared_ptr<void> activate(backend::MetricGroup &group);
    /// The stream keeps its group active.
    std::shared_ptr<backend::MetricStream> openStream(backend::MetricGroup &group,
                                                      std::chrono::nanoseconds period);
    std::unique_ptr<backend::MetricQuery> createQuery(backend::MetricGroup &group);

    backend::Operation memoryBarrier();
    backend::MetricSource::Clocks readClocks();

private:
    std::mutex mutex_;
    const std::unique_ptr<backend::MetricSource> source_;
    bool enabled_ = false;
    backend::MetricGroup *active_ = nullptr;
    std::shared_ptr<void> programming_;
    size_t holders_ = 0;
    std::unique_ptr<backend::MetricStream> stream_;
};

} // namespace nadir::metrics
