#pragma once

#include "backend/sensors.h"
#include "devices/nvidia/sysman/nvml.h"

#include <fmt/format.h>

namespace nadir::nvidia {

/// A GPU, for reading numbers of.
class Card {
public:
    explicit Card(Nvml::Device device) : handle(device) {}
    explicit Card(const ze_device_uuid_t &uuid) {
        const auto hex = [&](size_t first, size_t count) {
            return text("{:02x}", fmt::join(std::span(uuid.id).subspan(first, count), ""));
        };
        nvml().findByUuid(
            text("GPU-{}-{}-{}-{}-{}", hex(0, 4), hex(4, 2), hex(6, 2), hex(8, 2), hex(10, 6)).c_str(),
            &handle);
    }

    template <class Value = unsigned, class Query, class... Which>
    Value read(const Query &query, Which... which) const {
        Value value{};
        query(handle, which..., &value);
        return value;
    }

    /// Nothing if the GPU has no such thing.
    template <class Value = unsigned, class Query, class... Which>
    std::optional<Value> probe(const Query &query, Which... which) const {
        Value value{};
        const int result = query.attempt(handle, which..., &value);
        if (result == Nvml::notSupported || result == Nvml::tooOld || !query.exists())
            return std::nullopt;
        query.check(result);
        return value;
    }

    /// -1 if it is not known.
    template <class Query, class... Which>
    int32_t known(const Query &query, Which... which) const {
        return static_cast<int32_t>(probe(query, which...).value_or(UINT32_MAX));
    }

    Nvml::Device handle = nullptr;
};

/// A sensor of one card, whose properties are fixed when it is made.
template <class Kind>
class CardSensor : public Kind {
public:
    using Base = Kind;
    using Properties = decltype(std::declval<Kind>().properties());

    CardSensor(Card of, const Properties &properties) : card(of), properties_(properties) {}
    Properties properties() const final { return properties_; }

protected:
    const Card card;

private:
    const Properties properties_;
};

/// One `Own`, if it `exists`.
template <class Own>
backend::Sensors<typename Own::Base> oneSensor(Card card, bool exists,
                                               const typename Own::Properties &properties) {
    backend::Sensors<typename Own::Base> sensors;
    if (exists)
        sensors.push_back(std::make_unique<Own>(card, properties));
    return sensors;
}

backend::Sensors<backend::PowerSensor> findPowerOf(Card card);
backend::Sensors<backend::FrequencySensor> findFrequenciesOf(Card card);
backend::Sensors<backend::ErrorCounters> findErrorCountersOf(Card card);

} // namespace nadir::nvidia
