#pragma once

#include "tools/metrics/collector.h"

namespace nadir::metrics {

/// Any thread may use it.
class Streamer : public Object<Streamer, zet_metric_streamer_handle_t> {
public:
    static constexpr const char *noun = "a metric streamer";

    /// Updates `desc` to what it really does. `event` may be null.
    Streamer(Group &group, zet_metric_streamer_desc_t &desc, backend::EventRef event);
    ~Streamer();

    const Group &group() const { return group_; }
    Collector &collector() const { return *collector_; }

private:
    const Group &group_;
    const std::shared_ptr<void> usage_;
    /// Shared with its thread.
    const std::shared_ptr<Collector> collector_;
};

} // namespace nadir::metrics
