#include "devices/intel/sysman/windows/domains.h"
#include "devices/intel/sysman/windows/poll.h"

namespace nadir::intel {
namespace {

class KmdFan final : public backend::FanSensor {
public:
    /// No `index` means all of the card's fans as one.
    KmdFan(kmd::Driver &driver, const std::shared_ptr<kmd::Reading::Poll> &poll,
           std::optional<uint32_t> index)
        : driver_(driver), index_(index), rpm_(poll, aboutThis({kmd::fan::rpm.get()})) {
        const kmd::Replies facts = ask({kmd::fan::mostPoints.get(), kmd::fan::mostTurnsPerSecond.get()});
        // Tables have an even number of points.
        const auto points = std::min<uint32_t>(facts[0].valueOr(0U), ZES_FAN_TEMP_SPEED_PAIR_COUNT) / 2 * 2;
        const auto turns = facts[1].valueOr(0U);
        properties_ = {.canControl = points != 0,
                       .supportedModes = 1U << ZES_FAN_SPEED_MODE_DEFAULT |
                                         (points != 0 ? 1U << ZES_FAN_SPEED_MODE_TABLE : 0),
                       .supportedUnits = 1U << ZES_FAN_SPEED_UNITS_RPM,
                       .maxRPM = turns != 0 && turns < INT32_MAX / 60 ? static_cast<int32_t>(turns * 60) : -1,
                       .maxPoints = points != 0 ? static_cast<int32_t>(points) : -1};
    }

    zes_fan_properties_t properties() const override { return properties_; }
    int32_t rpm() override { return afterChoice(rpm_.take().replies)[0].value<int32_t>(); }

    zes_fan_config_t config() override {
        zes_fan_config_t config = FanSensor::config();
        const std::lock_guard lock(mutex_);
        const Points points = properties_.canControl != 0 ? readPoints() : Points{};
        if (points.empty())
            return config;
        config.mode = ZES_FAN_SPEED_MODE_TABLE;
        config.speedTable.numPoints = static_cast<int32_t>(points.size());
        std::ranges::transform(points, config.speedTable.table, [](uint32_t point) {
            return zes_fan_temp_speed_t{point & 0xffff,
                                        {static_cast<int32_t>(point >> 16), ZES_FAN_SPEED_UNITS_PERCENT}};
        });
        return config;
    }

    void setTable(std::span<const zes_fan_temp_speed_t> table) override {
        if (properties_.canControl == 0)
            backend::failLacking("control of this fan");
        Points points;
        for (const zes_fan_temp_speed_t &point : table) {
            if (point.temperature > INT16_MAX)
                fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a point has {} degrees", point.temperature);
            points.push_back(point.temperature | static_cast<uint32_t>(point.speed.speed) << 16);
        }
        if (points.size() % 2 != 0)
            points.push_back(points.back());
        const std::lock_guard lock(mutex_);
        driver_.command(settersFor(points), settersFor(readPoints()));
    }

private:
    using Points = std::vector<uint32_t>;

    /// The choice of fan goes in the same escape, as another process may make its own in between.
    kmd::Requests aboutThis(kmd::Requests requests) const {
        if (index_)
            requests.insert(requests.begin(),
                            {kmd::fan::isSingle.set(0, {1}), kmd::fan::index.set(0, {*index_})});
        return requests;
    }

    kmd::Replies afterChoice(const kmd::Replies &replies) const {
        const auto rest = replies.begin() + (index_ ? 2 : 0);
        std::for_each(replies.begin(), rest, std::mem_fn(&kmd::Reply::check));
        return {rest, replies.end()};
    }

    kmd::Replies ask(kmd::Requests requests) {
        return afterChoice(driver_.ask(aboutThis(std::move(requests))));
    }

    Points readPoints() {
        kmd::Requests requests{kmd::fan::points.get()};
        const uint32_t count = ask(requests)[0].value();
        if (count > ZES_FAN_TEMP_SPEED_PAIR_COUNT)
            fail(ZE_RESULT_ERROR_UNKNOWN, "the kernel driver gives the fan table {} points", count);
        if (count == 0)
            return {};
        requests.resize(1 + count, kmd::fan::point.get());
        const kmd::Replies replies = ask(requests);
        if (replies[0].value() != count)
            fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "another process has just changed the fan table");
        Points points(count);
        std::ranges::transform(std::span(replies).subspan(1), points.begin(), &kmd::Reply::value<>);
        return points;
    }

    kmd::Requests settersFor(const Points &points) const {
        kmd::Requests setters{kmd::fan::points.set(0, {static_cast<uint32_t>(points.size())})};
        for (const uint32_t point : points)
            setters.push_back(kmd::fan::point.set(0, {point}));
        return aboutThis(std::move(setters));
    }

    kmd::Driver &driver_;
    const std::optional<uint32_t> index_;
    zes_fan_properties_t properties_{};
    kmd::Reading rpm_;
    std::mutex mutex_;
};

} // namespace

Sensors<backend::FanSensor> findFans(kmd::Driver &driver) {
    constexpr uint32_t mostFans = 16;
    const kmd::Replies facts = driver.ask({kmd::fan::count.get(), kmd::fan::modeMask.get()});
    const uint32_t count = facts[0].valueOr(0U);
    if (count > mostFans)
        fail(ZE_RESULT_ERROR_UNKNOWN, "the kernel driver gives the card {} fans", count);
    const bool areSeparate = count > 1 && (facts[1].valueOr(0U) & 2) != 0;
    const auto poll = kmd::Reading::makePoll(driver);
    Sensors<backend::FanSensor> sensors;
    for (uint32_t index = 0; index < (areSeparate ? count : std::min(count, 1U)); ++index)
        sensors.push_back(
            std::make_unique<KmdFan>(driver, poll, areSeparate ? std::optional(index) : std::nullopt));
    return sensors;
}

} // namespace nadir::intel
