// Queries of OA counters. They read the unit's global stream, as that alone has every counter of a set for
// the compute engines on both kernel drivers.
#pragma once

#include "devices/intel/metrics/oa_totals.h"

namespace nadir::intel {

/// The queries of one metric set. It lives as long as the process, and any thread may use it.
class OaQueries {
public:
    OaQueries(const OaUnit &unit, const OaRegisters &registers) : unit_(unit), registers_(registers) {}

    /// Their reports are snapshots.
    static backend::GroupDefinition define(backend::GroupDefinition set, const OaLayout &layout);

    std::shared_ptr<void> activate();
    std::unique_ptr<backend::MetricQuery> create();

private:
    class Slot;
    class Query;

    /// Null while the set is not active.
    std::shared_ptr<OaTotals> totals();
    void deliver(uint32_t tag, const OaSnapshot &snapshot);

    const OaUnit &unit_;
    const OaRegisters &registers_;
    std::mutex mutex_;
    std::shared_ptr<OaTotals> totals_;
    /// By the tag of their begin. That of the end is one more.
    std::map<uint32_t, std::shared_ptr<Slot>> slots_;
};

} // namespace nadir::intel
