#include "base/error.h"
#include "devices/intel/metrics/oa_queries.h"
#include "devices/intel/metrics/oa_sets.h"
#include "devices/intel/queue/channel.h"
#include "devices/intel/queue/probe.h"

#include <deque>

namespace nadir::intel {
namespace {

/// Profilers know the metric by this name from Intel's driver.
backend::GroupDefinition withBeginTime(backend::GroupDefinition group) {
    group.fields.push_back(
        {"START", 0, group.fields.front().offset, group.timestampBits, backend::ReportField::Use::Start});
    group.metrics.push_back({.name = "QueryBeginTime",
                             .description = "When the interval began",
                             .component = "Report",
                             .units = "ns",
                             .type = ZET_METRIC_TYPE_TIMESTAMP,
                             .equation = text("START 0 READ 1000000000 FMUL {} FDIV", group.ticksPerSecond)});
    return group;
}

class OaGroup final : public backend::MetricGroup {
public:
    OaGroup(const OaUnit &unit, const OaRegisters &registers, backend::GroupDefinition definition)
        : unit_(unit), registers_(registers), definition_(withBeginTime(std::move(definition))) {}

    const backend::GroupDefinition &definition() const override { return definition_; }

    std::shared_ptr<void> activate() override {
        // The kernel programs the unit as it opens a stream, for which a streamer has yet to name its period.
        return definition_.sampling == ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED ? queries_.activate()
                                                                                       : nullptr;
    }

    std::unique_ptr<backend::MetricStream> openStream(std::chrono::nanoseconds period) override {
        return openOaStream(unit_, registers_, period);
    }

    std::unique_ptr<backend::MetricQuery> createQuery() override { return queries_.create(); }

private:
    const OaUnit &unit_;
    const OaRegisters &registers_;
    const backend::GroupDefinition definition_;
    OaQueries queries_{unit_, registers_};
};

class OaSource final : public backend::MetricSource {
public:
    explicit OaSource(Subject subject) : subject_(std::move(subject)) {}

    void enable() override {
        const Hardware &hardware = subject_.hardware;
        const std::string_view chipset = oaChipsetOf(hardware);
        if (chipset.empty() || hardware.product.generation == nullptr)
            return;
        const std::filesystem::path file = findSets(text("oa-{}.xml", chipset));
        groups_.clear(); // Of an attempt that has failed.
        unit_ = std::make_unique<OaUnit>(subject_, oaLayoutOf(hardware.product.ipVersion),
                                         subject_.observer->findOaUnit());
        sets_ = readOaSets(file, unit_->layout,
                           oaConstantsOf(hardware, subject_.tile, unit_->facts.ticksPerSecond));
        for (const auto &[definition, registers] : sets_) {
            groups_.emplace_back(*unit_, registers, defineOaStream(definition, *unit_));
            if (hardware.product.computes())
                groups_.emplace_back(*unit_, registers, OaQueries::define(definition, unit_->layout));
        }
    }

    std::vector<backend::MetricGroup *> groups() override {
        std::vector<backend::MetricGroup *> all(groups_.size());
        std::ranges::transform(groups_, all.begin(), [](OaGroup &group) { return &group; });
        return all;
    }

    backend::Operation memoryBarrier() override { return Probe::onEngine(&Channel::flush); }
    Clocks readClocks() override { return unit_->readClocks(); }

private:
    std::filesystem::path findSets(const std::string &name) const {
        std::string places;
        for (const std::filesystem::path folder : subject_.settings.metricsDirectories) {
            // One that may not be looked at is taken, so that reading it says why.
            if (std::error_code error; std::filesystem::exists(folder / name, error) || error)
                return folder / name;
            places += (places.empty() ? "" : ", ") + quote(folder.native());
        }
        fail(
            ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE,
            "there are no OA metric sets for this GPU: copy {} from src/intel/perf of Mesa's source into one "
            "of {}, or name its folder in NADIR_METRICS_DIR",
            name, places);
    }

    const Subject subject_;
    std::unique_ptr<OaUnit> unit_;
    std::vector<OaSet> sets_;
    std::deque<OaGroup> groups_;
};

} // namespace

std::unique_ptr<backend::MetricSource> makeOaSource(Subject subject) {
    return std::make_unique<OaSource>(std::move(subject));
}

} // namespace nadir::intel
