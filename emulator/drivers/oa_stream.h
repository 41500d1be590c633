// A tile's OA buffer, as xe and i915 hand it out.
#pragma once

#include "drivers/oa_counters.h"
#include "drivers/stream.h"

namespace nadir::emulator {

class OaStream : public Stream, public OaTap {
public:
    struct Settings {
        unsigned tile = 0;
        std::uint64_t configuration = 0;
        OaFormat format;
        /// Without it, the stream only lets batches report.
        bool samples = false;
        std::optional<std::uint64_t> exponent;
        bool enabled = true;
        size_t bufferBytes = size_t{16} << 20;
        size_t wakeAt = 1;
    };

    /// Throws as the kernel does if the configuration is unknown, or the unit is taken.
    static Reply open(Machine &machine, const std::shared_ptr<OaStream> &stream, const char *name, int flags);

    OaStream(Card &card, const Settings &settings);

    void trigger(std::uint32_t value) override;
    std::string reportNow(std::uint32_t id) override;

protected:
    bool update() override;
    void setEnabled(bool enabled);
    /// Returns the id of the configuration before.
    std::uint64_t configure(std::uint64_t id, int errorIfUnknown);

    /// The kernel cannot tell that the newest report is whole until another has begun.
    size_t available() const { return std::max<size_t>(reports_.size(), 1) - 1; }
    std::string take();

    Settings settings_;
    /// The unit has written over reports that were not read.
    bool overflowed_ = false;

private:
    size_t capacity() const { return settings_.bufferBytes / settings_.format.bytes; }
    void append(std::string report);

    OaCounters counters_;
    OaCounts latest_;
    std::deque<std::string> reports_;
};

} // namespace nadir::emulator
