// Where metrics come from. A source produces reports of a fixed size; buffering, notification, sub-devices,
// the raw format and all calculation are the business of source/tools/metrics.
#pragma once

#include "backend/command.h"
#include "backend/metric_definition.h"

#include <chrono>

namespace nadir::backend {

/// Takes reports, in the order in which they were made.
class ReportSink {
public:
    virtual ~ReportSink() = default;

    /// A whole number of reports.
    virtual void add(std::span<const std::byte> reports) = 0;
    /// Reports are missing between those added so far and the next.
    virtual void noteLoss() = 0;
};

/// Samples from its creation to its destruction.
class MetricStream {
public:
    virtual ~MetricStream() = default;

    /// As near to the one asked for as the device allows.
    virtual std::chrono::nanoseconds period() const = 0;
    /// The longest that it can go without collect(), and lose nothing.
    virtual std::chrono::nanoseconds patience() const = 0;
    /// Hands over what has been sampled, without waiting for more. Calls never overlap, but they may come
    /// much more often than they must. An Error ends the stream.
    virtual void collect(ReportSink &sink) = 0;

    /// A command that leaves `value` in the stream, and does no harm once that is gone. Any thread may call
    /// it. Throws UNSUPPORTED_FEATURE if the reports have no place for a marker.
    virtual Operation marker(uint32_t value) = 0;
};

/// Two reports, taken by commands. Those may run many times, and may outlive it. Any thread may call
/// anything.
class MetricQuery {
public:
    virtual ~MetricQuery() = default;

    virtual Operation begin() = 0;
    virtual Operation end() = 0;
    virtual void reset() = 0;
    /// Adds both reports, or returns false if the end has not run since the last begin or reset. Throws if
    /// they could not be taken, as when the group was not active.
    virtual bool read(ReportSink &sink) = 0;
};

/// It lives as long as its source.
class MetricGroup {
public:
    virtual ~MetricGroup() = default;

    virtual const GroupDefinition &definition() const = 0;

    /// Programs the device, which stays so until the result is dropped. A stream's group is active for all of
    /// its life, and a query's before its commands are submitted. A source has one active group at a time.
    virtual std::shared_ptr<void> activate() = 0;

    /// For a TIME_BASED group. There is one stream at a time.
    virtual std::unique_ptr<MetricStream> openStream(std::chrono::nanoseconds period) = 0;
    /// For an EVENT_BASED group, which need not be active yet.
    virtual std::unique_ptr<MetricQuery> createQuery() = 0;
};

/// One kind of counters of one device or sub-device, with all its parts. Its groups share a domain, as they
/// need the same hardware. Making one costs nothing, and it lives as long as the process. Calls to a source
/// and its groups never overlap, and failures are Errors.
class MetricSource {
public:
    virtual ~MetricSource() = default;

    /// Finds its groups, and is called until it succeeds. If it is not available, the Error says what the
    /// user must do. It needs no privilege, so that stored data decodes where nothing may be measured.
    virtual void enable() = 0;
    /// Once it is enabled; the same every time.
    virtual std::vector<MetricGroup *> groups() = 0;

    /// A command after which earlier commands' memory traffic has been counted.
    virtual Operation memoryBarrier() { return Marker{}; }

    struct Clocks {
        /// os::rawMonotonicTime().
        std::chrono::nanoseconds host;
        uint64_t deviceTicks;
        uint64_t metricTicks;
    };
    /// All three at one moment.
    virtual Clocks readClocks() = 0;
};

} // namespace nadir::backend
