#include "tools/metrics/query.h"

#include "entry_points.h"
#include "tools/metrics/device_metrics.h"
#include "tools/metrics/report_buffer.h"

namespace nadir::metrics {
namespace {

void requireListFor(const Query &query, const core::CommandList &list) {
    if (&list.device() != &query.group().owner().device())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the list is of another device than the query's pool");
    requireMetricsQueue(list);
}

} // namespace

QueryPool::QueryPool(Group &group, uint32_t count)
    : group_(group), count_(count), usage_(group.owner().use(group)) {}

Query::Query(const QueryPool &pool) : group_(pool.group()), usage_(pool.usage()) {
    for (const Group::Part &part : group_.parts())
        parts_.push_back(part.source->createQuery(*part.group));
}

void zetMetricQueryPoolCreate(core::Context &context, core::Device &device, Group &group,
                              const zet_metric_query_pool_desc_t &desc,
                              zet_metric_query_pool_handle_t &pool) {
    if (desc.type != ZET_METRIC_QUERY_POOL_TYPE_PERFORMANCE)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "Nadir has no pools whose queries skip commands");
    if (desc.count == 0)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "desc->count is 0");
    const DeviceMetrics &metrics = DeviceMetrics::of(context.requireMember(device));
    metrics.requireEnabled();
    metrics.requireOwn(group).requireSampling(ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED);
    pool = createObject<QueryPool>(group, desc.count);
}

void zetMetricQueryPoolDestroy(QueryPool &pool) {
    destroyObject(pool);
}

void zetMetricQueryCreate(QueryPool &pool, uint32_t index, zet_metric_query_handle_t &query) {
    if (index >= pool.count())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "index is {}, but the pool has {} queries", index,
             pool.count());
    query = createObject<Query>(pool);
}

void zetMetricQueryDestroy(Query &query) {
    destroyObject(query);
}

void zetMetricQueryReset(Query &query) {
    for (const auto &part : query.parts())
        part->reset();
}

void zetCommandListAppendMetricQueryBegin(core::CommandList &list, Query &query) {
    requireListFor(query, list);
    // For a recorded list there is time until it is submitted.
    if (list.isImmediate())
        query.group().owner().requireActive(query.group());
    for (const auto &part : query.parts())
        list.append(part->begin(), {});
}

void zetCommandListAppendMetricQueryEnd(core::CommandList &list, Query &query, core::Event *signal,
                                        uint32_t waitCount, ze_event_handle_t *waits) {
    requireListFor(query, list);
    for (const auto &part : query.parts())
        list.append(part->end(), {part == query.parts().back() ? signal : nullptr,
                                  part == query.parts().front() ? waitCount : 0, waits});
}

ze_result_t zetMetricQueryGetData(Query &query, size_t &bytes, uint8_t *raw) {
    const backend::GroupDefinition &definition = query.group().definition();
    std::vector<ReportBuffer> buffers(query.parts().size(), ReportBuffer(definition, 1));
    const size_t needed = rawHeaderBytes + buffers.size() * buffers.front().runBytes(1);
    if (bytes != 0 && raw != nullptr) {
        if (bytes < needed)
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "*pRawDataSize is {}, but the query's data has {} bytes",
                 bytes, needed);
        for (size_t set = 0; set < buffers.size(); ++set)
            if (!query.parts()[set]->read(buffers[set]))
                return ZE_RESULT_NOT_READY;
        writeRawData(std::as_writable_bytes(std::span(raw, bytes)), definition,
                     takeFairly(buffers, {buffers.size(), needed}));
    }
    bytes = needed;
    return ZE_RESULT_SUCCESS;
}

} // namespace nadir::metrics
