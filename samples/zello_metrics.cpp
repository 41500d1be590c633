// Reads a device's counters: around one kernel with a query, and as time passes with a streamer.

#include "zello_profiler.h"

namespace {

using namespace std::chrono_literals;

struct Work {
    static constexpr uint32_t items = 1 << 12;

    explicit Work(const zello::Session &session)
        : steps(session.allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, items)),
          module(session.createModule("samples")),
          kernel(zello::createKernel(module, "collatz", steps.get())) {}

    void appendTo(ze_command_list_handle_t list) const {
        const ze_group_count_t groups = zello::divideIntoGroups(kernel, items);
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    }

    zello::Buffer<uint32_t> steps;
    zello::Owned<ze_module_handle_t> module;
    zello::Owned<ze_kernel_handle_t> kernel;
};

zello::MetricGroup counters(const zello::Session &session, zet_metric_group_sampling_type_flag_t sampling) {
    if (const auto group = zello::findCounters(session.device, sampling))
        return *group;
    throw std::runtime_error("the device has none of ComputeBasic, GpuCounters and HostCounters");
}

void query(const zello::Session &session, const Work &work, const zello::Options &options) {
    const zello::MetricGroup group = counters(session, zello::eventBased);
    const zello::Activation activation(session, group);
    const zello::Query query(session, group);
    const auto pool = session.createEventPool(1);
    const auto ended = zello::createEvent(pool, 0);
    const auto list = session.createImmediateList(zello::Group::Compute, options.mode());
    CHECK(zetCommandListAppendMetricQueryBegin(list, query.handle));
    work.appendTo(list);
    CHECK(zetCommandListAppendMetricMemoryBarrier(list));
    CHECK(zetCommandListAppendMetricQueryEnd(list, query.handle, ended, 0, nullptr));
    CHECK(zeEventHostSynchronize(ended, zello::forever));

    long double busy = 0;
    for (const zello::Rows &set : group.calculate(query.read())) {
        zello::require(set.size() == 1, "a query to give one row a set");
        busy += set[0].at(group.busyMetric());
        if (options.verbose)
            for (const zet_metric_properties_t &metric : group.metrics)
                std::printf("%-44s %22.2Lf %s\n", metric.name, set[0].at(metric.name), metric.resultUnits);
    }
    zello::require(busy > 0, "the query to see the kernel");
}

void stream(const zello::Session &session, const Work &work, const zello::Options &options) {
    constexpr uint32_t marker = 42;
    const zello::MetricGroup group = counters(session, zello::timeBased);
    const auto pool = session.createEventPool(1);
    const auto filled = zello::createEvent(pool, 0);
    const auto ran = session.createEventPool(1);
    const auto ended = zello::createEvent(ran, 0);
    zello::Streamer streamer(session, group, 1ms, 8, filled);
    const auto list = session.createImmediateList(zello::Group::Compute, options.mode());
    work.appendTo(list);
    CHECK(zetCommandListAppendMetricStreamerMarker(list, streamer.handle, marker));
    CHECK(zeCommandListAppendSignalEvent(list, ended));
    CHECK(zeEventHostSynchronize(ended, zello::forever));

    // A GPU hands its reports over a little late, so the last ones come with the next notification.
    zello::RawData raw = streamer.read();
    CHECK(zeEventHostSynchronize(filled, zello::forever));
    std::ranges::copy(streamer.read(), std::back_inserter(raw));

    const zello::Rows rows = group.calculate(raw).front();
    const std::string metric = group.busyMetric();
    zello::require(zello::sumOf(rows, "StreamMarker") == marker, "the marker in one interval");
    zello::require(zello::sumOf(rows, metric) > 0, "the streamer to see the kernel");
    if (options.verbose)
        for (const zello::Row &row : rows)
            std::printf("%10.3Lf ms  %s %12.1Lf%s\n",
                        (row.at("QueryBeginTime") - rows[0].at("QueryBeginTime")) / 1e6, metric.c_str(),
                        row.at(metric), row.at("StreamMarker") == marker ? "  <- the kernel has ended" : "");
}

void sample(const zello::Options &options) {
    setenv("ZET_ENABLE_METRICS", "1", 1);
    const zello::Session session;
    const Work work(session);
    query(session, work, options);
    stream(session, work, options);
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
