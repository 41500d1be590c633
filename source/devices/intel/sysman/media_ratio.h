#pragma once

#include "backend/sensors.h"

namespace nadir::intel {

/// The media engines' clock against the GT's, in 256ths: a half, the same, or 0 for the firmware's choice.
class MediaRatio : public backend::PerformanceControl {
public:
    zes_perf_properties_t properties() const final { return {.engines = ZES_ENGINE_TYPE_FLAG_MEDIA}; }
    double factor() final { return 100.0 * read() / whole; }
    void setFactor(double factor) final { write(factor > 50 ? whole : factor > 0 ? whole / 2 : 0); }

protected:
    virtual uint32_t read() = 0;
    virtual void write(uint32_t ratio) = 0;

private:
    static constexpr uint32_t whole = 256;
};

} // namespace nadir::intel
