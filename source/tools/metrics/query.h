#pragma once

#include "tools/metrics/group.h"

namespace nadir::metrics {

/// Its queries may outlive it.
class QueryPool : public Object<QueryPool, zet_metric_query_pool_handle_t> {
public:
    static constexpr const char *noun = "a metric query pool";

    QueryPool(Group &group, uint32_t count);

    const Group &group() const { return group_; }
    uint32_t count() const { return count_; }
    const std::shared_ptr<void> &usage() const { return usage_; }

private:
    const Group &group_;
    const uint32_t count_;
    const std::shared_ptr<void> usage_;
};

/// Any thread may use it. Its commands may outlive it.
class Query : public Object<Query, zet_metric_query_handle_t> {
public:
    static constexpr const char *noun = "a metric query";

    explicit Query(const QueryPool &pool);

    const Group &group() const { return group_; }
    /// One for each set.
    const std::vector<std::unique_ptr<backend::MetricQuery>> &parts() const { return parts_; }

private:
    const Group &group_;
    const std::shared_ptr<void> usage_;
    std::vector<std::unique_ptr<backend::MetricQuery>> parts_;
};

} // namespace nadir::metrics
