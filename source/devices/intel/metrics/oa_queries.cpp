#include "devices/intel/metrics/oa_queries.h"

#include "base/error.h"
#include "devices/intel/gpu.h"
#include "devices/intel/queue/probe.h"
#include "os_interface/thread.h"

namespace nadir::intel {
namespace {

/// No query has it.
constexpr uint32_t flushTag = 0x80000000;

/// Far from the small numbers that markers tend to be.
uint32_t newTag() {
    static std::atomic<uint32_t> queries{0};
    return flushTag + 2 + queries++ % (flushTag / 2 - 1) * 2;
}

[[noreturn]] void failInactive() {
    fail(ZE_RESULT_ERROR_NOT_AVAILABLE,
         "the query's group was not active from its begin to its end, or the GPU has lost their reports");
}

} // namespace

/// What a query shares with its commands.
class OaQueries::Slot {
public:
    explicit Slot(Gpu &gpu) : block_(gpu.ownMemory().allocate(OwnMemory::Use::Exchange, sizeof(uint64_t))) {
        reset();
    }

    /// Not 0 once the end has run.
    uint64_t &ended() const { return *reinterpret_cast<uint64_t *>(block_->data()); }

    void reset() {
        std::atomic_ref(ended()).store(0);
        record(false, {});
    }

    void record(bool isEnd, OaSnapshot snapshot, std::exception_ptr failure = nullptr) {
        const std::lock_guard lock(mutex_);
        if (isEnd)
            snapshots_[1] = std::move(snapshot);
        else
            snapshots_ = {std::move(snapshot), {}};
        if (failure || !isEnd)
            failure_ = std::move(failure);
    }

    bool hasEnd() {
        const std::lock_guard lock(mutex_);
        return !snapshots_[1].totals.empty();
    }

    void handOver(backend::ReportSink &sink) {
        const std::lock_guard lock(mutex_);
        if (failure_)
            std::rethrow_exception(failure_);
        if (snapshots_[0].totals.empty() || snapshots_[0].era != snapshots_[1].era)
            failInactive();
        for (const OaSnapshot &snapshot : snapshots_)
            sink.add(std::as_bytes(std::span(snapshot.totals)));
    }

private:
    const std::shared_ptr<backend::Block> block_;
    std::mutex mutex_;
    std::array<OaSnapshot, 2> snapshots_;
    std::exception_ptr failure_;
};

class OaQueries::Query final : public backend::MetricQuery {
public:
    explicit Query(OaQueries &owner)
        : owner_(owner), slot_(std::make_shared<Slot>(owner.unit_.subject.gpu())) {
        const std::lock_guard lock(owner_.mutex_);
        owner_.slots_[tag_] = slot_;
    }
    Query(const Query &) = delete;
    Query &operator=(const Query &) = delete;
    ~Query() override {
        const std::lock_guard lock(owner_.mutex_);
        owner_.slots_.erase(tag_);
    }

    backend::Operation begin() override { return probe(false); }
    backend::Operation end() override { return probe(true); }

    void reset() override {
        // Reports of its last run must not arrive after this.
        if (const auto totals = owner_.totals())
            totals->readUntil([] { return true; });
        slot_->reset();
    }

    bool read(backend::ReportSink &sink) override {
        if (std::atomic_ref(slot_->ended()) == 0)
            return false;
        if (const auto totals = owner_.totals(); totals && owner_.unit_.facts.takesTriggers)
            totals->readUntil([&] { return slot_->hasEnd(); });
        slot_->handOver(sink);
        return true;
    }

private:
    backend::Operation probe(bool isEnd) const {
        if (owner_.unit_.facts.takesTriggers)
            return Probe::onEngine([isEnd, slot = slot_, tag = tag_](Channel &channel) {
                channel.writeRegister(oaTriggerRegister, tag + (isEnd ? 1 : 0));
                // The kernel hands a report over when the next has arrived.
                channel.writeRegister(oaTriggerRegister, flushTag);
                channel.store(&slot->ended(), isEnd ? 1 : 0);
            });
        return Probe::onHost([isEnd, slot = slot_, &owner = owner_] {
            try {
                const auto totals = owner.totals();
                if (!totals)
                    failInactive();
                slot->record(isEnd, totals->awaitNext());
            } catch (...) {
                slot->record(isEnd, {}, std::current_exception());
            }
            std::atomic_ref(slot->ended()) = isEnd ? 1 : 0;
        });
    }

    OaQueries &owner_;
    const uint32_t tag_ = newTag();
    const std::shared_ptr<Slot> slot_;
};

backend::GroupDefinition OaQueries::define(backend::GroupDefinition set, const OaLayout &layout) {
    set.identity += " totals";
    set.sampling = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED;
    set.reportBytes = static_cast<uint32_t>(layout.counters.size() * sizeof(uint64_t));
    set.fields.clear();
    for (const backend::ReportField &counter : layout.counters)
        set.fields.push_back({counter.bank, counter.index, static_cast<uint32_t>(64 * set.fields.size())});
    return set;
}

std::shared_ptr<void> OaQueries::activate() {
    const auto totals = std::make_shared<OaTotals>(
        unit_, registers_, [this](uint32_t tag, const OaSnapshot &snapshot) { deliver(tag, snapshot); });
    std::shared_ptr<void> activation(this, [this, totals](void *) {
        totals->close();
        const std::lock_guard lock(mutex_);
        totals_.reset();
    });
    os::startThread("nadir-metrics", {}, [totals] { totals->run(); });
    const std::lock_guard lock(mutex_);
    totals_ = totals;
    return activation;
}

std::unique_ptr<backend::MetricQuery> OaQueries::create() {
    return std::make_unique<Query>(*this);
}

std::shared_ptr<OaTotals> OaQueries::totals() {
    const std::lock_guard lock(mutex_);
    return totals_;
}

void OaQueries::deliver(uint32_t tag, const OaSnapshot &snapshot) {
    const std::lock_guard lock(mutex_);
    if (const auto slot = slots_.find(tag & ~1U); slot != slots_.end())
        slot->second->record((tag & 1) != 0, snapshot);
}

} // namespace nadir::intel
