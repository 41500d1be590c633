#include "devices/intel/sysman/media_ratio.h"
#include "devices/intel/sysman/windows/domains.h"

namespace nadir::intel {
namespace {

constexpr uint32_t mediaDomain = 2;

class KmdMediaRatio final : public MediaRatio {
public:
    explicit KmdMediaRatio(kmd::Driver &driver) : driver_(driver) {}

private:
    uint32_t read() override { return driver_.ask(kmd::mediaRatio.get(mediaDomain)).value(); }
    void write(uint32_t ratio) override { driver_.change({kmd::mediaRatio.set(mediaDomain, {ratio})}); }

    kmd::Driver &driver_;
};

} // namespace

Sensors<backend::PerformanceControl> findPerformance(kmd::Driver &driver) {
    Sensors<backend::PerformanceControl> controls;
    if (driver.ask(kmd::mediaRatio.get(mediaDomain)).isOffered())
        controls.push_back(std::make_unique<KmdMediaRatio>(driver));
    return controls;
}

} // namespace nadir::intel
